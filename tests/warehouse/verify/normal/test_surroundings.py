# ruff: noqa: E501
from types import SimpleNamespace

import pytest

from tests.warehouse.verify.normal.pairs import cases, is_proved, subjects, versions
from warehouse.graph.languages import language_of
from warehouse.verify.functions import functions_in
from warehouse.verify.normal.sameness import same_once_normalised
from warehouse.verify.normal.surroundings import changed_around
from warehouse.verify.sources import Site, Sources

PYTHON = r"""
! L = «1¦2»¶def g(): return L¶def f(): return g()
= L = «1¦2»¶def g(): return L¶def f(L): return L
= def g():¶ «x = h()¶ return x¦return h()»¶def f(): return g()
! «¦def len(a): return 0¶»def f(a): return len(a)
! from «a¦b» import g¶def f(): return g()
! from a import «g¦h as g»¶def f(): return g()
= from a import «g, h¦(k, g)»¶def f(): return g()
! import «a¦b» as m¶def f(): return m.g()
! «¦from a import *¶»def f(): return g()
! «from a import *¶from b import g¦from b import g¶from a import *»¶def f(): return g()
! try:¶ from «a¦b» import g¶except E:¶ g = None¶def f(): return g()
! T = {}¶T['a'] = «1¦2»¶def f(): return T
! T = []«¦¶T.append(1)»¶def f(): return T
! T = []¶«¦U = T¶U.append(1)¶»def f(): return T
! A = B = «1¦2»¶def f(): return B
! «¦A = len = 1¶»def f(): return len
! L = 1¶def setup():¶ global L¶ L = «2¦3»¶setup()¶def f(): return L
! T = []¶def add(g): T.append(g)¶@add¶def h(): return «1¦2»¶def f(): return T[0]()
! «A = 1¶B = A¶A = 2¦A = 1¶A = 2¶B = A»¶def f(): return B
! «def g(): return 1¶def g(): return 2¦def g(): return 2¶def g(): return 1»¶def f(): return g()
= «def g(): return 1¶def h(): return 2¦def h(): return 2¶def g(): return 1»¶def f(): return g() + h()
! def f(): return 1«¦¶f = wrap(f)»
! def f(): return 1«¦¶def f(): return 2»
! def d(g): return «g¦None»¶@d¶def f(): return 1
! if «a¦b»:¶ def f(): return 1
! "«a¦b»"¶def f(): return __doc__
= class A:¶ "«a¦b»"¶def f(): return A()
! def g(): return «1¦2»¶def f(): return globals()['g']()
! class A(«B¦C»):¶ def f(self): return self.g()
! class A:¶ n = «1¦2»¶ def f(self): return self.n
! class A:¶ def __init__(self): self.n = «1¦2»¶ def f(self): return self.n
! class B:¶ def __init__(self): self.n = «1¦2»¶class A(B):¶ def f(self): return self.n
= class A:¶ def __init__(self): self.m = «1¦2»¶ def f(self): return self.n
! class A:¶ def __init__(self): g(«1¦2»)¶def f(): return A()
! class A:¶ def __add__(self, b): return «1¦2»¶def f(a): return a + 1
! L = «1¦2»¶class A:¶ def __add__(self, b): return L¶def f(a): return a + 1
! class A:¶ def f(self): return self.g()¶class B(A):¶ «pass¦def g(self): return 1»
! class A(Visitor):¶ def f(self, t): return self.visit(t)¶ def visit_x(self): return «1¦2»
! class A:¶ def f(self, n): return getattr(self, n)()¶ def g(self): return «1¦2»
! def o():¶ n = «1¦2»¶ def f(): return n¶ return f
! def o():¶ «a, b¦b, a» = 1, 2¶ def f(): return a¶ return f
! class A:¶ def __exit__(self, *a): return «1¦0»¶def g(a):¶ with a: h()¶def f(a): g(a)
= class A:¶ def __exit__(self, *a): return «1¦0»¶def f(a): g(a)
! class B:¶ def __init__(self): g(«1¦2»)¶class A(B):¶ def f(self): super().__init__()
= class B:¶ def g(self): return «1¦2»¶class A:¶ def g(self): return 1¶ def f(self): return self.g()
! class B:¶ def g(self): return «1¦2»¶class A:¶ def f(self): return self.g()¶class C(A, B): pass
! class B:¶ def g(self): return «1¦2»¶Z = B¶class A(Z):¶ def f(self): return self.g()
! class B:¶ def g(self): return «1¦2»¶class A:¶ def h(self):¶  def f(self): return self.g()
! class B:¶ def g(self): return «1¦2»¶def z(): return B¶class A(z()):¶ def f(self): return self.g()
! class B:¶ def g(self): return «1¦2»¶class A:¶ def f(self):¶  self = B()¶  return self.g()
"""

