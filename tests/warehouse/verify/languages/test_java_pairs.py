import time

import pytest

from tests.support.verifying import readings, verdict
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.solver.proving import prove
from warehouse.verify.trials.searching import find_difference

_FILE = """
import java.util.*;
import static java.util.Objects.hash;

final class Box { int n; }
class Base { int n; int size() { return 1; } }
class Sub extends Base { int n; int size() { return 2; } }
class Far {
    static int made = Log.count();
    private static int pick(int a) { return 1; }
    static int pick(long a) { return 2; }
    static int twice(int a) { return a + a; }
}
class Code {
    static final int LIMIT = 10;
    static int count;
    int n;
    static int bump() { return ++count; }
    static int add(int a, int b) { return a + b; }
    static int kind(int a) { return 1; }
    static int kind(long a) { return 2; }
    static int kind(double a) { return 3; }
    static synchronized int locked(int a) { return a; }
    class Part { }
    Object part() { return new Part(); }
    int own() { return n; }
    int hook() { return 1; }
    static Code hooked = new Code() { int hook() { return 2; } };
    %s { %s }
}
"""

# A signature, a body, a body that only looks the same, and one that is.
TRAPS = {
    "overflow": (
        "boolean f(int a)",
        "return a + 1 > a;",
        "return true;",
        "return a != Integer.MAX_VALUE;",
    ),
    "widening too late": (
        "long f(int a, int b)",
        "return a + b;",
        "return (long) a + b;",
        "return (int) ((long) a + b);",
    ),
    "negative division": (
        "int f(int a)",
        "return a / 2;",
        "return a >> 1;",
        "return (a < 0 ? a + 1 : a) >> 1;",
    ),
    "negative modulo": (
        "boolean f(int a)",
        "return a % 2 != 0;",
        "return a % 2 == 1;",
        "return (a & 1) == 1;",
    ),
    "floorMod": (
        "int f(int a)",
        "return Math.floorMod(a, 4);",
        "return a % 4;",
        "return a & 3;",
    ),
    "the least by minus one": (
        "long f(int a)",
        "return a / -1;",
        "return -(long) a;",
        "return -a;",
    ),
    "abs of the least": (
        "boolean f(int a)",
        "return Math.abs(a) >= 0;",
        "return true;",
        "return a != Integer.MIN_VALUE;",
    ),
    "wide shifts": (
        "long f(int a)",
        "return 1 << a;",
        "return 1L << a;",
        "return 1 << (a & 31);",
    ),
    "unsigned shift of a byte": (
        "int f(byte a)",
        "return a >>> 4;",
        "return (a & 0xFF) >> 4;",
        "return (a >> 4) & 0x0FFFFFFF;",
    ),
    "narrowing by compound assignment": (
        "int f(byte a, int b)",
        "a += b; return a;",
        "return a + b;",
        "return (byte) (a + b);",
    ),
    "compound assignment of a double": (
        "int f(int a)",
        "a *= 1.5; return a;",
        "a *= (int) 1.5; return a;",
        "return (int) (a * 1.5);",
    ),
    "char arithmetic": (
        "int f(char c)",
        "c--; return c;",
        "return c - 1;",
        "return (c - 1) & 0xFFFF;",
    ),
    "NaN": ("boolean f(double a, double b)", "return a < b;", "return !(a >= b);", "return b > a;"),
    "negative zero": ("double f(double a)", "return -a;", "return 0 - a;", "return -(+a);"),
    "max of doubles": (
        "double f(double a, double b)",
        "return Math.max(a, b);",
        "return a > b ? a : b;",
        "double most = a; most = Math.max(most, b); return most;",
    ),
    "promotion in a conditional": (
        "long f(boolean p, int a)",
        "return p ? a : 1L;",
        "return (long) (p ? a : 1f);",
        "if (p) return a; return 1;",
    ),
    "short circuits": (
        "boolean f(Box b)",
        "return b != null && b.n > 0;",
        "return b != null & b.n > 0;",
        "return !(b == null || b.n <= 0);",
    ),
    "order of operands": (
        "int f()",
        "return count + bump();",
        "return bump() + count;",
        "int before = count; return bump() + before;",
    ),
    "order in a compound assignment": (
        "void f()",
        "count += bump();",
        "int more = bump(); count += more;",
        "count = count + bump();",
    ),
    "an index is checked after the value": (
        "void f(int[] xs)",
        "xs[0] = bump();",
        "xs[0] = xs[0]; xs[0] = bump();",
        "int value = bump(); xs[0] = value;",
    ),
    "aliased objects": (
        "int f(Box a, Box b)",
        "a.n = 1; b.n = 2; return a.n;",
        "a.n = 1; b.n = 2; return 1;",
        "a.n = 1; b.n = 2; return a == b ? 2 : 1;",
    ),
    "aliased arrays": (
        "int f(int[] a, int[] b)",
        "a[0] = 1; b[0] = 2; return a[0];",
        "a[0] = 1; b[0] = 2; return 1;",
        "a[0] = 1; b[0] = 2; return a == b ? 2 : 1;",
    ),
    "a shadowed field": ("void f(int n)", "this.n = n;", "n = n;", "Code it = this; it.n = n;"),
    "overloads": (
        "int f(char c, float x)",
        "return kind(c) + kind(x);",
        "return kind(c + 0L) + kind(x);",
        "return 4;",
    ),
    "a null string": (
        "boolean f(String s)",
        'return "a".equals(s);',
        'return s.equals("a");',
        'return s != null && s.equals("a");',
    ),
    "null in a concatenation": (
        "String f(String s)",
        'return "<" + s;',
        'return s == null ? "<" : "<" + s;',
        'return "<" + (s == null ? "null" : s);',
    ),
    "sums in a concatenation": (
        "String f(int a, char c)",
        'return a + c + "!";',
        'return "" + a + c + "!";',
        'int sum = c + a; return sum + "!";',
    ),
    "a null receiver": (
        "int f(List<String> xs)",
        "if (xs == null) return 0; return xs.size();",
        "return xs.size();",
        "if (xs != null) { int size = xs.size(); return size; } return 0;",
    ),
    "fall-through": (
        "int f(int a)",
        "int r = 0; switch (a) { case 1: r++; default: r += 2; break; case 2: r = 7; } return r;",
        "return switch (a) { case 1 -> 1; case 2 -> 7; default -> 2; };",
        "return switch (a) { case 1 -> 3; case 2 -> 7; default -> 2; };",
    ),
    "a switch on a null string": (
        "int f(String s)",
        'switch (s) { case "a": return 1; default: return 0; }',
        'return "a".equals(s) ? 1 : 0;',
        'return s.equals("a") ? 1 : 0;',
    ),
    "finally after a return": (
        "int f()",
        "try { return count; } finally { count = 0; }",
        "count = 0; return count;",
        "int before = count; count = 0; return before;",
    ),
    "finally after an exception": (
        "void f()",
        "try { Log.open(); } finally { Log.close(); }",
        "Log.open(); Log.close();",
        "try { Log.open(); } finally { if (LIMIT > 0) Log.close(); }",
    ),
    "a return in finally": (
        "int f(int a)",
        "try { count = 1 / a; } finally { return 1; }",
        "count = 1 / a; return 1;",
        "if (a != 0) count = 1 / a; return 1;",
    ),
    "a catch of a superclass": (
        "int f(int[] xs)",
        "try { return xs[0]; } catch (RuntimeException e) { return -1; }",
        "try { return xs[0]; } catch (IndexOutOfBoundsException e) { return -1; }",
        "return xs == null || xs.length == 0 ? -1 : xs[0];",
    ),
    "an exception that is declared elsewhere": (
        "void f(int a)",
        'if (a < 0) throw new Refusal("no");',
        'if (a <= 0) throw new Refusal("no");',
        'if (a >= 0) return; throw new Refusal("no");',
    ),
    "arguments of a helper that cannot be lowered": (
        "int f(int a)",
        "return locked(a + 1);",
        "return locked(a - 1);",
        "return Code.locked(1 + a);",
    ),
    "a constructor": (
        "Code(int a)",
        "if (a < 0) return; n += a;",
        "n = a;",
        "n = Math.max(a, 0);",
    ),
}

