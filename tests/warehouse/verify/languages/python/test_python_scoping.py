"""Rewrites that look harmless, and are not because of what a name or an object refers to."""

import pytest

from tests.support.verifying import verdict

HELPER = "def g(a):\n    return a + 1\n"
UNSOUND = {
    "shadowed built-in": ("from m import abs\ndef f(a: int):\n    return @", "abs(a) >= 0", "True"),
    "rebound helper": (HELPER + "g = wrap(g)\ndef f(a: int):\n    return @", "g(a)", "a + 1"),
    "decorated helper": ("@wrap\n" + HELPER + "def f(a: int):\n    return @", "g(a)", "a + 1"),
    "assigned constant": (
        "N = 1\ndef g():\n    global N\n    N = 2\ndef f():\n    return @", "N", "1"),
    "property": (
        "class C:\n    @property\n    def n(self):\n        return tick()\n"
        "    def f(self):\n        return @", "self.n - self.n", "0 * self.n"),
    "default value": ("def f(a=@):\n    return a", "1", "2"),
    "late binding": ("def f(a):\n    g = lambda: a\n    a = @\n    return g", "1", "2"),
    "a key that is kept": (
        "def f(a):\n    d = dict(key=lambda: a)\n    a = @\n    return d", "1", "2"),
    "closures from a generator": (
        "def f(a, xs):\n    t = tuple(lambda: a for _ in xs)\n    a = @\n    return t", "1", "2"),
    "undefined name": ("def f():\n    a = @\n    return 1", "gone", "0"),
    "probing for a name": (
        "if OLD:\n    text = str\ndef f():\n    try:\n        text\n    except NameError:\n"
        "        return @", "1", "2"),
    "StopIteration in a generator": (
        "def g():\n    raise StopIteration\ndef f():\n    return @",
        "list(g() for _ in range(1))", "[g() for _ in range(1)]"),
    "shared default": ("def g(a=[]):\n    return a\ndef f():\n    return @", "g()", "[]"),
    "escaped list": ("def f():\n    a = [1]\n    g(a)\n    return @", "a[0]", "1"),
    "list in a tuple": ("def f():\n    a = [1]\n    g((a, 2))\n    return @", "len(a)", "1"),
    "nested list": (
        "def f():\n    a = [1]\n    b = [a, None]\n    b[0].append(2)\n    return @",
        "len(a)", "1"),
    "shared rows": (
        "def f():\n    a = @\n    a[0][0] = 1\n    return a", "[[0]] * 2", "[[0], [0]]"),
    "branch for another type": (
        "def f(a):\n    if isinstance(a, str):\n        return @\n    return a + 1", "1", "2"),
    "swallowed error": (
        "def f(m):\n    a = 1\n    with m:\n        g()\n        a = 2\n    return @", "a", "2"),
    "exception in hand": (
        "def f():\n    try:\n        return g()\n    except KeyError:\n        pass\n@",
        "        log.exception('x')", "    log.exception('x')"),
}  # fmt: skip


@pytest.mark.parametrize("name", UNSOUND)
def test_it_is_not_proved(name):
    template, *parts = UNSOUND[name]
    before, _, after = template.rpartition("@")
    found = verdict("py", *(f"{before}{each}{after}\n" for each in parts), seconds=2)
    assert found.verdict in ("differs", "unknown"), found


@pytest.mark.parametrize(("operator", "expected"), [("<", "proved"), (">", "differs")])
def test_an_extracted_helper_is_inlined(operator, expected):
    old = "def f(a):\n    if a < 0:\n        a = 0\n    return a * 2\n"
    helper = f"def g(n, least=0):\n    return least if n {operator} least else n\n"
    assert verdict("py", old, helper + "def f(a):\n    return g(a) * 2\n").verdict == expected


def test_a_value_that_is_its_own_element_gets_a_verdict():
    template = (
        "def f(a, b):\n    a = a[0]\n    b = b[0]\n    if @:\n        return 1\n    return 2\n"
    )
    old, new = template.replace("@", "a == b"), template.replace("@", "bool(a == b)")
    assert verdict("py", old, new).verdict == "proved"
