"""What holds for every language that is lowered by a query."""

import random

import pytest

from tests.support.graphs import Linked
from warehouse.graph.extraction import extract
from warehouse.graph.languages import language_of
from warehouse.graph.linking.edges import edges_of, overrides_in
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import Project
from warehouse.graph.lowering import TOO_DEEP

# Each has a test, if its language has a convention for one, and something that is none.
SAMPLES = {
    "a.rs": "use a::{b, c::*};\n#[tokio::test]\nasync fn works() { m!(S::f(1)); }\n"
    "struct S;\nimpl<T> T1 for S { fn f(&self) { let x = self.f(); } }",
    "a.c": '#include "a.c"\ntypedef struct { int x; } T;\nstatic int *f(T t) { return f(t.x); }',
    "a.cc": "namespace n { class A : B { A(); void f(int x = 1); };\n"
    "void A::f(int x) { new A(); } }\nTEST(Suite, works) { n::A::f(); }",
    "a.cs": "using N;\nnamespace N { partial class A : A { [Fact] void works() { base.F(); }\n"
    "void F(int x) { new A(); } } }",
    "a.kt": "package n\nimport n.*\nclass A : A() {\n@Test\nfun works() {\nf(1) { x -> x }\n}\n}\n"
    "fun A.f(x: Int = 1) = this.works()\n",
    "ATest.php": "<?php namespace N; use N\\{A as B};\nclass A extends B {\n"
    "function test_works() { self::f(new A); } function f() { parent::f(); } }",
    "a_test.rb": "class A::B < A\ninclude A\ndef test_works\nsuper\nend\ndef self.f(x) = new\nend",
}
CALL_IN = {
    "a.rs": "fn f() { %s; }",
    "a.c": "void f() { %s; }",
    "a.cc": "void f() { %s; }",
    "a.cs": "class A { void f() { %s; } }",
    "a.kt": "fun f() { %s }",
    "ATest.php": "<?php function f() { %s; }",
    "a_test.rb": "def f\n%s\nend",
}


def extract_and_link(path, text):
    language = language_of(path)
    facts = extract(language, text)
    packages = {path: language.rules().package_of(path, facts)}
    linker = Linker(Project([path], packages, {path: facts}.get, {path: text}.get))
    edges_of(linker, linker.project.file(path), facts.references())
    overrides_in(linker, linker.project.file(path))
    return facts


@pytest.mark.parametrize("path", SAMPLES)
def test_tests_are_told_from_other_functions(path):
    rules = language_of(path).rules()
    definitions = extract_and_link(path, SAMPLES[path]).definitions
    tests = [each.name[-5:] for each in definitions if rules.is_test(path, each)]
    assert tests == ([] if path == "a.c" else ["works"])


@pytest.mark.parametrize("path", SAMPLES)
def test_broken_code_never_raises(path):
    text, chance = SAMPLES[path], random.Random(0)
    for _ in range(150):
        cut, resume = (chance.randrange(len(text)) for _ in range(2))
        extract_and_link(path, text[:cut] + text[resume:])


@pytest.mark.parametrize("path", CALL_IN)
def test_deep_nesting_is_reported_and_the_rest_is_kept(path):
    facts = extract_and_link(path, CALL_IN[path] % ("f(\n" * 10_000 + "1" + ")" * 10_000))
    assert facts.problem == TOO_DEEP
    assert "f" in {each.name for each in facts.definitions}


def test_cycles_link_the_same_in_any_order():
    files = {
        "src/lib.rs": "mod a; mod b; pub use a::*; fn main() { f(); g(); missing(); }",
        "src/a.rs": "pub use crate::b::*; pub fn f() { g(); missing(); }",
        "src/b.rs": "pub use crate::a::*; pub fn g() { f(); }",
        "a.rb": "class A < B\ninclude M\nmodule M\ndef f = g\nend\ndef h = f\nend",
        "b.rb": "class B < A\ndef g = f\nend",
    }
    forwards, backwards = Linked(files), Linked(dict(reversed(files.items())))
    assert set(forwards.edges) == set(backwards.edges)
    assert forwards.targets("g", on="main") == {"src/b.rs#g"}
