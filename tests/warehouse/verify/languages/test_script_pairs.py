"""Each case is a function's body, a tidier one that is proved, and a subtly wrong one."""

# ruff: noqa: E501

import pytest

from tests.support.verifying import verdict
from warehouse.graph.languages import language_of
from warehouse.verify.checking import compare
from warehouse.verify.functions import functions_in
from warehouse.verify.sources import Site, Sources

# fmt: off
TRAPS = {
    "overflow": ("x: number", "return x | 0", "return ~~x", "return Math.trunc(x)"),
    "unsigned shift": ("x: number", "return x >>> 0", "return x >>> 32", "return x >> 0"),
    "exact integers": ("x: number", "return (x | 0) + 1", "return 1 + (x | 0)", "return (x + 1) | 0"),
    "negative modulo": ("x: number", "return x % 2 !== 0", "return !(x % 2 === 0)", "return x % 2 === 1"),
    "negative division": ("x: number", "return Math.trunc(x / 2)", "const h = x / 2; return Math.trunc(h)", "return Math.floor(x / 2)"),
    "NaN": ("x: number, y: number", "return x < y", "return y > x", "return !(x >= y)"),
    "negative zero": ("x: number", "return -x", "const y = x; return -y", "return 0 - x"),
    "a product of integers that is -0": ("xs: number[]", "return xs.length * -1", "return -1 * xs.length", "return 0 - xs.length"),
    "Math.max": ("x: number, y: number", "return Math.max(x, y)", "return Math.max(y, x)", "return x > y ? x : y"),
    "bigint": ("x: bigint", "return x / 2n * 2n + x % 2n", "return x", "return x / 2n * 2n"),
    "null and undefined": ("x", "return x == null", "return x === undefined || x === null", "return x === null"),
    "loose equality": ("x", "return x == 1 ? 1 : 2", "return x != 1 ? 2 : 1", "return x === 1 ? 1 : 2"),
    "truthiness": ("x", "return x || 5", "return x ? x : 5", "return x ?? 5"),
    "an empty string": ("s: string", "return s ? 1 : 0", "return s === '' ? 0 : 1", "return s != null ? 1 : 0"),
    "the value of &&": ("x: number, p: boolean", "return x && p", "return x ? p : x", "return x ? p : false"),
    "optional chains": ("o", "return o == null ? undefined : o.a", "return o?.a", "return o && o.a"),
    "typeof null": ("x: number | null", "return typeof x === 'object'", "return x === null", "return false"),
    "short circuits": ("", "if (a() && b()) c()", "if (!a()) return; if (b()) c()", "if (b() && a()) c()"),
    "evaluation order": ("x: number", "return x + (x = 2)", "const y = x; return y + 2", "x = 2; return x + x"),
    "concatenation": ("s: string, x: number", "return s + x + 1", "return `${s}${x}1`", "return s + (x + 1)"),
    "UTF-16": ("", "return '😀'.length", "return 2", "return 1"),
    "aliased arrays": ("a: number[], b: number[]", "a.push(1); return b.length", "a[a.length] = 1; return b.length", "const n = b.length; a.push(1); return n"),
    "aliased objects": ("a, b", "a.n = 1; b.n = 2; return a.n", "a.n = 1; b['n'] = 2; return a.n", "a.n = 1; b.n = 2; return 1"),
    "out of range": ("a: number[]", "return a[0]", "return a.length > 0 ? a[0] : undefined", "return a.length > 0 ? a[0] : null"),
    "key order": ("x: number", "return { a: x, b: 1 }", "const a = x; return { a, b: 1 }", "return { b: 1, a: x }"),
    "defaults": ("o", "const { a = 1 } = o; return a", "const a = o.a; return a === undefined ? 1 : a", "return o.a ?? 1"),
    "hoisting": ("p: boolean", "if (p) { var x = 1 } return x", "return p ? 1 : undefined", "return 1"),
    "the dead zone": ("", "const x = 1; { let x = 2; return x }", "return 2", "const x = 1; { return x; let x = 2 }"),
    "shadowing": ("x: number", "return Math.abs(x)", "const y = x; return Math.abs(y)", "const Math = { abs: 1 }; return x"),
    "fall-through": ("x: number", "switch (x) { default: a(); case 1: b(); break; case 2: c() }", "if (x === 2) { c(); return } if (x !== 1) a(); b()", "if (x === 1) b(); else if (x === 2) c(); else a()"),
    "finally": ("", "try { return a() } finally { b() }", "let r; try { r = a() } finally { b() } return r", "const r = a(); b(); return r"),
    "catch": ("", "try { a(); b() } catch { return 1 }", "try { a() } catch { return 1 } try { b() } catch { return 1 }", "try { a() } catch { return 1 } b()"),
    "errors": ("x: number", "if (x < 0) throw new RangeError('low')", "if (!(x < 0)) return; throw RangeError(`low`)", "if (x < 0) throw new Error('low')"),
    "labels": ("p: boolean", "out: { for (;;) { if (p) break out; break } a() }", "if (!p) a()", "a()"),
    "do": ("p: boolean", "do { a() } while (false)", "a()", "while (false) { a() }"),
}
CLEAN_UPS = {
    "early return": ("u", "if (u) { if (u.ok) { return go(u) } else { return 1 } } else { return 2 }", "if (!u) return 2; if (!u.ok) return 1; return go(u)", "if (!u.ok) return 1; if (!u) return 2; return go(u)"),
    "merged conditions": ("a, b", "if (a) return 1; if (b) return 1; return 2", "return a || b ? 1 : 2", "return a && b ? 1 : 2"),
    "extracted variable": ("o", "return o.a.x * o.a.y", "const { a } = o; return a.x * a.y", "const { a } = o; return a.x * a.x"),
    "extracted helper": ("x", "return x * 2 + 1", "const twice = (n) => n * 2; return twice(x) + 1", "const twice = (n) => n * 2; return twice(x + 1)"),
    "for to for-of": ("xs", "let s = 0; for (let i = 0; i < xs.length; i++) s += xs[i]; return s", "let s = 0; for (const x of xs) s += x; return s", "let s = 0; for (let i = 1; i < xs.length; i++) s += xs[i]; return s"),
    "for to while": ("n: number", "for (var i = 0; i < n; i++) log(i)", "let i = 0; while (i < n) { log(i); i += 1 }", "let i = 0; while (i < n) { i += 1; log(i) }"),
    "for to some": ("xs: number[]", "for (const x of xs) { if (x > 1) return true } return false", "return xs.some((x) => x > 1)", "return xs.every((x) => x > 1)"),
    "for to reduce": ("xs: number[]", "let s = 0; for (const x of xs) s -= x; return s", "return xs.reduce((s, x) => s - x, 0)", "return xs.reduce((s, x) => x - s, 0)"),
    "continue": ("xs", "for (const x of xs) { if (x.on) { use(x) } }", "for (const x of xs) { if (!x.on) continue; use(x) }", "for (const x of xs) { if (!x.on) break; use(x) }"),
    "swap": ("a: number, b: number", "const t = a; a = b; b = t; return a - b", "[a, b] = [b, a]; return a - b", "a = b; b = a; return a - b"),
}
NOT_THE_SAME = {
    "a getter read twice": ("o", "const a = o.a; g(); return a", "g(); return o.a"),
    "valueOf and toString": ("o", "o.m(); return '' + o", "o.m(); return `${o}`"),
    "a lost receiver": ("o", "return o.m()", "const m = o.m; return m()"),
    "a captured variable": ("", "let n = 1; on(() => n); n = 2", "let n = 1; on(() => n); n = 3"),
    "another capture": ("a, b", "on(() => a)", "on(() => b)"),
    "a shorthand key": ("a", "on(() => ({ a }))", "const b = a; on(() => ({ b }))"),
    "a late capture": ("", "on(() => n); var n = 1", "on(() => n); var n = 2"),
    "closing an iterator": ("xs", "for (const x of xs) { if (x instanceof A) break }", "for (const x of xs) { if (x instanceof A) continue }"),
    "arguments": ("a", "a = 1; return arguments[0]", "a = 2; return arguments[0]"),
    "a misread comparison": ("a: number, b: number", "return a < (b < 2)", "return a < b < 2"),
    "an array that grows": ("a: number[]", "let n = 0; a.forEach((x) => { n++; if (x) a.push(0) }); return n", "let n = 0; for (const x of a) { n++; if (x) a.push(0) } return n"),
    "a misread cast": ("a: number, b: number", "return (a + b) * 2", "return a + b! * 2"),
    "an escaped array": ("", "const a = [1]; g(a); return a[0]", "g([1]); return 1"),
    "an escaped object": ("", "const o = { a: 1 }; g(o); return o.a", "g({ a: 1 }); return 1"),
    "one object or two": ("", "const o = {}; return [o, o]", "return [{}, {}]"),
    "a prototype": ("__proto__", "return { __proto__ }", "return { __proto__: __proto__ }"),
    "a function in a block": ("", "{ function g() {} } return typeof g", "return typeof g"),
    "a hole": ("", "return [1, , 2]", "return [1, 2]"),
    "a spread's turn": ("a", "return [...a, g()]", "const b = g(); return [...a, b]"),
    "a case's variable": ("x: number", "switch (x) { case 1: let y = 1; case 2: return y }", "if (x === 1 || x === 2) return 1"),
    "NaN in anything": ("x", "return x === x", "return true"),
}
# fmt: on
TRIPLES = TRAPS | CLEAN_UPS