# They differ, by way of something that is not modelled.
UNPROVABLE = {
    "== on boxes": ("boolean f(Integer a, Integer b)", "return a == b;", "return (int) a == b;"),
    "the cache of boxes": (
        "boolean f(int a)",
        "Integer x = a, y = a; return x == y;",
        "Integer x = a, y = x; return x == y;",
    ),
    "== on strings": ("boolean f(String s)", 'return "a" == s;', 'return "a".equals(s);'),
    "== on strings as objects": (
        "boolean f(String s, Object o)",
        'if (s == null) return false; Object t = s + ""; return t == o;',
        "if (s == null) return false; Object t = s; return t == o;",
    ),
    "unboxing null": ("Integer f(Integer a)", "int x = a; return x;", "return a;"),
    "unboxing in a conditional": (
        "Integer f(boolean p, Integer a)",
        "return p ? a : 0;",
        "if (p) return a; return 0;",
    ),
    "unboxing before the next operand": (
        "int f(Integer a)",
        "return a + bump();",
        "int b = bump(); return a + b;",
    ),
    "unboxing before the value is added": (
        "int f(Integer a)",
        "a += bump(); return a;",
        "int b = bump(); a += b; return a;",
    ),
    "unboxing before the next argument": (
        "int f(Integer a)",
        "return add(a, bump());",
        "int b = bump(); return add(a, b);",
    ),
    "toString after the next operand, as javac 9 to 18 have it": (
        "String f(Object o)",
        'return "" + o + bump();',
        'String s = "" + o; return s + bump();',
    ),
    "an outside overload": (
        "void f(List<Integer> xs, Integer a)",
        "Log.drop(xs, a);",
        "Object b = a; Log.drop(xs, b);",
    ),
    "an overload that is private": ("int f(int a)", "return Far.pick(a);", "return 1;"),
    "an override": ("int f(Base b)", "return b.size();", "return b.n * 0 + 1;"),
    "an override in an anonymous class": ("int f()", "return hook();", "return 1;"),
    "the object around an inner one": (
        "Object f(Code other)",
        "other.own(); return other.part();",
        "other.own(); return part();",
    ),
    "a hidden field": ("int f(Sub s)", "return s.n;", "return ((Base) s).n;"),
    "a static method of a null string": (
        "String f(String s)",
        "return s.valueOf(1);",
        "s.length(); return s.valueOf(1);",
    ),
    "case null": (
        "int f(String s)",
        "return switch (s) { case null -> 1; default -> 0; };",
        "return switch (s) { case null -> 2; default -> 0; };",
    ),
}

