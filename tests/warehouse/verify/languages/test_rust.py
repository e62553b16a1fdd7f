import time

import pytest

from tests.support.differential.checks import batch, check_interpreter, check_proofs
from tests.support.differential.rust import RUST
from tests.support.verifying import readings, verdict
from warehouse.verify.solver.proving import prove

# A signature, a body, a body that only looks the same, and one that is.
TRAPS = {
    "overflow": ("(a: u8) -> u8", "a + 1 - 1", "a", "1 + a - 1"),
    "release builds": ("(a: u8) -> u8", "a + 1", "a.checked_add(1).unwrap()", "1 + a"),
    "negative modulo": ("(a: i32) -> i32", "a % 2", "a & 1", "a - a / 2 * 2"),
    "inferred literals": (
        "(a: u8) -> bool",
        "let x = 200; let y = x + 100; y > a",
        "true",
        "200u8 + 100u8 > a",
    ),
    "saturating casts": ("(a: f64) -> u8", "a as u8", "a as i64 as u8", "let b = a; b as u8 | 0"),
    "NaN": ("(a: f64, b: f64) -> bool", "a < b", "!(a >= b)", "b > a"),
    "short circuits": (
        "(v: &[u8]) -> bool",
        "!v.is_empty() && v[0] > 1",
        "v[0] > 1 && !v.is_empty()",
        "match v.first() { Some(&x) => x > 1, None => false }",
    ),
    "copies": ("(s: &mut S) -> i32", "let mut t = *s; t.n = 1; t.n", "s.n = 1; s.n", "1"),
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


def file(signature, body):
    return f"#[derive(Clone, Copy)]\nstruct S {{ n: i32 }}\nfn f{signature} {{ {body} }}\n"


@pytest.mark.parametrize("trap", TRAPS)
def test_a_look_alike_is_not_proved_and_its_twin_is(trap):
    signature, *bodies = TRAPS[trap]
    old, wrong, twin = (file(signature, x) for x in bodies)
    assert prove(*readings("rs", old, wrong)[0], time.monotonic() + 2).verdict != "proved"
    found = verdict("rs", old, twin)
    assert found.verdict == "proved", found


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    return batch(RUST, tmp_path_factory.mktemp("rust"), functions=10)


def test_the_interpreter_gives_what_the_compiler_gives(families):
    print(check_interpreter(families))


def test_no_mutant_that_differs_is_proved(families):
    print(check_proofs(families))
