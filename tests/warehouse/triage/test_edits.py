import pytest

from warehouse.selection.leads import FileChange
from warehouse.triage.edits import edits_between
from warehouse.triage.moves import Spot, has_changed, line_after, successor
from warehouse.triage.outlines import Outline

PYTHON = "def f(a, b):\n    n = (a + b) * 2\n    return g(n, 'no such item')\n"
BODIES = {
    "a.py": PYTHON,
    "a.ts": "function f(a, b) {\n  const n = (a + b) * 2;\n  return g(n);\n}\n",
    "a.go": "package a\nfunc f(a, b int) int {\n\tn := (a + b) * 2\n\treturn g(n)\n}\n",
    "A.java": "class A {\n int f(int a, int b) {\n  int n = (a + b) * 2;\n  return g(n);\n }\n}\n",
}


def risk(path, new):
    key = "A.f" if path.endswith("java") else "f"
    before, after = (Outline(path, text).statements(key) for text in (BODIES[path], new))
    return max((each.risk for each in edits_between(before, after)), default=0)


@pytest.mark.parametrize("path", BODIES)
def test_only_what_can_change_behaviour_is_an_edit(path):
    text, comment = BODIES[path], "#" if path == "a.py" else "//"
    renamed = text.replace("n =", "sum =").replace("n :=", "sum :=").replace("(n", "(sum")
    assert risk(path, renamed) == 0
    assert risk(path, text.replace("(a + b)", f"( {comment} Both.\n a+b)")) == 0
    assert risk(path, text.replace("(a + b)", "a + b")) == 1
    assert risk(path, text.replace("g(n", "g(a")) == 1


def test_edits_are_weighed_by_their_sort():
    rewrites = [
        ("(a, b)", "(a: int, b: int) -> str"),
        ("    return", "    log.info(n)\n    return"),
        ("no such item", "unknown item"),
        ("return g(n, 'no such item')", "m = g(n, 'no such item')\n    return m"),
        ("    return", "    check(n)\n    return"),
        ("(a, b)", "(b, a)"),
    ]
    risks = [risk("a.py", PYTHON.replace(*each)) for each in rewrites]
    assert risks[0] == 0
    assert risks == sorted(set(risks))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.py": f"import x\n\n{PYTHON}"}, ("a.py", "f", 5, False)),
        ({"a.py": PYTHON.replace("def f", "def h")}, ("a.py", "h", 3, False)),
        ({"a.py": None, "b.py": PYTHON}, ("b.py", "f", 3, False)),
        ({"a.py": "", "b.py": "\n" + PYTHON.replace("g(n", "g(n, a")}, ("b.py", "f", 4, True)),
        ({"a.py": "def other(x):\n    return [x]\n"}, None),
    ],
)
def test_a_function_is_followed_through_moves_and_renames(files, expected):
    old = Spot(Outline("a.py", PYTHON), "f")
    new = successor(old, [FileChange(path, BODIES.get(path), text) for path, text in files.items()])
    found = new and (new.file.path, new.key, line_after(old, new, 3), has_changed(old, new))
    assert found == expected
