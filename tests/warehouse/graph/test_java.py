from textwrap import dedent

import pytest

from tests.support.graphs import Linked
from warehouse.graph import expressions as e
from warehouse.graph.extraction import extract
from warehouse.graph.facts import Facts
from warehouse.graph.languages import language_of
from warehouse.graph.languages.java.rules import RULES
from warehouse.graph.linking.project import File

PETS = """
    import java.util.*;
    class Cat { Dog friend; Dog friend() { return friend; } void speak() {} }
    class Dog { static final Dog REX = new Dog(); void speak() {} }
    class Pug extends Dog {}
    class Box<T> { T item; Box(T item) {} T get() { return item; } <T> T as(Class<T> type) {} }
    class Kennel<T extends Dog> extends ArrayList<T> {}
    record Pair(Cat cat, Dog dog) {}
    interface Visitor<T> { void visit(T item); default void done() {} }
"""


def in_method(body):
    source = f"""
        import java.util.*;
        import java.util.stream.*;
        class Use {{ void f(Cat c, Object x, List<Dog> dogs, List<Cat> cats) {{
        {body}
        }} }}
    """
    return Linked({"Pets.java": PETS, "Use.java": source})


@pytest.mark.parametrize(
    "body",
    [
        "Dog.REX.speak();",
        "new Pug().speak();",
        "c.friend.speak();",
        "c.friend().speak();",
        "var d = c.friend(); d.speak();",
        "Dog d = new Dog() { void other() {} }; d.speak();",
        "Dog all[][] = null; all[0][1].speak();",
        "((Dog) x).speak();",
        "(x == null ? new Pug() : Dog.REX).speak();",
        "if (!(x instanceof Dog d)) return; d.speak();",
        "if (x instanceof Pair(Cat a, Dog d)) d.speak();",
        "switch (x) { case Cat d -> {} case Dog d -> d.speak(); }",
        "{ Cat d; } Dog d; d.speak();",
        "for (var d : dogs) d.speak();",
        "for (var d : new Dog[0]) d.speak();",
        "try (var d = new Dog()) { d.speak(); }",
        "new Pair(c, null).dog().speak();",
        "new Box<Dog>(null).item.speak();",
        "new Box<>(Dog.REX).get().speak();",
        "new Box<Cat>(c).as(Dog.class).speak();",
        "Collections.<Dog>emptyList().get(0).speak();",
        "Kennel<?> k; k.get(0).speak();",
        "List<? extends Dog> some; some.iterator().next().speak();",
        "Map<Cat, Dog> m; for (var entry : m.entrySet()) entry.getValue().speak();",
        "dogs.forEach(d -> d.speak());",
        "Visitor<Dog> v = d -> d.speak();",
        "Object v = (Visitor<Dog>) d -> { d.speak(); };",
        "cats.stream().map(a -> a.friend).forEach(d -> d.speak());",
        "cats.stream().map(Cat::friend).findFirst().get().speak();",
        "dogs.sort(Comparator.comparing(d -> d.speak()));",
        "dogs.stream().collect(Collectors.toList()).get(0).speak();",
        "class Local extends Dog { void g() { speak(); } }",
        "new Object() { Dog c; void g() { c.speak(); } };",
        "new Cat() { void g() { dogs.get(0).speak(); } };",
    ],
)
def test_a_receiver_has_the_type_that_the_compiler_gives_it(body):
    assert in_method(body).targets("speak") == {"Pets.java#Dog.speak"}


@pytest.mark.parametrize("body", ["missing().speak();", "missing(d -> d.speak());"])
def test_an_unknown_receiver_makes_namesakes_only_possible(body):
    linked = in_method(body)
    assert not linked.targets("speak")
    assert linked.is_open("speak")


def test_a_library_method_is_not_our_namesake():
    assert not in_method("dogs.get(0); new HashMap<>().get(x);").targets("get")


def test_fields_types_and_method_references_are_references():
    linked = in_method("c.friend = Dog.REX; dogs.forEach(Dog::speak); Pug p;")
    assert linked.targets("friend", "write") == {"Pets.java#Cat.friend"}
    assert linked.targets("REX", "read") == {"Pets.java#Dog.REX"}
    assert linked.targets("speak", "value") == {"Pets.java#Dog.speak"}
    assert linked.targets("Pug", "type") == {"Pets.java#Pug"}


@pytest.mark.parametrize(
    ("imports", "call", "package"),
    [
        ("", "Tool.run()", "app"),
        ("import lib.*;", "Tool.run()", "app"),
        ("import lib.Tool;", "Tool.run()", "lib"),
        ("", "lib.Tool.run()", "lib"),
        ("import static lib.Tool.run;", "run()", "lib"),
        ("import static lib.Tool.*;", "run()", "lib"),
        ("import lib.Tool.Inner;", "Inner.run()", "lib"),
        ("import lib.Tool.*;", "Inner.run()", "lib"),
        ("import elsewhere.Tool;", "Tool.run()", None),
    ],
)
def test_imports_bind_in_the_order_that_the_language_sets(imports, call, package):
    tool = "public class Tool { public static void run() {} static class Inner extends Tool {} }"
    files = {f"{each}/Tool.java": f"package {each}; {tool}" for each in ("app", "lib")}
    use = f"package app; {imports} class Use {{ void f() {{ {call}; }} }}"
    expected = {f"{package}/Tool.java#Tool.run"} if package else set()
    assert Linked({**files, "app/Use.java": use}).targets("run") == expected


