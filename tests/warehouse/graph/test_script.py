import pytest

from tests.support.graphs import Linked
from warehouse.graph import expressions as e
from warehouse.graph.extraction import extract
from warehouse.graph.languages import language_of
from warehouse.graph.languages.script.rules import RULES


def symbols(code, path="a.ts"):
    definitions = Linked({path: code}).facts[path].definitions
    return {each.key: each for each in definitions if "hidden" not in each.flags}


@pytest.mark.parametrize(
    ("code", "targets"),
    [
        ("function f() { run() }", {"run"}),
        ("function f() { run(); function run() {} }", {"f.run"}),
        ("function f() { const g = () => run(); const run = () => {} }", {"f.run"}),
        ("function f() { { const run = () => {} } run() }", {"run"}),
        ("function f() { { var run = () => {} } run() }", {"f.run"}),
        ("function f() { for (const run of all) {} run() }", {"run"}),
        ("const f = function run() { run() }", {"f"}),
        ("class A { run() { run() } }", {"run"}),
        ("function f(run) { run() }", set()),
        ("function f({ a: [run] }) { run() }", set()),
        ("function f() { for (const run of all) run() }", set()),
        ("function f() { run.call(null) }", {"run"}),
    ],
)
def test_a_name_means_its_nearest_declaration(code, targets):
    graph = Linked({"a.js": f"{code}\nfunction run() {{}}"})
    assert graph.targets("run") == {f"a.js#{key}" for key in targets}


def test_a_variable_calls_whatever_it_was_bound_to():
    graph = Linked({"a.js": "function a() {}\nfunction b() {}\nlet f = a\nf = b.bind(null)\nf()"})
    assert graph.targets("f") == {"a.js#a", "a.js#b"}


def test_another_file_s_function_is_not_reached_by_name_alone():
    graph = Linked({"a.js": "function run() {}", "b.js": "run()"})
    assert graph.targets("run") == set()
    assert graph.is_open("run")


def test_a_mock_does_not_replace_the_method_it_covers():
    graph = Linked(
        {
            "a.js": "export const api = { get() {} }\napi.get()",
            "a.test.js": "import { api } from './a'\napi.get = () => {}",
        }
    )
    assert graph.targets("get") == {"a.js#api.get"}


def test_definitions_have_kinds_and_qualified_names():
    found = symbols("""
        export const api = { users: { get() {}, put: () => {} }, port: 80 }
        enum Color { Red }
        namespace Outer.Inner { export function f() {} }
        class A { x = 1; constructor(readonly y: number) {} get z() { return 1 } }
        type Id = string
        let count = 0""")
    assert {key: each.kind for key, each in found.items()} == {
        "api": "constant",
        "api.users.get": "method",
        "api.users.put": "method",
        "Color": "enum",
        "Color.Red": "constant",
        "Id": "type",
        "count": "variable",
        "Outer": "module",
        "Outer.Inner": "module",
        "Outer.Inner.f": "function",
        "A": "class",
        "A.x": "field",
        "A.y": "field",
        "A.z": "property",
        "A.constructor": "constructor",
    }


def test_overloads_fold_into_their_implementation():
    code = (
        "/** Adds. */\nfunction f(a: string): void\nfunction f(a: number): void\nfunction f(a) {}"
    )
    (function,) = symbols(code).values()
    assert (function.key, function.line, function.doc) == ("f", 4, "Adds.")


def test_a_namespace_adds_to_a_function_and_hides_what_it_does_not_export():
    graph = Linked(
        {
            "a.ts": "function f() {}\nnamespace f { export function g() {}\nfunction h() {} }\n"
            "f(); f.g(); f.h()"
        }
    )
    assert [graph.targets(name) for name in "fgh"] == [{"a.ts#f"}, {"a.ts#f.g"}, set()]


def test_reads_and_functions_passed_as_values_are_references():
    graph = Linked(
        {
            "a.ts": "const LIMIT = 3\nenum Color { Red }\nclass A { size = 1 }\nfunction f() {}\n"
            "use(LIMIT, Color.Red, new A().size, { f })"
        }
    )
    assert graph.targets("LIMIT", "read") == {"a.ts#LIMIT"}
    assert graph.targets("Red", "read") == {"a.ts#Color.Red"}
    assert graph.targets("size", "read") == {"a.ts#A.size"}
    assert graph.targets("f", "value") == {"a.ts#f"}