# They are alike, by way of something that is not modelled.
ALIKE = {
    "a wider static type": (
        "void f(ArrayList<String> xs)",
        "xs.clear();",
        "List<String> ys = xs; ys.clear();",
    ),
    "a wider argument": ("void f(int a)", "Log.wait(a);", "long b = a; Log.wait(b);"),
    "this before a call": ("void f()", "notify();", "this.notify();"),
    "a helper that cannot be lowered": ("int f(int a)", "return locked(a);", "return a;"),
    "a loop for a library call": (
        "void f(int[] xs)",
        "Arrays.fill(xs, 0);",
        "for (int i = 0; i < xs.length; i++) xs[i] = 0;",
    ),
    "a test for NaN": ("boolean f(float a)", "return Float.isNaN(a);", "return a != a;"),
    "a variadic call": ("void f(int a)", "Log.all(a, 1);", "Log.all(new int[] {a, 1});"),
    "a static import": ("int f(int a)", "return hash(a);", "return Objects.hash(a);"),
    "a catch of what is thrown": (
        "int f()",
        "try { throw new Refusal(); } catch (Exception e) { return 1; }",
        "try { throw new Refusal(); } catch (Throwable e) { return 1; }",
    ),
    "a new object is no argument": (
        "Code(Code other)",
        "if (other == null) return; n = 1; count = other.n;",
        "if (other == null) return; count = other.n; n = 1;",
    ),
}

CLEAN_UPS = {
    "a named constant": ("boolean f(int a)", "return a > 9;", "return a >= LIMIT;"),
    "a helper": ("int f(int a, int b)", "return b + a + 1;", "return add(a, add(b, 1));"),
    "a for-each loop": (
        "int f(int[] xs)",
        "int sum = 0; for (int i = 0; i < xs.length; i++) sum = sum + xs[i]; return sum;",
        "int sum = 0; for (int x : xs) sum += x; return sum;",
    ),
    "a guard in a loop": (
        "void f(List<String> xs)",
        "for (String x : xs) { if (x != null) { if (x.length() > 0) Log.note(x); } }",
        "for (String x : xs) { if (x == null || x.isEmpty()) continue; Log.note(x); }",
    ),
    "a needless test for null": (
        "boolean f(Object o)",
        "return o != null && o instanceof List;",
        "return o instanceof List;",
    ),
    "a named condition": (
        "int f(List<String> xs)",
        "if (!xs.isEmpty()) return 1; return 0;",
        "boolean isEmpty; isEmpty = xs.isEmpty(); return isEmpty ? 0 : 1;",
    ),
    "a conditional with an outside result": (
        "String f(int a)",
        'return a > 0 ? Log.name() : "";',
        'return a <= 0 ? "" : Log.name();',
    ),
    "a named argument": (
        "int f(List<String> xs)",
        "return add(1, xs.size());",
        "int size = xs.size(); return size + 1;",
    ),
    "this before a call": ("void f()", "notify();", "this.notify();"),
}