def test_of_two_modules_with_one_class_the_callers_own_is_used():
    files = {f"{each}/p/A.java": "package p; class A { void m() {} }" for each in ("one", "two")}
    linked = Linked({**files, "two/p/B.java": "package p; class B { void f(A a) { a.m(); } }"})
    assert linked.targets("m") == {"two/p/A.java#A.m"}


def test_a_bare_name_is_inherited_before_it_is_enclosing_unless_private():
    source = """
        class Base { void shared() {} private void secret() {} }
        class Outer {
            void shared() {} void secret() {}
            class Inner extends Base {
                void f() { shared(); secret(); }
                void g() { Outer.this.shared(); }
            }
        }
    """
    linked = Linked({"A.java": source})
    assert linked.targets("shared", on="void f") == {"A.java#Base.shared"}
    assert linked.targets("secret") == {"A.java#Outer.secret"}
    assert linked.targets("shared", on="void g") == {"A.java#Outer.shared"}


def test_super_and_this_reach_the_right_method_and_constructor():
    source = """
        interface Named { default void m() {} boolean equals(Object other); }
        class Base { Base(int n) {} Base(String s) {} public void m() {} }
        class Child extends Base implements Named {
            Child() { this(1); }
            Child(int n) { super("text"); }
            public void m() { super.m(); super.equals(null); }
            void other() { Named.super.m(); new Child(2); }
        }
    """
    linked = Linked({"A.java": source})
    assert linked.targets("this") == linked.targets("Child", "implicit") == {"A.java#Child.Child~2"}
    assert linked.targets("super") == {"A.java#Base.Base~2"}
    assert linked.targets("m", on="super.equals") == {"A.java#Base.m"}
    assert linked.targets("m", on="Named.super") == {"A.java#Named.m"}
    assert not linked.targets("equals")


def test_enum_constants_have_their_enums_members_and_may_override_them():
    source = """
        enum Op {
            ADD { void apply() { log(); } }, SUB;
            void apply() {} void log() {}
        }
        class Use { void f(Op op) { Op.values()[0].apply(); switch (op) { case SUB: } } }
    """
    linked = Linked({"A.java": source})
    assert linked.targets("log") == {"A.java#Op.log"}
    assert linked.targets("apply") == {"A.java#Op.apply"}
    assert linked.targets("SUB", "read") == {"A.java#Op.SUB"}
    assert linked.overrides == {("A.java#Op.ADD~2.apply", "A.java#Op.apply")}


def test_only_a_method_with_the_same_parameters_overrides():
    source = """
        class Base<T> { int n; void put(T item) {} void put(int n) {} static void make() {} }
        class Child extends Base<String> {
            int n; void put(String item) {} void put(long n) {} static void make() {}
        }
    """
    assert Linked({"A.java": source}).overrides == {("A.java#Child.put", "A.java#Base.put")}


def test_annotations_keep_their_arguments_and_outside_types_their_names():
    source = """
        import web.Client;
        class Api {
            static final String BASE = "/api";
            Client client;
            @Route(value = {BASE + "/users"}) @Tag("x") void list() { client.fetch(); }
        }
    """
    linked = Linked({"Api.java": source})
    file = linked.linker.project.file("Api.java")
    method = file.symbol("Api.list").definition
    route, tag = method.decorators
    assert linked.linker.text(file, dict(route.keywords)["value"].items[0]) == "/api/users"
    assert tag.arguments == (e.Text("x"),)
    assert method.signature == "void list()"
    assert linked.external("fetch") == {"web::Client().fetch"}


def test_another_repository_finds_what_a_package_publishes():
    linker = Linked({"src/A.java": "package a.b; public class A { static void m() {} }"}).linker
    assert list(RULES.published_names(linker.project)) == ["a.b"]
    outsider = File("", Facts(), RULES, linker.memo)
    (found,) = linker.resolve(outsider, e.Member(e.Member(e.Import("a.b"), "A"), "m"))
    assert found.symbol.definition.key == "A.m"


def test_tests_are_known_by_annotation_or_by_name():
    source = "class ATest { @Test void a() {} public void testB() {} void testData(int n) {} }"
    definitions = extract(language_of("A.java"), source).definitions
    assert [x.name for x in definitions if RULES.is_test("ATest.java", x)] == ["a", "testB"]


def test_the_library_stub_parses():
    assert extract(language_of("A.java"), RULES.stub.read_text()).problem is None


def test_half_written_code_is_still_extracted():
    source = dedent(PETS) + "class A { void f() { for (var a : b) g(x -> y.z(), A::new); } }"
    for end in range(len(source)):
        extract(language_of("A.java"), source[:end] + source[end + 9 :])


def test_a_very_long_sum_does_not_cost_the_rest_of_the_class():
    linked = in_method("int n = 1" + "\n + 1" * 3000 + "; Dog.REX.speak();")
    assert linked.targets("speak") == {"Pets.java#Dog.speak"}


def test_a_primitive_stream_collects_into_what_its_supplier_makes():
    code = """
        import java.util.stream.IntStream;
        class Sum {
            void add(int x) {} void merge(Sum other) {} void show() {}
            void f(IntStream xs) { xs.collect(Sum::new, Sum::add, Sum::merge).show(); }
        }"""
    assert Linked({"Sum.java": code}).targets("show") == {"Sum.java#Sum.show"}
