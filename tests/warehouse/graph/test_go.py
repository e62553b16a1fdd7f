from textwrap import dedent

import pytest

from tests.support.graphs import Linked
from warehouse.graph.expressions import Call, Defined, Text
from warehouse.graph.extraction import extract
from warehouse.graph.languages import language_of
from warehouse.graph.languages.go.rules import RULES

SHAPES = """
    package p
    type Cat struct{ Friend *Dog; OnCall func() Dog }
    func (c *Cat) Speak() {}
    type Dog struct{}
    func (d Dog) Speak() {}
    type Pack []Dog
    type Hound = Dog
    type Maker func() *Dog
    type Box[T any] struct{ Item T }
    func (b *Box[U]) Get() U { return b.Item }
    func First[T any](items []T) T { return items[0] }
    func Zero[T any]() (zero T) { return }
    func Both() (*Cat, Dog) { return nil, Dog{} }
    var Rex = Dog{}
"""


def in_function(body, imports=""):
    source = f"package p\n{imports}\nfunc f(c *Cat, x any) {{\n{dedent(body)}\n}}\n"
    return Linked({"shapes.go": SHAPES, "use.go": source})


@pytest.mark.parametrize(
    "body",
    [
        "Rex.Speak()",
        "c.Friend.Speak()",
        "c.OnCall().Speak()",
        "(&Dog{}).Speak()",
        "new(Dog).Speak()",
        "Dog(x).Speak()",
        "(*Dog)(x).Speak()",
        "Dog.Speak(Rex)",
        "var h Hound; h.Speak()",
        "var m Maker; m().Speak()",
        "_, d := Both(); d.Speak()",
        "var _, d = Both(); d.Speak()",
        "for _, d := range (Pack{}) { d.Speak() }",
        "for d := range map[Dog]Cat{} { d.Speak() }",
        "for d := range make(chan Dog) { d.Speak() }",
        "var each func(func(Dog) bool); for d := range each { d.Speak() }",
        "m := map[Cat]Dog{}; d, ok := m[*c]; d.Speak()",
        "var ds []Dog; append(ds[1:], Rex)[0].Speak()",
        "var ch chan Dog; select { case d := <-ch: d.Speak() }",
        "if d, ok := x.(Dog); ok { d.Speak() }",
        "switch d := x.(type) { case Cat: _ = d; case *Dog: d.Speak() }",
        "{ c := Rex; c.Speak() }",
        "d := Rex; { d := c; _ = d }; d.Speak()",
        "d := Rex; go func() { d.Speak() }()",
        "func(c ...Dog) { c[0].Speak() }()",
        "var makers []Maker; i := 0; makers[i](x).Speak()",
        "for _, row := range []struct{ d Dog }{{d: Rex}} { row.d.Speak() }",
        "type local struct{ Dog }; local{}.Speak()",
        "var b Box[Dog]; b.Get().Speak()",
        "var b Box[Dog]; b.Item.Speak()",
        "First(Pack{}).Speak()",
        "Zero[Dog]().Speak()",
        "speak := Rex.Speak; _ = speak; Rex.Speak()",
    ],
)
def test_a_receiver_has_the_type_that_the_compiler_gives_it(body):
    assert in_function(body).targets("Speak") == {"shapes.go#Dog.Speak"}


def test_types_flow_through_the_standard_library():
    body = "for d := range slices.Values([]Dog{}) { d.Speak() }"
    assert in_function(body, 'import "slices"').targets("Speak") == {"shapes.go#Dog.Speak"}


@pytest.mark.parametrize(
    "body", ["missing().Speak()", "switch d := x.(type) { case Cat, Dog: d.Speak() }"]
)
def test_an_unknown_receiver_makes_namesakes_only_possible(body):
    linked = in_function(body)
    assert not linked.targets("Speak")
    assert linked.is_open("Speak")


def test_a_local_variable_hides_a_function():
    assert not in_function("Both := func() {}; Both()").targets("Both")


def test_a_conversion_is_a_use_of_the_type_and_no_call():
    linked = in_function("_ = Pack(nil)")
    assert not linked.targets("Pack")
    assert linked.targets("Pack", "type", on="nil") == {"shapes.go#Pack"}