def compared(params, old, new, seconds=20):
    texts = (f"function f({params}) {{ {body} }}" for body in (old, new))
    return verdict("ts" if ":" in params else "js", *texts, seconds=seconds)


@pytest.mark.parametrize("name", TRIPLES)
def test_a_twin_that_behaves_the_same_is_proved(name):
    params, old, same, _ = TRIPLES[name]
    found = compared(params, old, same)
    assert found.verdict == "proved", found


@pytest.mark.parametrize("name", TRIPLES)
def test_a_subtly_wrong_twin_is_shown_to_differ(name):
    params, old, _, wrong = TRIPLES[name]
    found = compared(params, old, wrong)
    assert found.verdict == "differs", found


@pytest.mark.parametrize("name", NOT_THE_SAME)
def test_what_we_cannot_see_into_is_not_proved(name):
    found = compared(*NOT_THE_SAME[name], seconds=0.5)
    assert found.verdict != "proved", found


# fmt: off
NO_DIFFERENCE = {
    "a function under another name": ("x", "send(x)", "const g = send; g(x)"),
    "a chosen function": ("p: boolean", "p ? a(1) : b(1)", "(p ? a : b)(1)"),
    "an object under another name": ("x", "console.log(x)", "const c = console; c.log(x)"),
    "a thrown value": ("", "try { throw 1 } catch (e) { return e }", "return 1"),
    "an error made earlier": ("", "throw new Error('x')", "const e = new Error('x'); throw e"),
    "a rest parameter": ("...r", "return r.pop()", "return r[r.length - 1]"),
    "a standard method": ("s", "return s.substr(1)", "return s.slice(1)"),
    "for to filter": ("xs: number[]", "const r = []; for (const x of xs) if (x > 1) r.push(x); return r", "return xs.filter((x) => x > 1)"),
    "a square": ("x: number", "return x ** 2", "return x * x"),
}
CLASS = "class A {{ #n = 0; get n() {{ return this.#n }} {} }}"
FILES = {
    "constants and enums": ("ts", "proved", "function f(x: number) { return x > 60 ? 3 : 'b' }", "const N = 6 * 10; enum E { A = 2, B, C = 'b' }\nfunction f(x: number) { return x > N ? E.B : E.C }"),
    "a changed constant": ("js", "differs", "const N = 1; function f() { return N }", "const N = 2; function f() { return (N) }"),
    "a helper": ("js", "proved", "function f(u) { if (u && u.on) go(u) }", "function isOn(u) { return u && u.on }\nfunction f(u) { if (isOn(u)) go(u) }"),
    "a rebound helper": ("js", "differs", "function h() { return 1 } h = g; function f() { return h() }", "function h() { return 1 } h = g; function f() { return 1 }"),
    "a changed helper that is passed on": ("js", "unknown", "function h() { return 1 } function f() { h(); return g(h) }", "function h() { return 2 } function f() { return g(h) }"),
    "a method": ("js", "proved", CLASS.format("f(x) { if (x) this.#n++ }"), CLASS.format("#up() { this.#n++ } f(x) { if (!x) return; this.#up() }")),
    "a field's initialiser": ("js", "unknown", "class A { constructor() { this.n = 0 } }", "class A { n = 0; constructor() {} }"),
    "a getter": ("js", "unknown", CLASS.format("f() { return this.#n }"), CLASS.format("f() { return this.n }")),
    "a shadowed standard name": ("js", "unknown", "const Math = m(); function f() { return Math.floor(1) }", "const Math = m(); function f() { return 1 }"),
    "a module's variable": ("js", "differs", "let n = 0; function f() { return n++ }", "let n = 0; function f() { return ++n }"),
    "an optional import": ("js", "proved", "import log from 'l'; function f(x) { if (log != null) log.info(x) }", "import log from 'l'; function f(x) { log?.info(x) }"),
    "await": ("js", "proved", "async function f(x) { const r = await g(x); if (r) { return r } else { return 0 } }", "async function f(x) { return (await g(x)) || 0 }"),
    "a dropped await": ("js", "unknown", "async function f() { await g(); h() }", "async function f() { g(); h() }"),
    "a dropped async": ("js", "unknown", "async function f() { return 1 }", "function f() { return 1 }"),
    "a callback": ("js", "proved", "function f(a, k) { if (a) return a.map((x) => x[k]) }", "function f(a, key) { if (!a) return; return a.map((y) => y[key]) }"),
    "a local function passed on": ("js", "proved", "function f(a) { function g() { return a } if (a) on(g) }", "function f(a) { function h() { return a } a && on(h) }"),
    "a default": ("js", "differs", "function f(a = 1) { return a }", "function f(a = 2) { return a }"),
    "a write through another name": ("js", "unknown", "function f(a, b, k) { a.n = 1; b[k] = 2; return a.n }", "function f(a, b, k) { a.n = 1; b[k] = 2; return 1 }"),
}
# fmt: on