JAVASCRIPT = r"""
! «'use strict'¶¦»function f() { return this }
! import «{g}¦g» from 'a'¶function f() { return g() }
= import {g«¦, h»} from «'a'¦"a"»¶function f() { return g() }
! const {g} = require('«a¦b»')¶const f = () => g()
= const n = «1¦2»¶export const f = («a¦b») => «a¦b»
! let n = 1«¦; n++»¶function f() { return n }
! «¦if (c) { var n = 1 }¶»function f() { return n }
! «¦Math.abs = g¶»function f(a) { return Math.abs(a) }
! function A() {}¶A.prototype.g = function () { return «1¦2» }¶function f(a) { return a.g() }
! function A() {}¶A.prototype.toString = function () { return «1¦2» }¶function f() { return '' + new A() }
! const o = { g() { return «1¦2» } }¶function f(a) { return a.g() }
! class A { get n() { return «1¦2» } f() { return this.n } }
! class A { n = «1¦2»; f() { return this['n'] } }
! class A { 'g'() { return «1¦2» } f() { return this.g() } }
! class A { [Symbol.iterator]() { return «1¦2» } f() { return [...this] } }
! class A { «static ¦»f() { return this } }
! class B { g() { return «1¦2» } }¶class A { f() { return function () { return this.g() } } }
! class B { constructor() { g(«1¦2») } }¶class A extends B { constructor() { super() } f() { return new A() } }
"""

GO = r"""
! package p¶const (¶A = iota¶«¦C¶»B¶)¶func f() int { return B }
! package p¶import «"math/rand"¦"crypto/rand"»¶func f() { rand.Read(b) }
= package p¶import («¦"os"; »"fmt")¶func f() { fmt.Println() }
! package p¶var n = 1¶func init() { n = «2¦3» }¶func f() int { return n }
! package p¶type T «int8¦int16»¶func f(a T) T { return a + a }
! package p¶type T int¶«¦func (T) String() string { return "" }¶»func f(a T) { fmt.Println(a) }
! package p¶«¦func len(a []int) int { return 0 }¶»func f(a []int) int { return len(a) }
! «//go:build linux¶¶¦»package p¶func f() {}
"""

JAVA = r"""
! class A { static final int N = «1¦2»; int f() { return N; } }
= class A { static final int N = «1¦2»; int f() { return 1; } int g() { return «1¦2»; } }
! class A { static int n; static { n = «1¦2»; } int f() { return n; } }
! class A { «int¦long» n; long f() { return n * n; } }
! class A { int n; A() { n = «1¦2»; } int f() { return n; } }
! class A { int g(long a) { return 1; } «¦int g(int a) { return 2; }» int f() { return g(1); } }
! class A extends «B¦C» { int f() { return g(); } }
! class A { public String toString() { return "«a¦b»"; } String f() { return "" + this; } }
! import «java.util¦java.awt».List;¶class A { void f(List a) {} }
! import «java.util¦java.awt».*;¶class A { void f(List a) {} }
! import static «a.B¦a.C».g;¶class A { void f() { g(); } }
! class A { enum E { «X, Y¦Y, X» } int f() { return E.X.ordinal(); } }
! class A { enum E { X«¦, Y» } int f() { return E.values().length; } }
! class A { static class T extends Thread { public void run() { g(«1¦2»); } } void f() { new T().start(); } }
! class B { B() { g(«1¦2»); } } class f extends B { f() { h(); } }
! class f { int n = «1¦2»; f() { h(); } }
"""