def test_the_shallowest_embedded_member_wins():
    linked = Linked(
        {
            "a.go": """
            package p
            type Deep struct{}
            func (Deep) Run() {}
            type Middle struct{ Deep }
            type Near struct{}
            func (Near) Run() {}
            type Top struct { Middle; *Near; *Top }
            func f(t Top) {
                t.Run()
                t.Middle.Run()
            }
        """
        }
    )
    assert linked.targets("Run", on="t.Run") == {"a.go#Near.Run"}
    assert linked.targets("Run", on="Middle.Run") == {"a.go#Deep.Run"}
    assert not linked.overrides


def test_a_call_through_an_interface_reaches_it_and_possibly_its_implementations():
    source = """
        package p
        type Speaker interface{ Speak() }
        type Pet interface{ Speaker }
        func f(p Pet) { p.Speak() }
        func g[T Speaker](t T) { t.Speak() }
    """
    linked = Linked({"shapes.go": SHAPES, "a.go": source})
    for line in ("p.Speak", "t.Speak"):
        assert linked.targets("Speak", on=line) == {"a.go#Speaker.Speak"}
        assert linked.is_open("Speak", on=line)


def test_methods_may_be_declared_in_any_file_of_the_package():
    linked = Linked(
        {
            "a.go": "package p\ntype T int\nconst (\nA T = iota\nB\n)\nfunc f() { B.Name() }\n",
            "b.go": "package p\nfunc (T) Name() {}\n",
            "other/b.go": "package p\ntype T int\nfunc (T) Name() {}\n",
        }
    )
    assert linked.targets("Name") == {"b.go#T.Name"}


def test_reads_writes_and_functions_as_values_are_references():
    linked = in_function("""
        _ = Cat{Friend: nil}
        c.Friend = &Rex
        use(Both, c.Speak)
        _ = map[Dog]int{Rex: 1}
    """)
    assert linked.targets("Friend", "read") == {"shapes.go#Cat.Friend"}
    assert linked.targets("Friend", "write") == {"shapes.go#Cat.Friend"}
    assert linked.targets("Rex", "read", on="map") == {"shapes.go#Rex"}
    assert linked.targets("Both", "value") == {"shapes.go#Both"}
    assert linked.targets("Speak", "value") == {"shapes.go#Cat.Speak"}


def test_a_type_from_outside_is_named_by_its_import():
    source = """
        package p
        import ("database/sql"; "example.com/go-web/v2")
        type Server struct{ *web.Engine }
        func f(s Server) { s.Serve(); db, _ := sql.Open(); db.Ping() }
    """
    linked = Linked({"a.go": source})
    assert linked.external("Serve") == {"example.com/go-web/v2::Engine().Serve"}
    assert linked.external("Ping") == {"database/sql::Open().Ping"}


def test_a_function_passed_after_a_string_is_a_symbol_that_owns_its_references():
    linked = in_function('r.GET("/users", func() { Both() })')
    references = linked.facts["use.go"].references()
    handler = Defined('f.GET("/users")')
    assert {(each.name, each.owner) for each in references} >= {
        ("Both", handler.key),
        ('GET("/users")', "f"),
    }
    assert (Text("/users"), handler) in [
        x.expr.arguments for x in references if type(x.expr) is Call
    ]


def test_strings_are_known_through_constants_sums_and_formats():
    source = """
        package p
        import "fmt"
        const base string = "/api"
        func f(id int) { get(base + fmt.Sprintf("/%s/%d", "users", id)) }
    """
    linked = Linked({"a.go": source})
    file = linked.linker.project.file("a.go")
    (call,) = (each.expr for each in file.facts.references() if each.name == "get")
    assert linked.linker.text(file, call.arguments[0]) == "/api/users/{}"


def test_tests_are_known_by_file_and_name():
    source = "package p\nfunc TestA() {}\nfunc Testify() {}\nfunc TestMain() {}\nfunc FuzzB() {}\n"
    definitions = extract(language_of("a.go"), source).definitions
    assert [x.name for x in definitions if RULES.is_test("a_test.go", x)] == ["TestA", "FuzzB"]
    assert not any(RULES.is_test("a.go", each) for each in definitions)


def test_half_written_code_is_still_extracted():
    source = (
        dedent(SHAPES) + "func f() { for i, d := range x { switch y := d.(type) { case A: } } }"
    )
    for end in range(len(source)):
        extract(language_of("a.go"), source[:end] + source[end + 9 :])
