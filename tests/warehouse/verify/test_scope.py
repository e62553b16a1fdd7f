import pytest

from tests.support.verifying import verdict
from tests.warehouse.verify.normal.pairs import versions
from warehouse.verify import results
from warehouse.verify.scope import moved_and_changed, scope_of, verifiable_language
from warehouse.verify.sources import Sources


def scope(suffix, text):
    path = f"code.{suffix}"
    old, new = (Sources({path: each}) for each in versions(text))
    return scope_of(old, new, path, verifiable_language(path))


def test_a_function_in_an_unnamed_wrapper_gets_a_verdict_of_its_own():
    found = scope("js", "(function () { function f() { return «1¦2» } window.f = f })()")
    assert [x.new.definition.name for x in found.pairs if x.is_edited] == ["f"]
    assert not found.unchecked


@pytest.mark.parametrize(
    ("suffix", "text", "reason"),
    [
        ("py", "f = lambda x: x + «1¦2»", results.UNNAMED),
        ("go", "package m¶var f = func() int { return «1¦2» }", results.UNNAMED),
        ("js", "(function () { var k = «1¦2»; function f() { return k } })()", results.UNNAMED),
        ("py", "«def¦df» f(x):¶ return x", results.UNPARSED),
        ("py", "def f(x):¶ # Note.«\r x = 1¦»¶ return x", results.BARE_RETURN),
        ("c", "int f(int x) { // Note.«\r x = 1;¦»¶ return x; }", results.BARE_RETURN),
    ],
)
def test_a_change_that_no_verdict_covers_is_not_passed_as_proved(suffix, text, reason):
    unchecked = scope(suffix, text).unchecked
    assert reason in {each.reason for each in unchecked}
    assert not results.Verification(unchecked=unchecked).is_proved


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("go", "//go:build «linux¦windows»¶¶package m¶func f() int { return 1 }"),
        ("py", "K = 1¶«def f(x=K): return x¶K = 2¦K = 2¶def f(x=K): return x»"),
    ],
)
def test_a_directive_or_a_new_order_is_listed(suffix, text):
    assert [x.reason for x in scope(suffix, text).unchecked] == ["order or directives changed"]


def test_a_function_that_changes_as_it_moves_is_named():
    old = Sources({"a.py": "def f(): return 1\ndef g(): return 1\n"})
    new = Sources({"b.py": "def f(): return 2\ndef g(): return 1\n"})
    scopes = [scope_of(old, new, x, verifiable_language(x)) for x in ("a.py", "b.py")]
    assert list(moved_and_changed(scopes)) == [results.Unchecked("b.py", "f", results.MOVED)]


@pytest.mark.parametrize(
    "edit",
    [
        "new a!()¦(new a)()",
        "new a.b!.c()¦(new a.b).c()",
        "new a.b![0]()¦(new a.b)[0]()",
        "!a<T>(1)¦(!a)<T>(1)",
    ],
)
def test_what_the_typescript_grammar_misreads_is_not_proved(edit):
    pair = versions(f"function f(a) {{ return «{edit}» }}")
    assert verdict("ts", *pair).verdict != "proved"


@pytest.mark.parametrize(
    "body",
    [
        "x = «twice((x + 1))¦twice(x + 1)»;",
        "int «a¦b» = x; twice(«a¦b»);",
        "if (x) «{ twice(x); }¦twice(x);»",
    ],
)
def test_a_c_proof_names_what_would_break_it_as_a_macro(body):
    found = verdict("c", *versions(f"int f(int x) {{ other(x); {body} return x; }}"))
    [assumption] = found.assumptions
    assert "macros" in assumption and assumption.endswith(": `twice`")


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("js", "function f(a, «b¦b = 1») { return a + f.length }"),
        ("ts", "class A { constructor(«private ¦»x: number) {} f() { return «this.x¦(this.x)» } }"),
    ],
)
def test_a_proof_does_not_outlive_a_parameter_that_it_can_observe(suffix, text):
    assert verdict(suffix, *versions(text)).verdict != "proved"