C = r"""
! #define N «1¦2»¶#define M (N)¶int f(void) { return M; }
= #define N «1¦2»¶int f(void) { return 1; }
! #define G« ¦»(a)¶int f(int a) { return G(a); }
! «¦#define int char¶»int f(int a) { return a; }
! «¦#define if while¶»void f(int a) { if (a) g(); }
! «#define n 1¶int f(void) { return n; }¦int f(void) { return n; }¶#define n 1»
! #define N 1¶«¦#undef N¶»int f(void) { return N; }
! #if«¦n»def A¶int g(void) { return 1; }¶#endif¶int f(void) { return g(); }
! #define A «0¦1»¶#if A¶#define N 1¶#else¶#define N 2¶#endif¶int f(void) { return N; }
! #if A¶#define N «1¦2»¶#else¶#define N «2¦1»¶#endif¶int f(void) { return N; }
! #define CAT(a) g_##a¶int g_x = «1¦2»;¶int f(void) { return CAT(x); }
! typedef «char¦long» T;¶T f(T a) { return a + 1; }
! typedef «char¦long» size_t;¶size_t f(size_t a) { return a + 1; }
! struct S { «int a, b¦int b, a»; };¶int f(struct S *s) { return s->a; }
! enum { A, «¦C, »B };¶int f(void) { return B; }
! static enum { A, «¦C, »B } e;¶int f(void) { return B; }
! #include "«a¦b».h"¶int f(void) { return N; }
! «int¦double» g(int);¶int f(void) { return g(1) / 2; }
! int f(int (*g)(int «x¦y»)) { return «x¦y»; }
"""

CPP = r"""
! struct S { ~S() { g(«1¦2»); } };¶void f() { S s; }
! struct S { S(); };¶S::S() { g(«1¦2»); }¶void f() { S s; }
! struct S { int n = «1¦2»; };¶int f() { return S().n; }
! bool operator<(S a, S b) { return «true¦false»; }¶bool f(S a) { return a < a; }
! struct B { «virtual ¦»int g() { return 1; } };¶int f(B &b) { return b.g(); }
! using namespace «a¦b»;¶int f() { return g(); }
! namespace «a¦b» { int g() { return 1; } }¶int f() { return g(); }
! int g(int a = «1¦2»);¶int f() { return g(); }
! template <«class T¦int T»> int f() { return sizeof(T); }
! template <class T> int g() { return 1; }¶«¦template <> int g<int>() { return 2; }¶»int f() { return g<int>(); }
= struct S { int g() { return «1¦2»; } int f(int «a¦b») { return «a¦b»; } };
"""

RUST = r"""
! const N: i32 = «1¦2»;¶fn f() { println!("{N}"); }
! struct S;¶«¦impl Drop for S { fn drop(&mut self) { g(); } }¶»fn f() { S; }
! struct S;¶impl Drop for S { fn drop(&mut self) { g(«1¦2»); } }¶fn f(s: S) {}
! #[derive(«Clone¦Debug»)]¶struct S;¶fn f(s: &S) { s.clone(); }
! macro_rules! m { () => { «1¦2» } }¶fn f() -> i32 { m!() }
! use «a¦b»::Tr;¶fn f(x: i32) { x.m(); }
! use a::{g, «b¦c»::h};¶fn f() { h(); }
= use a::{g, «b¦c»::h};¶fn f() { g(); }
! impl «A¦B» { fn f() { Self::g(); } }
! #[cfg(«a¦b»)]¶impl A { fn f() {} }
! mod «a¦b» { pub fn g() {} }¶fn f() { a::g(); }
! enum E { a }¶use E::*;¶fn f(e: E) { match e { «a¦b» => g(), _ => h() } }
= struct S;¶impl S { fn g() { «h¦k»(); } fn f(&self) {} }
! const N: i32 = «1¦2»;¶fn f() { info!("{N}"); }
! impl S { fn ok(&self) -> bool { «true¦false» } }¶fn f(s: T) { assert!(s.ok()); }
"""

CASES = cases(py=PYTHON, js=JAVASCRIPT, go=GO, java=JAVA, c=C, cpp=CPP, rs=RUST)