@pytest.mark.parametrize("name", NO_DIFFERENCE)
def test_another_way_to_the_same_end_is_not_said_to_differ(name):
    found = compared(*NO_DIFFERENCE[name], seconds=0.5)
    assert found.verdict != "differs", found


@pytest.mark.parametrize("name", FILES)
def test_what_is_around_a_function_counts(name):
    suffix, expected, old, new = FILES[name]
    function = "constructor" if "constructor" in old else "f"
    found = verdict(suffix, old, new, function, seconds=1 if expected == "unknown" else 20)
    assert found.verdict == expected, found


def test_a_proof_says_which_types_it_guessed():
    found = compared("x", "return x > 1", "return !(x <= 1) && x === x")
    assert (found.verdict, found.assumptions) == ("proved", ("`x` is a number",))


def test_a_proof_that_needs_no_types_assumes_none():
    found = compared(*CLEAN_UPS["merged conditions"][:3])
    assert (found.verdict, found.assumptions) == ("proved", ())


def test_an_import_is_written_out_where_the_graph_says_it_goes():
    def subject(text):
        texts = {
            "a.js": f"import {{ h }} from './b.js'\n{text}",
            "b.js": "export const h = () => 2",
        }
        sources = Sources(texts, {Site("a.js", 2, "h"): Site("b.js", 1, "h")}, frozenset())
        return functions_in(sources, "a.js", language_of("a.js"))[0].subject

    found = compare(subject("function f() { return 3 }"), subject("function f() { return h() }"))
    assert (found.difference.old, found.difference.new) == ("returns 3.0", "returns 2.0")
