import pytest
from msgspec.structs import replace

from tests.support.trees import store_files
from warehouse.findings.duplicates import bodies_of, duplicates_among
from warehouse.findings.duplicates.prints import prints_in
from warehouse.findings.parsed import ParsedFile
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import Snapshot
from warehouse.workspace import Workspace

# AA is a parameter and BB a local. MM is a member, FF a callee and GG a global.
_BRACES = "\nif (AA.MM > 1) { BB = FF(BB, GG) + 2; }\n" * 3 + "return BB * 3 - 4;\n"
TEMPLATES = {
    "py": "def f(AA):\n    BB = 0\n" + "    if AA.MM > 1: BB = FF(BB, GG, MM=[2])\n" * 3,
    "js": "function f(AA) { let BB = 0;" + _BRACES + "}",
    "ts": "const f = (AA: T) => { let BB = 0;" + _BRACES + "}",
    "go": "package p\nfunc f(AA T) int { BB := 0;" + _BRACES + "}",
    "java": "class A { int f(T AA) { int BB = 0;" + _BRACES + "} }",
    "cs": "class A { int f(T AA) { int BB = 0;" + _BRACES + "} }",
    "c": "int f(T AA) { int BB = 0;" + _BRACES + "}",
    "cpp": "int f(T &AA) { int BB = 0;" + _BRACES + "}",
    "rs": "fn f(AA: T) -> i32 { let mut BB = 0;" + _BRACES + "}",
    "kt": "fun f(AA: T): Int { var BB = 0" + _BRACES + "}",
    "php": "<?php function f($AA) { $BB = 0;"
    + _BRACES.replace("AA.", "$AA->").replace("BB", "$BB")
    + "}",
    "rb": "def f(AA)\nBB = 0\n" + "if AA.MM > 1 then BB = FF(BB, GG) + 2 end\n" * 3 + "end",
}


def duplicates(graph, repos):
    return duplicates_among(graph, {repo: bodies_of(graph, repo) for repo in repos})


def written(suffix, **names):
    text = TEMPLATES[suffix]
    for mark, name in ({"AA": "a", "BB": "b", "MM": "a", "FF": "g", "GG": "h"} | names).items():
        text = text.replace(mark, name)
    return text


def print_of(suffix, text):
    file = ParsedFile(f"a.{suffix}", text, is_partial=False)
    assert not file.root.has_error
    return min(prints_in(file))


@pytest.mark.parametrize("suffix", TEMPLATES)
def test_only_local_names_may_differ(suffix):
    original = print_of(suffix, written(suffix))
    renamed = print_of(suffix, written(suffix, AA="x", BB="y"))

    assert renamed.renamed == original.renamed
    assert renamed.exact != original.exact
    for other in ({"AA": "x", "MM": "x"}, {"FF": "x"}, {"GG": "x"}, {"GG": "b"}):
        assert print_of(suffix, written(suffix, **other)).renamed != original.renamed, other


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "    BB = 0", "    global BB\n    BB = 0"),
        ("js", "return", "g({ BB }); return"),
        ("js", "let BB = 0;", "{ let BB = 0; }"),
        ("go", "BB := 0", "BB := BB.Parse()"),
    ],
)
def test_a_name_that_is_more_than_a_local_may_not_differ(suffix, old, new, monkeypatch):
    monkeypatch.setitem(TEMPLATES, suffix, TEMPLATES[suffix].replace(old, new))

    first, second = (print_of(suffix, written(suffix, BB=name)) for name in "xy")
    assert first.renamed != second.renamed


NESTED = "def outer():\n" + "".join(f"    {x}\n" for x in written("py", FF="n").splitlines())
TRIVIAL = "def f(self, a):\n" + "".join(f"    self.x{n} = a\n" for n in range(12))
OVERLOAD = written("java").removeprefix("class A {").removesuffix("}")


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("duplicates"))
    files = dict.fromkeys(("a.py", "vendor/a.py", "tests/test_a.py"), written("py"))
    files["b.py"] = written("py").replace("def f(a):", 'def k(a):\n    "Prose."  # More.')
    files |= {"n1.py": NESTED, "n2.py": NESTED, "t1.py": TRIVIAL, "t2.py": TRIVIAL}
    files |= dict.fromkeys(("p/a_linux.go", "p/a_darwin.go"), written("go"))
    files["A.java"] = f"class A {{{OVERLOAD}\n{OVERLOAD.replace('T a', 'U a')}}}"
    store_files(workspace, files, "app")
    store_files(workspace, {"c.py": written("py", AA="x", BB="y")}, "lib")
    return Graph(Snapshot.newest(workspace))


def test_each_group_worth_merging_is_one_finding_across_repositories(graph):
    spread, nested = duplicates(graph, ["lib", "app"])

    assert [(x.source, x.path, x.says) for x in spread.evidence] == [
        ("app", "a.py", "f is the first copy."),
        ("app", "b.py", "k is identical."),
        ("lib", "c.py", "f differs only in local names."),
    ]
    assert "a package that their repositories share" in spread.task
    assert nested.title == "outer has the same body as its namesake in n2.py"


def test_an_id_survives_moving_lines_and_another_copy(graph):
    moved = [replace(x, start_line=9, end_line=13) for x in bodies_of(graph, "app")]

    ids = [each.id for each in duplicates_among(graph, {"app": moved})]
    assert ids == [each.id for each in duplicates(graph, ["app", "lib"])]


def test_stored_bodies_are_used_only_while_their_blob_stands(graph):
    (body,) = bodies_of(graph, "lib")
    stored = replace(body, exact="as stored")

    assert bodies_of(graph, "lib", [stored, replace(stored, path="gone.py")]) == [stored]
    assert bodies_of(graph, "lib", [replace(stored, blob="older")]) == [body]
