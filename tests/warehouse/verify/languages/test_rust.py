import time

import pytest

from tests.support.differential.checks import batch, check_interpreter, check_proofs
from tests.support.differential.rust import RUST
from tests.support.verifying import readings, verdict
from warehouse.verify.solver.proving import prove

_AROUND = """
#[derive(Clone, Copy)]
struct S { n: i32, m: i32 }
impl S { fn up(&mut self) -> u32 { self.n ^= 1; 5 } fn size(&self) -> u8 { 1 } }
impl Measured for S { fn size(self) -> u8 { 2 } }
"""
# A signature, a body, a body that only looks the same, and one that is.
TRAPS = {
    "overflow": ("(a: u8) -> u8", "a + 1 - 1", "a", "1 + a - 1"),
    "release builds": ("(a: u8) -> u8", "a + 1", "a.checked_add(1).unwrap()", "1 + a"),
    "negative division": ("(a: i8) -> i8", "a / 2", "a >> 1", "(a - a % 2) >> 1"),
    "negative modulo": ("(a: i32) -> i32", "a % 2", "a & 1", "a - a / 2 * 2"),
    "inferred literals": (
        "(a: u8) -> bool",
        "let x = 200; let y = x + 100; y > a",
        "true",
        "200u8 + 100u8 > a",
    ),
    "saturating casts": ("(a: f64) -> u8", "a as u8", "a as i64 as u8", "let b = a; b as u8 | 0"),
    "NaN": ("(a: f64, b: f64) -> bool", "a < b", "!(a >= b)", "b > a"),
    "negative zero": ("(a: f64) -> f64", "-a", "0.0 - a", "let b = -a; -(-b)"),
    "short circuits": (
        "(v: &[u8]) -> bool",
        "!v.is_empty() && v[0] > 1",
        "v[0] > 1 && !v.is_empty()",
        "match v.first() { Some(&x) => x > 1, None => false }",
    ),
    "copies": ("(s: &mut S) -> i32", "let mut t = *s; t.n = 1; t.n", "s.n = 1; s.n", "1"),
    "aliasing": (
        "(mut a: i32) -> i32",
        "let r = &mut a; *r = 1; a",
        "let mut b = a; let r = &mut b; *r = 1; a",
        "1",
    ),
    "a struct from another": (
        "(s: S) -> S",
        "S { n: 1, ..s }",
        "S { m: 1, ..s }",
        "S { m: s.m, n: 1 }",
    ),
    "the message of expect": (
        "(a: Option<u8>) -> u8",
        'a.expect("set")',
        'a.expect("unset")',
        'match a { Some(x) => x, None => panic!("set") }',
    ),
    "the message of an assertion": (
        "(a: u8, b: u8)",
        'assert!(a > 1, "low: {}", a);',
        'assert!(a > 1, "low: {}", b);',
        'if a <= 1 { panic!("low: {}", a) }',
    ),
    "an effect in a message": (
        "(s: &mut S)",
        'assert!(s.m > 0, "{}", s.up());',
        'let n = s.up(); assert!(s.m > 0, "{}", n);',
        'if s.m <= 0 { let n = s.up(); panic!("{}", n) }',
    ),
    "a receiver is read first": (
        "(s: &mut S) -> i32",
        "s.n.rotate_left(s.up())",
        "let by = s.up(); s.n.rotate_left(by)",
        "s.n.rotate_left(s.up() | 0)",
    ),
    "an argument that cannot reach the receiver": (
        "(s: &mut S)",
        "s.n.send(g());",
        "s.m.send(g());",
        "let x = g(); s.n.send(x);",
    ),
    "an index comes before arguments": (
        "(m: &Map, k: u8)",
        "m[k].put(g());",
        "let x = g(); m[k].put(x);",
        "m[k | 0].put(g());",
    ),
    "shadowing": (
        "(a: i32) -> i32",
        "{ let a = 1; let _ = a; } a",
        "let a = 1; a",
        "loop { break a; }",
    ),
    "question marks": (
        "(a: Option<u8>) -> Option<u8>",
        "Some(a? / 2)",
        "Some(a.unwrap() / 2)",
        "if let Some(x) = a { Some(x >> 1) } else { None }",
    ),
    "drops": (
        "()",
        "let _guard = lock(); work();",
        "let _ = lock(); work();",
        "let _guard = lock(); if true { work(); }",
    ),
}
NOT_THE_SAME = {
    "an unused index may panic": ("(m: &Map)", "let _ = m[1];", ""),
    "a local receiver": (
        "(mut s: S) -> i32",
        "s.n.rotate_left(s.up())",
        "let by = s.up(); s.n.rotate_left(by)",
    ),
    "an unseen receiver": (
        "(u: &mut U) -> i32",
        "u.n.rotate_left(u.up())",
        "let by = u.up(); u.n.rotate_left(by)",
    ),
    "a macro named like a standard one": ("() -> u8", "debug_println!(); 1", "debug_println!(); 2"),
    "an escaped placeholder": (
        "()",
        r'let x = 1u8; print!("\x7bx}");',
        r'let x = 2u8; print!("\x7bx}");',
    ),
    "a trait's method that takes self": ("(s: S) -> u8", "s.size()", "1"),
    "a condition that names docsrs": ("()", "#[cfg(any(unix, docsrs))] g();", "g();"),
    "the order of drops": ("()", "let a = g(); let b = h();", "let b; let a = g(); b = h();"),
}


def file(signature, body):
    return f"{_AROUND}fn f{signature} {{ {body} }}\n"


@pytest.mark.parametrize("trap", TRAPS)
def test_a_look_alike_is_not_proved_and_its_twin_is(trap):
    signature, *bodies = TRAPS[trap]
    old, wrong, twin = (file(signature, x) for x in bodies)
    assert prove(*readings("rs", old, wrong)[0], time.monotonic() + 2).verdict != "proved"
    found = verdict("rs", old, twin)
    assert found.verdict == "proved", found


@pytest.mark.parametrize("name", NOT_THE_SAME)
def test_what_we_cannot_see_into_is_not_proved(name):
    signature, *bodies = NOT_THE_SAME[name]
    found = verdict("rs", *(file(signature, x) for x in bodies))
    assert found.verdict in ("differs", "unknown"), found


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    return batch(RUST, tmp_path_factory.mktemp("rust"), functions=10)


def test_the_interpreter_gives_what_the_compiler_gives(families):
    print(check_interpreter(families))


def test_no_mutant_that_differs_is_proved(families):
    print(check_proofs(families))
