import pytest

from tests.support.graphs import Linked

PETS = "class Cat { speak() {} }\nclass Dog { speak() {} }\n"
PET_MODULE = """
/** @typedef {object} Home
 * @property {Cat} pet */
class Cat { speak() {} }
module.exports = Cat
"""


@pytest.mark.parametrize(
    "code",
    [
        "function f(x) { const y = /** @type {Cat} */ (x); y.speak() }",
        "function f(x) {\n/** @type {Cat} */\n(x).speak() }",
        "load((/** @type {Cat} */ x) => x.speak())",
        "function f() { load(/** @param {Cat} x */ (x) => x.speak()) }",
        "/** @param {Dog} a\n * @param {{ pet: Cat }} b */\nfunction f(a, { pet }) { pet.speak() }",
        "/** @param {Object} o\n * @param {Cat} o.pet */\nfunction f(o) { o.pet.speak() }",
        "/** @param {...Cat} xs */\nfunction f(...xs) { xs[0].speak() }",
        "/** @param {[Dog, Cat]=} x */\nfunction f(x) { x[1].speak() }",
        "/** @param {Object.<string, !Cat>} x */\nfunction f(x) { x.tom.speak() }",
        "/** @param {{ a: Dog } & { b?: Cat }} x */\nfunction f(x) { x.b.speak() }",
        "/** @param {{ a: Cat }['a']} x */\nfunction f(x) { x.speak() }",
        "/** @param {typeof Cat} X */\nfunction f(X) { new X().speak() }",
        "/** @param {function(Dog, Cat=): void} g */\nfunction f(g) {}\nf((a, b) => b.speak())",
        "/** @param {(a: Dog) => Cat} g */\nfunction f(g) { g().speak() }",
        "/** @callback G\n * @param {Cat} x */\n\n/** @type {G} */\nfunction f(x) { x.speak() }",
        "/** @this {Cat} */\nfunction f() { this.speak() }",
        "const o = {\n/** @type {Cat} */\npet: load() }\no.pet.speak()",
        "/** @template T\n@param {T} x\n@returns {T} */\nfunction f(x) {}\nf(new Cat()).speak()",
        "/** @template T\n@typedef {{ x: T }} Box */\n/** @type {Box<Cat>} */\nlet b\nb.x.speak()",
        "/** @template T */\nclass Box {\n/** @returns {T} */\nget() {} }\n"
        "/** @extends {Box<Cat>} */\nclass Basket extends Box {}\nnew Basket().get().speak()",
    ],
)
def test_comments_type_a_receiver(code):
    assert Linked({"a.js": PETS + code}).targets("speak") == {"a.js#Cat.speak"}


@pytest.mark.parametrize(
    ("declared", "receiver"),
    [
        ("@typedef {import('./cat')} T", "x"),
        ("@typedef {import('./cat').Home} T", "x.pet"),
        ("@import T from './cat'", "x"),
        ("@import { Home as T } from './cat'", "x.pet"),
    ],
)
def test_comments_import_types(declared, receiver):
    code = f"/** {declared} */\n/** @param {{T}} x */\nfunction f(x) {{ {receiver}.speak() }}"
    assert Linked({"a.js": code, "cat.js": PET_MODULE}).targets("speak") == {"cat.js#Cat.speak"}


def test_a_typedef_is_a_definition():
    facts = Linked({"a.js": "/**\n * A home.\n * @typedef {object} Home\n */"}).facts["a.js"]
    assert [(x.qualified_name, x.kind, x.line) for x in facts.definitions] == [("Home", "type", 3)]


@pytest.mark.parametrize("spelled", ["", "Cat or so", "Cat<", "{", "(a:", "import(", "[,", "*"])
def test_an_unreadable_type_is_unknown(spelled):
    code = f"/** @param {{{spelled}}} x */\nfunction f(x) {{ x.speak() }}"
    assert not Linked({"a.js": PETS + code}).targets("speak")


@pytest.mark.parametrize(
    ("library", "use"),
    [
        ("exports.text = {}\nexports.text.trim = function () {}", "lib.text.trim()"),
        ("const api = exports\napi.trim = function () {}", "lib.trim()"),
        ("const api = module.exports\napi.trim = function () {}", "lib.trim()"),
        ("module.exports.trim = () => {}\nmodule.exports.trim()", ""),
        ("module.exports = { trim() {} }\nmodule.exports.trim()", ""),
    ],
)
def test_commonjs_exports_are_reached_by_any_path(library, use):
    linked = Linked({"lib.js": library, "a.js": f"const lib = require('./lib')\n{use}"})
    (target,) = linked.targets("trim")
    assert target.startswith("lib.js#")