ASSUMPTIONS = {
    "no subclass overrides `own`": ("int f()", "return own();", "return n;"),
    "`Far` is already initialised": ("int f(int a)", "return Far.twice(a);", "return 2 * a;"),
    "`Math` is java.lang's": ("int f(int a)", "return Math.abs(a);", "return a < 0 ? -a : a;"),
    "outside code does not tell equal strings apart by identity": (
        "String f(String s)",
        'return s.equals("a") ? "a" : s;',
        "s.length(); return s;",
    ),
    "all NaNs have the same bits": (
        "long f(double a)",
        "return Double.doubleToRawLongBits(a);",
        "return Double.doubleToRawLongBits(+a);",
    ),
    "the message of an exception that the JVM throws does not matter": (
        "int f(int a)",
        "return 1 / a;",
        "if (a == 0) throw new ArithmeticException(); return 1 / a;",
    ),
}


def files(signature, *bodies):
    return [_FILE % (signature, body) for body in bodies]


def name_in(signature):
    return "Code" if signature.startswith("Code(") else "f"


def verdict_on(signature, old, new):
    return verdict("java", *files(signature, old, new), name_in(signature))


def programs(signature, old, new):
    return readings("java", *files(signature, old, new), name_in(signature))[0]


@pytest.mark.parametrize("trap", TRAPS)
def test_a_look_alike_differs_and_its_twin_is_proved(trap):
    signature, old, wrong, twin = TRAPS[trap]
    assert verdict_on(signature, old, wrong).verdict == "differs"
    assert prove(*programs(signature, old, wrong), time.monotonic() + 0.2).verdict != "proved"
    found = prove(*programs(signature, old, twin), time.monotonic() + 60)
    assert found.verdict == "proved", found


@pytest.mark.parametrize("pair", UNPROVABLE)
def test_what_is_not_modelled_is_not_proved(pair):
    try:
        lowered = programs(*UNPROVABLE[pair])
    except UnsupportedError:
        return
    assert prove(*lowered, time.monotonic() + 2).verdict not in ("proved", "bounded")


@pytest.mark.parametrize("pair", ALIKE)
def test_no_difference_is_made_up(pair):
    assert verdict_on(*ALIKE[pair]).verdict != "differs"


@pytest.mark.parametrize("pair", CLEAN_UPS)
def test_a_clean_up_is_proved(pair):
    found = verdict_on(*CLEAN_UPS[pair])
    assert found.verdict == "proved", found


def test_a_construct_that_is_not_modelled_is_named_with_its_line():
    old, new = (f"class C {{\nvoid f(int a) {{\nassert a > {n};\n}} }}" for n in (0, 1))
    assert verdict("java", old, new).reason == "not modelled: the assert statement on line 3"


@pytest.mark.parametrize("assumption", ASSUMPTIONS)
def test_an_assumption_is_printed(assumption):
    found = verdict_on(*ASSUMPTIONS[assumption])
    assert found.verdict == "proved"
    assert assumption in found.assumptions


@pytest.mark.parametrize(
    ("pair", "given", "old", "new"),
    [
        (
            (
                "int f(List<String> xs)",
                "if (xs == null) return 0; xs.clear(); return 0;",
                "xs.clear(); return 0;",
            ),
            {"xs": "null"},
            "returns 0",
            "raises NullPointerException",
        ),
        (
            (
                "int f(List<String> xs)",
                "return xs.isEmpty() ? 1 : 0;",
                "return xs.isEmpty() ? 2 : 0;",
            ),
            {"xs": "some object", ".isEmpty()": "true"},
            "returns 1",
            "returns 2",
        ),
        (
            ("int f(Sub s)", "return s.n == 3 ? 1 : 0;", "return s.n * 0;"),
            {"s": "some Sub", "s.n": "3"},
            "returns 1",
            "returns 0",
        ),
        (
            ("void f()", "try { Log.open(); } catch (IOException e) { }", "Log.open();"),
            {"Log.open()": "raises IOException"},
            "returns",
            "raises what `Log.open` raised",
        ),
    ],
)
def test_a_difference_is_shown_in_the_words_of_the_source(pair, given, old, new):
    found = find_difference(*programs(*pair), time.monotonic() + 60)
    assert ({x: y for x, y in found.input.items() if x != "this"}, found.old, found.new) == (
        given,
        old,
        new,
    )
