"""Each trap is a function, a look-alike that behaves otherwise, and a twin that does not."""

# ruff: noqa: E501
import pytest

from tests.support.verifying import readings, verdict
from warehouse.graph.languages import language_of
from warehouse.verify.checking import compare
from warehouse.verify.functions import functions_in
from warehouse.verify.sources import Site, Sources

POINT = "typedef struct { int x, y; } P;"
VECTOR, STRING = "std::vector<int>", "std::string"

# The code with a $ where the three differ, then the original, the look-alike and the twin.
C_TRAPS = {
    "new overflow": ("int f(int a) { return $; }", "a", "a * 2 / 2", "a + 0"),
    "old overflow is left out": ("int f(int a) { return $; }", "a + 1 > a", "a != 7", "1"),
    "unsigned wraps": ("int f(unsigned a) { return $; }", "a + 1 > a", "1", "a != ~0u"),
    "negative division": ("int f(int a) { return $; }", "a / 2", "a >> 1", "(a + (a < 0)) >> 1"),
    "negative remainder": ("int f(int a) { return $; }", "a % 2 != 0", "a % 2 == 1", "a & 1"),
    "mixed signs": ("int f(int a) { return $; }", "a < 1u", "a < 1", "a == 0"),
    "promotion": ("int f(unsigned char a) { return $; }", "~a", "255 - a", "-a - 1"),
    "hex is unsigned": ("int f(int a) { return $; }", "a < 0x80000000", "a < 2147483648", "a >= 0"),
    "wide shift": ("int f(unsigned a, int n) { return $; }", "a << (n & 31)", "a << n", "a << (31 & n)"),
    "the sign bit": ("int f(int a) { return $; }", "a & (1 << 31)", "0", "a & INT_MIN"),
    "NaN": ("int f(double x) { return $; }", "!(x < 1)", "x >= 1", "!(1 > x)"),
    "minus zero": ("double f(double x) { return $; }", "-x", "0 - x", "-(x)"),
    "float literal": ("double f(float x) { return $; }", "x * 0.1", "x * 0.1f", "(double) x * .1"),
    "abs is of ints": ("double f(double x) { return $; }", "abs(x)", "fabs(x)", "abs((int) x)"),
    "short circuit": ("int f(int *p) { return $; }", "p && *p", "*p && p", "p ? p[0] != 0 : 0"),
    "truthiness": ("int f(int a) { return $; }", "(_Bool) a", "(char) a != 0", "!!a"),
    "a macro is text": ("#define N 1 + 2\nint f(int a) { return $; }", "a * N", "a * 3", "a + 2"),
    "a macro repeats": ("#define TWICE(x) x; x\nint f(int a) { $; return a; }", "TWICE(a++)", "a++", "a += 2"),
    "enums": ("enum { A, B = 4, C };\nint f(void) { return $; }", "C", "2", "B + 1"),
    "shadowed library": ("int abs(int a) { return 1; }\nint f(int a) { return $; }", "abs(a)", "a", "1"),
    "shadowed local": ("int f(int a) { $ return a; }", "{ int a = 1; a++; }", "{ a = 2; }", ""),
    "unset": ("int f(int a) { $ if (a) r = 1; return r; }", "int r = 0;", "int r;", "int r; r = 0;"),
    "unset element": ("int f(void) { $ return r[1]; }", "int r[2] = {0};", "int r[2];", "int r[] = {1, 0};"),
    "bounds": ("int f(int a) { int r[2] = {0}; return $; }", "0", "r[a & 3]", "r[a & 1]"),
    "aliasing": ("int f(int *p, int *q) { *p = 1; *q = 2; return $; }", "*p", "1", "p == q ? 2 : 1"),
    "overlap": ("int f(int *p, int *q) { p[1] = 1; *q = 2; return $; }", "p[1]", "1", "*(p + 1)"),
    "before a pointer": ("int f(int *p) { return $; }", "p[-1]", "0", "*(p - 1)"),
    "struct pointers": (POINT + "int f(P *p, P *q) { p->x = 1; q->x = 2; return $; }", "p->x", "1", "(*p).x"),
    "struct copies": (POINT + "int f(P p) { $ return p.x; }", "P q; q = p; q.x = 1;", "P *q = &p; q->x = 1;", ""),
    "addresses": ("void set(int *p) { *p = 1; }\nint f(int a) { $; return a; }", "set(&a)", "", "a = 1"),
    "globals": ("int g;\nvoid f(int a) { $; }", "g = a", "g = a + 0u + 1", "int t = a; g = t"),
    "statics": ("int f(void) { static int n; return $; }", "n++", "++n", "(n += 1) - 1"),
    "tables": ("const int T[] = {5, 6};\nint f(int a) { return $; }", "T[a & 1]", "5", "5 + (a & 1)"),
    "fall through": ("int f(int a) { $ return a; }", "switch (a) { case 1: a++; case 2: a++; }", "if (a == 1) a++;", "if (a == 1 || a == 2) a = 3;"),
    "goto": ("int f(int a) { $ return a; }", "if (a) goto end; a = 5; end:", "a = 5;", "if (!a) a = 5;"),
    "no result": ("int g;\nint f(int a) { $; }", "g = 1", "g = 2", "g = 2 - 1"),
    "strings": ("int f(const char *s) { return $; }", "*s == 0", "s == 0", "!s[0]"),
    "printing": ("void f(int a) { $ }", 'printf("%d", a); puts("");', 'puts(""); printf("%d", a);', 'int b = a; printf("%" "d", b); puts("");'),
    "exit": ("int f(int *p) { if (!p) exit($); return *p; }", "1", "2", "EXIT_FAILURE"),
    "a cast": ("typedef char C;\nint f(int a) { return $; }", "(C)(a + 1u) / 2", "(C)((a + 1u) / 2)", "(char) (1u + a) / 2"),
    "no cast": ("int g(int a) { return a; }\nint f(int a) { return $; }", "(g(a * a)) * g(2) + (a) - 1", "a", "2 * (a * a) + a - 1"),
    "recursion": ("int f(int n) { $ }", "return n < 1 ? 0 : f(n - 1) ^ n;", "return n < 1 ? 0 : f(n - 1) | n;", "if (n > 0) return n ^ f(n - 1); return 0;"),
    "loops": ("int f(int *p, int n) { int s = 0, i = 0; $ return s; }", "for (; i < n; i++) s ^= p[i];", "do s ^= p[i]; while (++i < n);", "while (n > i) { s ^= p[i]; ++i; }"),
}  # fmt: skip
CPP_TRAPS = {
    "overflow": ("bool f(int a) { return $; }", "a < INT_MAX", "a + 1 > a", "a != INT_MAX"),
    "negative division": ("int f(int a) { return $; }", "a / 2", "a >> 1", "(a + (a < 0)) >> 1"),
    "negative remainder": ("bool f(int a) { return $; }", "a % 2", "a % 2 == 1", "a & 1"),
    "minus zero": ("double f(double x) { return $; }", "-x", "0 - x", "-(+x)"),
    "short circuit": ("bool f(int *p) { return $; }", "p && *p", "*p && p", "p != nullptr && p[0] != 0"),
    "truthiness": ("bool f(double x) { return $; }", "x", "static_cast<int>(x)", "x != 0"),
    "references": ("int f(int a) { $ b = 1; return a; }", "int &b = a;", "int b = a;", "auto &b = a;"),
    "aliased references": ("int f(int &a, int &b) { a = 1; b = 2; return $; }", "a", "1", "+a"),
    "overloads": ("int g(int) { return 1; } int g(char) { return 2; }\nint f() { return $; }", "g('a')", "g(97)", "2"),
    "later overloads": ("int g(long) { return 1; }\nint f() { return $; }\nint g(int) { return 2; }", "g(0)", "2", "1"),
    "namespaces": ("const int K = 1; namespace n { const int K = 2; int f() { return $; } }", "K", "::K", "n::K"),
    "max of NaN": ("double f(double x, double y) { return $; }", "std::max(x, y)", "x > y ? x : y", "x < y ? y : x"),
    "fields": ("class C { int n; int f(int a) { $; return n; } };", "n = a", "int n = a; (void) n", "this->n = a"),
    "member order": ("struct C { int a = 1, b; C() : b(a), a(2) {} };\nint f() { return $; }", "C().b", "1", "2"),
    "vector copies": (f"void f({VECTOR} &v) {{ $ w.push_back(1); }}", "auto &w = v;", "auto w = v;", f"{VECTOR} &w = v;"),
    "at throws": (f"int f(const {VECTOR} &v) {{ $ }}", "return v.at(0);", "return v[0];", "return v.at(1 - 1);"),
    "strings": (f"bool f({STRING} s) {{ return $; }}", "s.empty()", "s[0] == 0", "s.size() == 0"),
    "catching": ('int f(int a) { try { if (a) throw std::out_of_range("a"); } catch ($) { return 1; } return 0; }', "std::logic_error &", "std::runtime_error &", "..."),
    "templates": ("template <class T> T half(T a) { return a / 2; }\ndouble f(int a) { return $; }", "half(a)", "half<double>(a)", "a / 2"),
    "streams": ("void f(char a) { $; }", "std::cout << a << 1", "std::cout << +a << 1", "std::cout << a; std::cout << 1"),
}  # fmt: skip

