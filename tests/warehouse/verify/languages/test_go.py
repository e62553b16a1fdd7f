import time

import pytest

from tests.support.differential.checks import batch, check_interpreter, check_proofs
from tests.support.differential.go import GO
from tests.support.verifying import readings, verdict
from warehouse.verify.solver.proving import prove

_METHOD = "func (s *S) up() int { s.n++; return 0 }"
# A signature, a body, a body that only looks the same, and one that is.
TRAPS = {
    "overflow": ("(a int8) bool", "return a+1 > a", "return true", "return a != 127"),
    "negative division": ("(a int) int", "return a / 2", "return a >> 1", "return (a - a%2) >> 1"),
    "exact constants": ("(a int) int", "return a + 7/2.0*2", "return a + 7/2*2", "return a + 7"),
    "wide shifts": (
        "(a uint8, n uint8) uint8",
        "return a << n",
        "return a << (n & 7)",
        "if n > 7 { return 0 }; return a << n",
    ),
    "NaN": ("(a, b float64) bool", "return a < b", "return !(a >= b)", "return b > a"),
    "short circuits": (
        "(p *S) bool",
        "return p != nil && p.n > 0",
        "return p.n > 0 && p != nil",
        "return !(p == nil || p.n <= 0)",
    ),
    "aliasing": (
        "(p, q *S) int",
        "p.n = 1; q.n = 2; return p.n",
        "p.n = 1; q.n = 2; return 1",
        "p.n = 1; q.n = 2; r := p; return r.n",
    ),
    "copied structs": (
        "(p *S) int",
        "s := *p; s.n++; return s.n",
        "s := p; s.n++; return s.n",
        "return p.n + 1",
    ),
    "shadowing": (
        "(a int) int",
        "if a > 0 { a := 1; _ = a }; return a",
        "if a > 0 { a = 1 }; return a",
        "return a",
    ),
    "order of a read": (
        "(p *S) int",
        "return p.n + p.up()",
        "n := p.n; return n + p.up()",
        "return p.n + (p.up() + 0)",
    ),
    "errors": (
        "() (int, error)",
        "n, err := g(); if err != nil { return 0, err }; return n, nil",
        "n, err := g(); return n, err",
        "n, err := g(); if err == nil { return n, nil }; return 0, err",
    ),
    "shared slices": (
        "(s []int) int",
        "t := s[1:]; t[0] = 1; return s[1]",
        "t := s[1:]; n := s[1]; t[0] = 1; return n",
        "t := s[1:]; t[0] = 1; n := s[1]; return n",
    ),
    "defer": ("()", "defer g(); h()", "h(); g()", "defer g(); if true { h() }"),
}


def file(signature, body):
    return f"package p\ntype S struct {{ n int }}\n{_METHOD}\nfunc f{signature} {{ {body} }}\n"


@pytest.mark.parametrize("trap", TRAPS)
def test_a_look_alike_is_not_proved_and_its_twin_is(trap):
    signature, *bodies = TRAPS[trap]
    old, wrong, twin = (file(signature, x) for x in bodies)
    assert prove(*readings("go", old, wrong)[0], time.monotonic() + 2).verdict != "proved"
    found = verdict("go", old, twin)
    assert found.verdict == "proved", found


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    return batch(GO, tmp_path_factory.mktemp("go"), functions=10)


def test_the_interpreter_gives_what_the_compiler_gives(families):
    print(check_interpreter(families))


def test_no_mutant_that_differs_is_proved(families):
    print(check_proofs(families))
