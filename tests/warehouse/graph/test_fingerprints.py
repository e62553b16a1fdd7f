import pytest

from warehouse.graph.fingerprints import changed_symbols
from warehouse.graph.languages import language_of


def changes(path, old, new):
    return dict(changed_symbols(language_of(path), old, new))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (
            "a.py",
            "def f(a):\n    return g(a, 'x')\n",
            'def f(a):  # Why.\n  return g(\n a,\n "x",\n)\n',
        ),
        ("a.py", "def f(a):\n    return g(a)\n", "def f(\n    a,\n):\n    return (\n g(a,))\n"),
        ("a.py", "def f():\n    return 1\n", '\n\ndef f():\n    """Says one."""\n    return 1\n'),
        ("a.ts", "function f(a) { return 'x' }", '/** F. */\nfunction f(a) {\n  return "x";\n}\n'),
        (
            "a.go",
            "package a\nfunc F() int { return 1 }\n",
            "package a\n\n// F.\nfunc F() int {\n\treturn 1\n}\n",
        ),
        (
            "A.java",
            "class A { int f() { return 1; } }",
            "class A {\n  // F.\n  int f() {\n return 1;\n }\n}",
        ),
    ],
)
def test_comments_and_formatting_change_nothing(path, old, new):
    assert changes(path, old, new) == {}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if a:\n  b()\n  c()", "if a:\n  b()\n c()"),
        ("return (a + b) * c", "return a + b * c"),
        ("return (a,)", "return (a)"),
        ("return 'a b'", "return 'a  b'"),
        ("return 'a\\n b'", "return 'a\\n c'"),
        ("return 'a'", "return b'a'"),
        ("return f'{a} x'", "return f'{a}  x'"),
        ("return a[1:]", "return a[:1]"),
        ("return a[1]", "return a[1,]"),
    ],
)
def test_a_change_of_meaning_is_seen(old, new):
    assert changes("a.py", f"def f():\n {old}\n", f"def f():\n {new}\n") == {"f": "changed"}


def test_a_hole_in_an_array_is_no_trailing_comma():
    old, new = "function f() { return [a,] }", "function f() { return [a,,] }"
    assert changes("a.js", old, new) == {"f": "changed"}


def test_a_change_belongs_to_the_innermost_symbol():
    old = "import a\nclass C:\n def f(s): return 1\n def g(s): return 2\n"
    new = "import a\nclass C:\n @cached\n def f(s): return 1\n def h(s): return 2\nX = 1\n"
    assert changes("a.py", old, new) == {
        "C.f": "changed",
        "C.g": "removed",
        "C.h": "added",
        "X": "added",
    }
    assert changes("a.py", old, old.replace("import a", "import b")) == {"": "changed"}