# The two may or may not behave alike, and we must not say.
C_REFUSALS = {
    "order of operands": ("int g; int h(void) { return ++g; }\nint f(void) { $ }", "return g + h();", "int t = g; return t + h();", "unspecified"),
    "order of arguments": ("int a(void), b(void), c(int, int);\nint f(void) { $ }", "return c(a(), b());", "int t = a(); return c(t, b());", "unspecified"),
    "order in recursion": ("int g;\nint f(int n) { if (n < 1) return g++; $ }", "return f(n - 1) - f(0);", "int t = f(n - 1); return t - f(0);", "unspecified"),
    "calls write": ("int g; void run(void);\nint f(void) { $ }", "run(); return g;", "int t = g; run(); return t;", ""),
    "two writes": ("int f(int a) { $; return a; }", "a = a++", "", "unspecified"),
    "a pointer to a global": ("int g;\nint f(int *p) { g = 1; *p = 2; return $; }", "g", "1", "pointer"),
    "a pointer to a field": (POINT + "int f(P *s, unsigned *p) { s->x = 1; *p = 2; return $; }", "s->x", "1", "pointer"),
    "punning": ("int f(float *p) { $ }", "*p = 1; return *(int *) p;", "int *q = (int *) p; *p = 1; return *q;", "conversion"),
    "punning through void": ("int f(int *p) { void *v = p; char *c = v; *p = 1; *c = 2; return $; }", "*p", "1", "two types"),
    "a returned address": ("int *id(int *);\nint f(int a) { int *p = id(&a); a = 1; *p = 2; return $; }", "a", "1", "pointer"),
    "a trailing array": ("struct B { int n; char d[2]; };\nint f(struct B *b, int i) { return $; }", "b->d[i]", "b->d[i & 1]", "ends its struct"),
    "dangling": ("int f(int a) { int *p; $ return *p; }", "int b = a; p = &b;", "{ int b = a; p = &b; }", "address"),
    "an unseen macro": ("int f(int a) { $ }", "return MAX(a++, 0);", "return MAX(a, 0);", "macro"),
    "an unseen name": ("int f(int a) { $ }", "return max(a++, 0);", "return max(a, 0);", "side effect"),
    "a conditional macro": ("#ifndef N\n#define N 1\n#endif\nint f(void) { return $; }", "N", "1", "macro"),
    "a conditional body": ("int f(int a) {\n$\nreturn a; }", "#ifdef X\na++;\n#endif", "", "#if"),
    "volatile": ("volatile int g;\nint f(void) { return $; }", "g - g", "0", "volatile"),
    "bit fields": ("struct S { int b : 2; };\nint f(struct S *s) { s->b = 7; return $; }", "s->b", "7", ": 2"),
    "unions": ("union U { int a; unsigned b; };\nint f(union U *u) { u->a = 1; u->b = 2; return $; }", "u->a", "1", ""),
    "a static's start": ("int f(void) { static int n = $; return n++; }", "0", "1", "change"),
    "the signature": ("int f($ a) { return a > 0; }", "int", "long", "signature"),
    "an unseen type": ("int f(void) { big a; init(a); return $; }", "1", "2", "before it is set"),
    "an unseen prototype": ("void f(int a) { $; }", "put(a)", "put((long) a)", ""),
    "a literal by another road": ("void f(void) { $; }", 'puts("a")', 'const char *s = "a"; puts(s)', ""),
}  # fmt: skip
CPP_REFUSALS = {
    "destructors": ("struct G { ~G(); };\nint f() { $ return 1; }", "G g;", "", "~G"),
    "unseen classes": ("int f() { $ return 1; }", "Lock g;", "", "destructor"),
    "copy constructors": ("struct C { int n; C(const C &o) : n(0) {} };\nint f(C &c) { $ }", "C d = c; return d.n;", "return c.n;", "copy"),
    "conversions": ("struct C { operator int(); };\nint f(C &c) { $ return 1; }", "int n = c;", "", "operator"),
    "virtual methods": ("struct C { virtual int g() { return 1; } };\nint f(C &c) { c.g(); return $; }", "c.g() * 0 + 1 / c.g()", "c.g() * 0 + 1", ""),
    "inherited names": ("const int K = 1; struct C : B { int f() { return $; } };", "K", "1", "member"),
    "templates": ("template <class T> T f(T a) { return $; }", "a + 0", "a", "template"),
    "a chosen variable": ("struct P { int x; };\nint f(P a, P b, bool c) { $ return a.x; }", "(c ? a : b).x = 1;", "", "?"),
    "a reference to max": ("int f(int a) { $ a = 9; return r; }", "const int &r = std::max(a, 0);", "const int r = std::max(a, 0);", "reference"),
    "taken by reference": ("int f(int a) { $ }", "change(a); return a;", "int b = a; change(a); return b;", ""),
    "defaults": ("int f(int a = $) { return a; }", "1", "2", "signature"),
}  # fmt: skip


