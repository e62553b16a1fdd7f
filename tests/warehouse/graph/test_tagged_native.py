"""Rust, C and C++."""

from tests.support.graphs import Linked
from warehouse.graph.extraction import extract
from warehouse.graph.languages import language_of


def kinds(linked, path):
    shown = (each for each in linked.facts[path].definitions if "hidden" not in each.flags)
    return {each.key: (each.kind, each.parent) for each in shown}


def test_rust_methods_belong_to_their_type_wherever_the_impl_is():
    linked = Linked(
        {
            "src/lib.rs": """
                mod more;
                pub struct Queue { len: usize }
                impl Queue {
                    pub fn new() -> Self { Self::empty() }
                    fn len(&self) -> usize { self.len }
                }
            """,
            "src/more.rs": """
                use crate::Queue;
                trait Sized2 { fn is_empty(&self) -> bool { true } }
                impl Sized2 for Queue {}
                impl Queue {
                    fn empty() -> Self { Queue::new() }
                    fn check(&self, other: Vec<u8>) {
                        self.len(); self.is_empty();
                        other.len();
                    }
                }
            """,
            "src/unrelated.rs": "struct Queue; impl Queue { fn empty() {} }",
        }
    )
    assert kinds(linked, "src/lib.rs")["Queue.new"] == ("method", "Queue")
    assert linked.targets("empty") == {"src/more.rs#Queue.empty"}
    assert linked.targets("new") == {"src/lib.rs#Queue.new"}
    assert linked.targets("len", on="self") == {"src/lib.rs#Queue.len~2"}
    assert linked.targets("is_empty") == {"src/more.rs#Sized2.is_empty"}
    assert not linked.targets("len", on="other")
    assert linked.is_open("len", on="other")


def test_rust_follows_reexports_macros_and_workspace_crates():
    linked = Linked(
        {
            "core/Cargo.toml": '[package]\nname = "my-core"',
            "core/src/lib.rs": "when_enabled! { pub mod task; }",
            "core/src/task/mod.rs": "mod spawn; pub use spawn::spawn;",
            "core/src/task/spawn.rs": "pub fn spawn() -> u8 { 1 }",
            "app/src/main.rs": """
                use my_core::task::{self, spawn as start};
                fn main() {
                    let task = 1;
                    assert_eq!(task::spawn(), 1);
                    println!("{}", start());
                }
            """,
        }
    )
    spawn = {"core/src/task/spawn.rs#spawn"}
    assert linked.targets("spawn") == linked.targets("start") == spawn
    assert linked.targets("task", "import") == {"core/src/task/mod.rs#"}
    rules = language_of("lib.rs").rules()
    assert list(rules.published_names(linked.linker.project)) == ["my_core"]


def test_rust_locals_and_module_borders_hide_names():
    linked = Linked(
        {
            "src/lib.rs": """
                const LIMIT: u8 = 1;
                fn run() {}
                fn parameter(run: fn()) { run(); }
                fn later(x: u8) {
                    let run = run(); // before
                    run(); // after
                    match x { LIMIT => {}, _ => {} }
                }
                trait Job { fn run(&self) { run(); } }
                mod sealed { fn f() { run(); } }
                mod tests { use super::*; fn f() { run(); } }
            """
        }
    )
    for hidden in ("parameter", "after", "sealed"):
        assert not linked.targets("run", on=hidden)
    for seen in ("before", "tests", "Job"):
        assert linked.targets("run", on=seen) == {"src/lib.rs#run"}
    assert linked.targets("LIMIT", "read") == {"src/lib.rs#LIMIT"}


def test_a_c_prototype_leads_to_its_definition_but_never_to_a_static():
    linked = Linked(
        {
            "include/api.h": '#include "inner.h"\n',
            "include/inner.h": "char *parse(int);\nint absent(void);\n#define TWICE(x) (2 * (x))\n",
            "parse.c": "char *parse(int n) { return 0; }\nint undeclared(void) { return 0; }",
            "other.c": """
                static char *parse(int n) { return 0; }
                static int absent(void) { parse(2); }
            """,
            "main.c": """
                #include <api.h>
                int main(void) { parse(TWICE(1)); absent(); undeclared(); }
                int shadow(char *(*parse)(int)) { parse(3); }
            """,
        }
    )
    assert linked.targets("api.h", "import") == {"include/api.h#"}
    assert linked.targets("parse", on="main") == {"parse.c#parse"}
    assert linked.targets("parse", on="(2)") == {"other.c#parse"}
    assert linked.targets("TWICE") == {"include/inner.h#TWICE"}
    assert not linked.targets("parse", on="shadow") | linked.targets("absent")
    assert not linked.targets("undeclared")
    assert linked.is_open("undeclared")


def test_rival_c_definitions_are_only_possible_targets():
    body = "int now(void) { return 0; }"
    main = "int now(void);\nint main(void) { return now(); }"
    linked = Linked({"posix.c": body, "windows.c": body, "main.c": main})
    assert not linked.targets("now")
    assert {edge[5] for edge in linked.edges if edge[2] == "now"} == {"posix.c", "windows.c"}


def test_cpp_members_are_found_out_of_line_through_bases_and_by_count():
    linked = Linked(
        {
            "db.h": """
                namespace store {
                class Base { public: virtual void flush() = 0; };
                class Db : public Base {
                 public:
                  Db(int size);
                  void put(int key, int value = 0);
                  void put();
                  static Db* open();
                };
                }
            """,
            "db.cc": """
                #include "db.h"
                namespace store {
                namespace { void flush() {} }
                Db::Db(int size) { put(size); }
                void Db::put(int key, int value) { this->put(); }
                void Db::put() { flush(); }
                }
                using namespace store;
                Db* Db::open() { return new Db(1); }
            """,
            "main.cc": '#include "db.h"\nint main() { store::Db::open()->put(7); }',
        }
    )
    assert linked.targets("put", on="size") == {"db.cc#store.Db.put"}
    assert linked.targets("put", on="this") == {"db.cc#store.Db.put~2"}
    assert linked.targets("flush") == {"db.h#store.Base.flush"}
    assert linked.targets("open") == {"db.cc#Db.open"}
    assert linked.targets("Db", "implicit") == {"db.cc#store.Db.Db"}
    assert not linked.targets("put", on="7")


def test_cpp_attribute_macros_do_not_hide_a_class():
    source = "class MY_EXPORT Cache { public: bool operator<(Cache& a) { return 0; } };"
    definitions = extract(language_of("a.h"), source).definitions
    assert [each.key for each in definitions] == ["Cache", "Cache.operator<"]


def test_a_cpp_test_sees_its_fixture_before_the_namespace():
    source = """
        void open() {}
        class Fixture { public: void open() {} };
        TEST_F(Fixture, open) { open(); }
        TEST(Fixture, plain) { open(); }
    """
    linked = Linked({"a.cc": source})
    assert linked.targets("open", on="TEST_F") == {"a.cc#Fixture.open"}
    assert linked.targets("open", on="plain") == {"a.cc#open"}
