import time

import pytest

from tests.support.differential.checks import batch, check_interpreter, check_proofs
from tests.support.differential.go import GO
from tests.support.verifying import readings, verdict
from warehouse.verify.solver.proving import prove

_AROUND = """package p
type S struct { n int }
type List []int
var total int
func (s *S) up() int { s.n++; return 0 }
func count() int { total++; return 1 }
func end(r *Reply) { r.Body.Close() }
func calm() { recover() }
"""
# A signature, a body, a body that only looks the same, and one that is.
TRAPS = {
    "overflow": ("(a int8) bool", "return a+1 > a", "return true", "return a != 127"),
    "negative division": ("(a int) int", "return a / 2", "return a >> 1", "return (a - a%2) >> 1"),
    "negative modulo": ("(a int8) bool", "return a%2 != 0", "return a%2 == 1", "return a&1 == 1"),
    "exact constants": ("(a int) int", "return a + 7/2.0*2", "return a + 7/2*2", "return a + 7"),
    "wide shifts": (
        "(a uint8, n uint8) uint8",
        "return a << n",
        "return a << (n & 7)",
        "if n > 7 { return 0 }; return a << n",
    ),
    "NaN": ("(a, b float64) bool", "return a < b", "return !(a >= b)", "return b > a"),
    "negative zero": ("(a float64) float64", "return -a", "return 0 - a", "b := -a; return -(-b)"),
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
    "a deferred call sees the result": (
        "() (r S)",
        "defer r.up(); return S{n: 1}",
        "r.up(); return S{n: 1}",
        "return S{n: 2}",
    ),
    "a panic may follow a later call": (
        "(a, b int)",
        "h(a/b, g())",
        "q := a / b; h(q, g())",
        "h(a/(b+0), g())",
    ),
    "an update may panic after its call": (
        "(p *S)",
        "p.n += count()",
        "n := p.n; p.n = n + count()",
        "p.n = p.n + count()",
    ),
    "the length of an array is a constant": (
        "(p *[3]int) int",
        "return len(*p)",
        "a := *p; return len(a)",
        "return 3",
    ),
}
NOT_THE_SAME = {
    "a deferred receiver is found at once": (
        "(r *Reply)",
        "defer r.Body.Close(); g(r)",
        "defer end(r); g(r)",
    ),
    "recover": (
        "() (r int)",
        "defer calm(); r = 1; g(); return 0",
        "defer calm(); r = 2; g(); return 0",
    ),
    "a shifted rune": ("(n uint) int", "x := 'a' << n; return int(x)", "return 97 << n"),
    "a shift beside a rune": ("(n uint) int", "x := 1<<n + 'a'; return int(x)", "return 1<<n + 97"),
    "a method changes a local": (
        "(t Time) (Time, error)",
        "return t, t.Parse()",
        "c := t; return c, t.Parse()",
    ),
    "a method value of a local": (
        "(s S) int",
        "u := s.up; s.n = 1; u(); return s.n",
        "u := s.up; s.n = 1; u(); return 1",
    ),
    "a method value of a pointer": (
        "() int",
        "p := &S{}; g(p.up); return p.n",
        "p := &S{}; g(p.up); return 0",
    ),
    "a method of a slice": (
        "() int",
        "var l List; l.grow(); return len(l)",
        "var l List; l.grow(); return 0",
    ),
    "two appends share": (
        "(s []int) int",
        "a := append(s, 1); _ = append(s, 2); return a[len(s)]",
        "_ = append(s, 1); _ = append(s, 2); return 1",
    ),
    "a nil pointer is an error": ("() error", "var p *S; return p", "return nil"),
}


def file(signature, body):
    return f"{_AROUND}func f{signature} {{ {body} }}\n"


@pytest.mark.parametrize("trap", TRAPS)
def test_a_look_alike_is_not_proved_and_its_twin_is(trap):
    signature, *bodies = TRAPS[trap]
    old, wrong, twin = (file(signature, x) for x in bodies)
    assert prove(*readings("go", old, wrong)[0], time.monotonic() + 2).verdict != "proved"
    found = verdict("go", old, twin)
    assert found.verdict == "proved", found


@pytest.mark.parametrize("name", NOT_THE_SAME)
def test_what_we_cannot_see_into_is_not_proved(name):
    signature, *bodies = NOT_THE_SAME[name]
    found = verdict("go", *(file(signature, x) for x in bodies))
    assert found.verdict in ("differs", "unknown"), found


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    return batch(GO, tmp_path_factory.mktemp("go"), functions=10)


def test_the_interpreter_gives_what_the_compiler_gives(families):
    print(check_interpreter(families))


def test_no_mutant_that_differs_is_proved(families):
    print(check_proofs(families))