def cases(c, cpp):
    tables = {"c": c, "cpp": cpp}
    return [
        pytest.param(x, *row, id=f"{x}: {name}") for x in tables for name, row in tables[x].items()
    ]


def compared(suffix, code, old, new, seconds=60):
    return verdict(suffix, code.replace("$", old), code.replace("$", new), seconds=seconds)


@pytest.mark.parametrize(("suffix", "code", "old", "trap", "twin"), cases(C_TRAPS, CPP_TRAPS))
def test_a_trap_differs_and_its_twin_is_proved(suffix, code, old, trap, twin):
    found, proof = (compared(suffix, code, old, new) for new in (trap, twin))

    assert (found.verdict, proof.verdict) == ("differs", "proved"), (found, proof)


@pytest.mark.parametrize(("suffix", "code", "old", "new", "named"), cases(C_REFUSALS, CPP_REFUSALS))
def test_what_we_cannot_see_is_unknown(suffix, code, old, new, named):
    found = compared(suffix, code, old, new)

    assert found.verdict == "unknown", found
    assert named in found.reason


def test_a_changed_macro_changes_the_function_that_uses_it():
    assert compared("c", "#define N $\nint f(void) { return N; }", "1", "2").verdict == "differs"


def test_a_macro_that_changed_under_a_callee_left_outside_stops_a_proof():
    code = "#define N $\nvoid g(void) { volatile int v = N; }\nint f(void) { g(); return N * 0; }"

    assert compared("c", code, "1", "2").verdict == "unknown"


def test_the_platform_and_unseen_names_are_stated():
    [(program, _)] = readings("c", '#include "a.h"\nint f(int a) { return put(a); }')

    assert all(x in " ".join(program.assumptions) for x in ("64-bit long", "`put`", "headers"))


def test_a_header_and_a_callee_in_another_file_are_read():
    def version(body):
        text = f'#include "a.h"\nint f(int a) {{\nreturn {body};\n}}'
        texts = {
            "code.c": text,
            "a.h": "#define N 2\nint g(int);",
            "g.c": "int g(int a) { return ~a; }",
        }
        callees = {Site("code.c", 3, "g"): Site("g.c", 1, "g")}
        return functions_in(Sources(texts, callees), "code.c", language_of("code.c"))[0].subject

    assert compare(version("g(a) & N"), version("~a & 2")).verdict == "proved"