def test_decorators_are_kept_and_resolved():
    code = """
        function Route(path) {}
        function Guard() {}
        @Route('/users')
        export class Users {
          @Guard
          @Route('/:id')
          find() {}
        }"""
    found = symbols(code)
    assert found["Users"].decorators == (e.Call(e.Defined("Route"), (e.Text("/users"),)),)
    assert found["Users.find"].decorators[0] == e.Defined("Guard")
    assert (found["Users.find"].start_line, found["Users.find"].line) == (5, 7)
    assert Linked({"a.ts": code}).targets("Guard", "decorator") == {"a.ts#Guard"}


def test_jsx_calls_components_and_types_their_callbacks():
    graph = Linked(
        {
            "a.tsx": """
                class Row { open() {} }
                function div() {}
                const List = (props: { onPick(row: Row): void }) => null
                const ui = { Card() {} }
                const page = <div><ui.Card /><List onPick={(row) => row.open()}></List></div>"""
        }
    )
    assert graph.targets("List") == {"a.tsx#List"}
    assert graph.targets("Card") == {"a.tsx#ui.Card"}
    assert graph.targets("open") == {"a.tsx#Row.open"}
    assert graph.targets("div") == set()


def test_handlers_become_symbols_that_own_their_references():
    graph = Linked({"a.js": "function load() {}\napp.get('/users', () => load())"})
    edges = {(edge[3], edge[4], edge[6]) for edge in graph.edges if edge[8]}
    assert edges == {("", "value", 'get("/users")'), ('get("/users")', "call", "load")}


def test_only_the_callbacks_of_it_and_test_are_tests():
    found = symbols("""
        describe('sums', () => {
          beforeEach(() => {})
          it('adds', () => { [1].map(() => {}) })
          it.each([1])('adds %d', () => {})
        })
        test.describe('pages', () => {})
        test.only(`opens`, async function () {})""")
    assert [key for key, each in found.items() if RULES.is_test("a.ts", each)] == [
        'describe("sums").it("adds")',
        'describe("sums").it("adds %d")',
        'test("opens")',
    ]


def test_arguments_keep_their_texts():
    graph = Linked(
        {"a.ts": "const BASE: string = '/api'\nsend(`${BASE}/a/${id}` + '/b', { method: 'POST' })"}
    )
    (call,) = (each.expr for each in graph.facts["a.ts"].references() if each.name == "send")
    file, (url, options) = graph.linker.project.file("a.ts"), call.arguments
    assert graph.linker.text(file, url) == "/api/a/{}/b"
    assert graph.linker.text(file, e.Member(options, "method")) == "POST"


@pytest.mark.parametrize(
    "code", ["process.env.PORT", "process.env['PORT']", "const { PORT = 1 } = process.env"]
)
def test_environment_variables_are_read_as_members(code):
    graph = Linked({"a.js": code})
    (read,) = (each for each in graph.facts["a.js"].references() if each.name == "PORT")
    (value,) = graph.linker.value(graph.linker.project.file("a.js"), read.expr)
    assert (read.kind, str(value)) == ("read", "::process.env.PORT")


def test_generic_call_signatures_without_semicolons_lose_nothing():
    code = "interface A {\n  (): B\n  <T>(x: T): T\n  <T extends B>(x: T, y): T\n}\nfunction f() {}"
    facts = extract(language_of("a.ts"), code)
    assert [each.key for each in facts.definitions] == ["A", "f"]


@pytest.mark.parametrize("path", ["a.js", "a.ts", "a.tsx"])
def test_a_file_cut_off_anywhere_keeps_what_came_before(path):
    code = """function first() {}
        import a, { b as c } from './a'; export * as d from './d'
        @D() export class A<T> extends B<T> { constructor(private x = 1) { super() } m?(): void }
        const { e = 1, ...f } = require('f'), [g] = h ? <I j={k} /> : `${l}`
        A.prototype.n = async function* () {
            for (const o of p) if (o instanceof A) yield o?.[0] }"""
    for end in range(code.index("\n"), len(code)):
        facts = extract(language_of(path), code[:end])
        assert "first" in {each.key for each in facts.definitions}


def test_very_long_chains_are_understood():
    code = "class A { m() { return this } }\nnew A()" + "\n.m()" * 200 + "\nx = 1" + " + y" * 300
    assert Linked({"a.js": code}).targets("m") == {"a.js#A.m"}
