import ast
import random
import warnings

import pytest

from tests.support.samples import SEED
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


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "x = 'it\\'s' 'a', u'b', 0XFF", 'x = ("it\'sa", "b", 0xff)'),
        ("a.py", "class A():\n for (a, b) in c: d", "class A:\n for a, b in c:\n  d"),
        ("a.py", "def f():\n a; b", "def f():\n a\n b"),
        ("a.py", "with a as b, c: d", "with (\n a as b,\n c,\n): d"),
        ("a.py", "x = 'a{' f'{b}' f' c'", 'x = f"a{{{b} c"'),
        ("a.py", "f(a for a in b)", "f((a for a in b))"),
        ("a.py", "from a import b, c", "from a import (\n b,\n c,\n)"),
        ("a.js", "function f() { g(x => 1); return }", "function f() { g((x) => 1)\n return; }"),
        ("a.ts", "class A { x = 1\n y = 2 }", "class A { x = 1; y = 2; }"),
        ("a.ts", "interface A { x: X, y: Y }", "interface A { x: X; y: Y; }"),
        ("a.jsx", "const a = <b>one two</b>", "const a = (<b>\n one\n two\n</b>)"),
    ],
)
def test_what_formatters_rewrite_changes_nothing(path, old, new):
    assert changes(path, old, new) == {}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "f'{a:>10}'", "f'{a:<10}'"),
        ("a.py", "g(f'{a}' '{b}')", "g(f'{a}{b}')"),
        ("a.py", "g(f'{a!r}')", "g(f'{a}')"),
        ("a.py", "a, = b", "a = b"),
        ("a.py", "(a,) = b", "(a) = b"),
        ("a.py", "((a, b), c)", "(a, (b, c))"),
        ("a.py", "((a, b),)", "(a, b)"),
        ("a.py", "g(r'\\n')", "g('\\n')"),
        ("a.py", "g('a')", "g(a)"),
        ("a.py", "{**a}", "{*a}"),
        ("a.c", "f('a');", 'f("a");'),
        ("a.rb", "'a\\n'", '"a\\n"'),
    ],
)
def test_a_small_difference_in_spelling_is_seen(path, old, new):
    around = {"a.py": "def f():\n g = 1; {}\n", "a.c": "void g() {{ {} }}\n", "a.rb": "puts {}\n"}
    assert changes(path, around[path].format(old), around[path].format(new))


BUSY = """\
async def f(a, b=(1,), *c, d: int = -2, **e):
    for (x, y), z in g((n, m) for n in a[1:, 2] if not n):
        if x and (y or z):
            h, = yield (x + y) * z, {*c}, {**e}
        del a[0], (b)
    with i as (j, k), l:
        assert j, f"{k!r:>{d}} {{ \\n" "it's" + r"\\d"
    return await (lambda *p: (p,))(b"1")
"""


def test_whatever_changes_pythons_own_tree_changes_the_fingerprint():
    chance, tree, tried = (
        random.Random(SEED),
        ast.parse(BUSY),
        0,
    )
    while tried < 150:
        at = chance.randrange(len(BUSY))
        inserted = chance.choice(["", ",", " ", "    ", "*", "r", "f", "()", "-"])
        text = BUSY[:at] + inserted + BUSY[at + chance.choice([0, 1, 4]) :]
        try:
            with warnings.catch_warnings(action="ignore"):
                differs = ast.dump(ast.parse(text)) != ast.dump(tree)
        except SyntaxError:
            continue
        tried += differs
        assert not differs or changes("a.py", BUSY, text), text
