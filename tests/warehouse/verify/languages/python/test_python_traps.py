"""Each case is a function, a rewrite that must be proved, and its twin that must not be."""

import pytest

from tests.support.verifying import verdict


def function(parameters, body, around=""):
    lines = body.replace("; ", "\n").split("\n")
    return f"{around}\ndef f({parameters}):\n" + "".join(f"    {line}\n" for line in lines)


TRAPS = {
    "unbounded ints": ("a: int", "return a + 1 > a", "return True", "return a < 2**64"),
    "floor division": ("a: int", "return a // 2", "return a >> 1", "return int(a / 2)"),
    "modulo": ("a: int", "return a % 2 == 1", "return a % 2 != 0", "return a % -2 == 1"),
    "division by zero": ("a: int", "return 0 // a", "return 0 % a", "return 0"),
    "true division": ("a: int", "return a / 1", "b = a; return b / 1", "return a"),
    "bool is another result": ("a: bool", "return a + 0", "return 1 if a else 0", "return a"),
    "& before ^": (
        "a: int, b: int", "return a & 6 ^ b", "c = a & 6; return c ^ b", "return a & (6 ^ b)"),
    "power": ("a: int", "return a ** 2", "return a * a", "return a ** 2.0"),
    "NaN": ("x: float, y: float", "return x < y", "return y > x", "return not x >= y"),
    "-0": ("x: float", "return -x", "y = x; return -y", "return 0 - x"),
    "exact comparison": ("a: int, x: float", "return a < x", "return x > a", "return float(a) < x"),
    "min keeps the first": (
        "x: float, y: float", "return min(x, y)", "return y if y < x else x", "return min(y, x)"),
    "truthiness": (
        "a: int | None", "return a or 5", "return a if a else 5", "return 5 if a is None else a"),
    "and gives an operand": (
        "a: int, b: int", "return a and b", "return b if a else a", "return bool(a and b)"),
    "short circuit": (
        "a: int, b: int",
        "return b != 0 and a // b > 1",
        "if b == 0:;   return False; return a // b > 1",
        "return a // b > 1 and b != 0",
    ),
    "chain": (
        "a: int, b: int", "return 0 < a < b", "return 0 < a and a < b", "return (0 < a) < b"),
    "order of calls": (
        "", "return h(g(1), g(2))", "a = g(1); return h(a, g(2))", "b = g(2); return h(g(1), b)"),
    "None guard": (
        "s: str | None",
        "if s is None:;   return 0; return len(s)",
        "return len(s) if s else 0",
        "return len(s)",
    ),
    "f-string": (
        "s: str, a: int",
        "return '%s: %d' % (s, a)",
        "return f'{s}: ' + '{}'.format(a)",
        "return f'{s!r}: {a}'",
    ),
    "prefix": ("s: str", "return s.startswith('a')", "return s[:1] == 'a'", "return s[0] == 'a'"),
    "negative index": (
        "xs: list[int]", "return xs[-1]", "return xs[len(xs) - 1]", "return xs[len(xs) - 2]"),
    "aliasing": (
        "xs: list[int], ys: list[int]",
        "xs[0] = 1; ys[0] = 2; return xs[0]",
        "xs[0] = 1; ys[0] = 2; return 2 if xs is ys else 1",
        "xs[0] = 1; ys[0] = 2; return 1",
    ),
    "+= in place": (
        "xs: list[int]", "xs += [1]", "xs.append(1)", "xs = xs + [1]"),
    "mutation while iterating": (
        "xs: list[int]",
        "n = 0; for x in xs:;   n += x;   xs.pop(); return n",
        "n = i = 0; while i < len(xs):;   n += xs[i];   i += 1;   xs.pop(); return n",
        "n = 0; for x in xs[:]:;   n += x;   xs.pop(); return n",
    ),
    "swap": (
        "a: int, b: int", "a, b = b, a; return a, b", "return b, a", "a = b; b = a; return a, b"),
    "unbound local": (
        "a: int",
        "if a:;   b = 1; return b",
        "if not a:;   raise UnboundLocalError; return 1",
        "return 1",
    ),
    "for-else": (
        "xs: list[int]",
        "for x in xs:;   if x < 0:;     break; else:;   return 0; return 1",
        "for x in xs:;   if x < 0:;     return 1; return 0",
        "for x in xs:;   if x < 0:;     break;   else:;     return 0; return 1",
    ),
    "walrus": (
        "a: int", "return a + (a := 2) + a", "return a + 4", "a = 2; return a + a + a"),
    "try-else": (
        "a: int, b: int",
        "try:;   c = 1 // a; except ArithmeticError:;   return 0; else:;   return c // b",
        "if a == 0:;   return 0; return 1 // a // b",
        "try:;   return 1 // a // b; except ArithmeticError:;   return 0",
    ),
    "finally": (
        "a: int, p",
        "try:;   return 1 // a; finally:;   a = 7;   p.n = a",
        "try:;   b = 1 // a; finally:;   p.n = 7; return b",
        "b = 1 // a; p.n = 7; return b",
    ),
    "global": (
        "a: int",
        "global n; n = a; g(); return n",
        "global n; n = a + 0; g(); b = n; return b",
        "n = a; g(); return n",
    ),
    "comprehension scope": (
        "x: int, xs: list[int]",
        "n = sum(x for x in xs); return x",
        "n = sum(y + 0 for y in xs); return x",
        "for x in xs:;   pass; return x",
    ),
}  # fmt: skip