@pytest.mark.parametrize(("suffix", "is_same", "text"), CASES)
def test_a_proof_holds_only_if_what_it_depends_on_is_the_same(suffix, is_same, text):
    assert is_proved(suffix, text) == is_same


def across(files, callees=None, overridden=None):
    path, found = next(iter(files)), []
    for side in (0, 1):
        texts = {name: versions(text)[side] for name, text in files.items()}
        sources = Sources(texts, callees or {}, overridden)
        functions = functions_in(sources, path, language_of(path))
        found.append(next(x.subject for x in functions if x.definition.name == "f"))
    return same_once_normalised(*found)


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "from b import g as h¶def f(): return h()", "b.py": "def g(): return «1¦2»"},
        {"a.py": "import b¶def f(): return b.g()", "b.py": "from «c¦d» import g"},
        {"a.py": "try:¶ from b import g¶except E: pass¶def f(): g()", "b.py": "def g(): «h¦k»()"},
        {"a.py": "def f():¶ from b import g¶ g()", "b.py": "def g(): «h¦k»()"},
        {
            "a.py": "import p¶def f(): p.g()",
            "p/__init__.py": "from .b import *",
            "p/b.py": "g = «1¦2»",
        },
        {"a.py": "from p import m¶def f(): m.g()", "p.py": "import b as m", "b.py": "g = «1¦2»"},
        {"a.py": "from b import *¶def f(): return N", "b.py": "N = «1¦2»"},
        {"a.py": "N = 1¶def f(): return N", "b.py": "import a¶a.N = «2¦3»"},
        {"a.js": "import g from './b'¶const f = () => g()", "b.js": "export default () => «1¦2»"},
        {
            "a.js": "const g = require('./b')¶const f = () => g()",
            "b.js": "module.exports = () => «1¦2»",
        },
        {"a.ts": "import {g} from './b'¶const f = () => g()", "b.ts": "export * from './«c¦d»'"},
        {"a.go": "package p¶func f() int { return n }", "b.go": "package p¶const n = «1¦2»"},
        {"a.c": '#include "b.h"¶int f(void) { return N; }', "b.h": "#define N «1¦2»"},
        {"a.c": '#include "b.h"¶int f(void) { return N; }', "b.h": '#include "«c¦d».h"'},
    ],
)
def test_a_change_is_followed_into_other_files(files):
    assert across(files) is None


def test_a_namesake_elsewhere_blocks_only_a_call_that_the_graph_left_open():
    files = {
        "a.py": "class A:¶ def get(self): return 1¶ def f(self): return A().get()",
        "b.py": "class B:¶ def get(self): return «1¦2»",
    }
    callees = {Site("a.py", 3, "get"): Site("a.py", 2, "get")}

    assert across(files) is None
    assert across(files, callees, frozenset({"get"})) is None
    assert "`B.get`" in across(files, callees, frozenset()).assumptions[0]


def test_what_was_erased_is_named_as_an_assumption():
    verdict = same_once_normalised(*subjects("py", "def f(a«: int¦»): return a"))

    assert verdict.assumptions == ("nothing reads docstrings or annotations at run time",)


@pytest.mark.parametrize(
    ("suffix", "text", "relies_on", "changed"),
    [
        ("py", "def g(): return «1¦2»¶def f(): return g()", "", ()),
        ("py", "def g(): return «1¦2»¶def f(): return g()", "g", ("`g`",)),
        ("py", "def g(): return «1¦2»¶def h(): return g()¶def f(): return g() + h()", "", ("`g`",)),
        ("py", "N = «1¦2»¶def g(): return N¶def f(): return g()", "", ("`N`",)),
        (
            "c",
            "«¦int g(void);¶»int f(void) { return «1¦g()»; }¶«¦int g(void) { return 1; }»",
            "",
            (),
        ),
        (
            "java",
            "class A { int g() { return 1; } int g(T a) { return «1¦2»; } int f() { return g() + g(t); } }",
            "",
            ("`A.g`",),
        ),
    ],
)
def test_only_what_the_solver_compared_may_have_changed(suffix, text, relies_on, changed):
    program = SimpleNamespace(covers=frozenset("g"), relies_on=frozenset(relies_on))

    assert changed_around(*subjects(suffix, text), (program, program)).changed == changed