CLEAN_UPS = {
    "early return": (
        "user, log",
        "if user is not None:;   if user.ok():;     log.send(user);     return 1; return 0",
        "if user is None or not user.ok():;   return 0; log.send(user); return 1",
        "if user is None:;   return 0; log.send(user); return 1 if user.ok() else 0",
    ),
    "if: return True": (
        "a, b", "if a > b:;   return True; return False", "return a > b", "return a >= b"),
    "extracted test": (
        "a, b",
        "if a.ok() and b.ok():;   go()",
        "both = a.ok() and b.ok(); if both:;   go()",
        "second = b.ok(); if a.ok() and second:;   go()",
    ),
    "sum": (
        "xs",
        "n = 0; for x in xs:;   if x > 0:;     n += x * x; return n",
        "return sum(x * x for x in xs if x > 0)",
        "return sum(x * x for x in xs if x > 1)",
    ),
    "comprehension": (
        "xs",
        "out = []; for x in xs:;   if x % 2:;     out.append(x + 1); return out",
        "return [x + 1 for x in xs if x % 2]",
        "return [x + 1 for x in xs if x % 2 == 0]",
    ),
    "comprehension of calls": (
        "xs",
        "out = []; for x in xs:;   out.append(g(x)); return out",
        "return [g(x) for x in xs]",
        "return [g(x) for x in reversed(xs)]",
    ),
    "any": (
        "xs, limit",
        "for x in xs:;   if x > limit:;     return True; return False",
        "return any(x > limit for x in xs)",
        "return all(x > limit for x in xs)",
    ),
    "enumerate": (
        "xs, y",
        "for i in range(len(xs)):;   if xs[i] == y:;     return i; return -1",
        "for i, x in enumerate(xs):;   if x == y:;     return i; return -1",
        "for i, x in enumerate(xs, 1):;   if x == y:;     return i; return -1",
    ),
    "fields": (
        "p",
        "p.total = p.total + p.step; return p.total",
        "total = p.total + p.step; p.total = total; return total",
        "return p.total + p.step",
    ),
    "match": (
        "a",
        "if a == 1 or a == 2:;   return 'low'; return 'high'",
        "match a:;   case 1 | 2:;     return 'low';   case _:;     return 'high'",
        "return 'low' if a in (1, 3) else 'high'",
    ),
    "generator": (
        "xs",
        "for x in xs:;   if x:;     yield x",
        "for x in xs:;   if not x:;     continue;   yield x",
        "for x in xs:;   if not x:;     break;   yield x",
    ),
}  # fmt: skip
CASES = TRAPS | CLEAN_UPS


@pytest.mark.parametrize("name", CASES)
def test_a_faithful_rewrite_is_proved(name):
    parameters, old, new, _ = CASES[name]
    found = verdict("py", function(parameters, old), function(parameters, new))
    assert found.verdict == "proved", found


@pytest.mark.parametrize("name", CASES)
def test_its_wrong_twin_differs(name):
    parameters, old, _, twin = CASES[name]
    found = verdict("py", function(parameters, old), function(parameters, twin))
    assert found.verdict == "differs", found
