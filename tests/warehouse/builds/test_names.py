import pytest

from tests.support.builds import build, sample, store_builds
from tests.support.trees import store_files
from warehouse.builds.history import histories
from warehouse.builds.names import Names
from warehouse.builds.paths import Files
from warehouse.builds.records import CaseName
from warehouse.store.snapshot import Snapshot

TITLES = "describe('Outer', () => { describe('in', () => { it('works', f); it('breaks', f) }) })\n"
JAVA = "core/src/test/java/com/shop/CartTest.java"
FILES = {
    "api/tests/sub/test_a.py": "class TestK:\n    def test_p(self): ...\n",
    "api/tests/test_broken.py": "",
    "jobs/tests/sub/test_b.py": "def test_b(): ...\n",
    "mail/tests/sub/test_b.py": "def test_other(): ...\n",
    "docs/guide.rst": ">>> 1\n1\n",
    "web/src/cart.test.js": TITLES + "test('top', f)\n",
    "web/src/other.test.js": "it('works', f)\n",
    "web/src/broken.test.js": "",
    "svc/go.mod": "module example.com/m\n",
    "svc/pkg/a_test.go": "package pkg\nfunc TestA(t *testing.T) {}\n",
    "svc/pkg/b_test.go": "package pkg\nfunc TestFlaky(t *testing.T) {}\n",
    "svc/other/a_test.go": "package other\nfunc TestA(t *testing.T) {}\n",
    JAVA: "package com.shop;\nclass CartTest {}\n",
}
SCRIPT = [f"web/src/cart.test.js::{x}" for x in ("Outer in works", "Outer in breaks", "top")]
PYTHON = [
    "api/tests/test_broken.py",
    *(f"api/tests/sub/test_a.py::TestK::test_p[{case}]" for case in ("a.b::c", "x|y z")),
    *(f"api/tests/sub/test_a.py::test_{name}" for name in ("empty", "flaky", "twice")),
]
IDS = {
    "pytest.xml": PYTHON,
    "pytest-xunit1.xml": PYTHON,
    "jest.xml": SCRIPT,
    "jest-files.xml": [*SCRIPT, "web/src/broken.test.js"],
    "vitest.xml": [*SCRIPT, "web/src/broken.test.js"],
    "gotestsum.xml": [
        *("svc/pkg/a_test.go::TestA", "svc/pkg/a_test.go::TestA/sub_case"),
        "svc/pkg/b_test.go::TestFlaky",
    ],
    "gotestsum-broken.xml": ["svc/broken"],
    "surefire.xml": [f"{JAVA}::CartTest::{name}" for name in ("flaky", "broken", "each[1]")],
}


@pytest.mark.parametrize("name", IDS)
def test_each_runners_names_become_ids_though_the_code_comes_later(workspace, name):
    store_builds(workspace, build(1, sample(name)))
    store_files(workspace, FILES)
    assert sorted(histories(Snapshot.newest(workspace), "app")) == sorted(IDS[name])


def test_less_usual_names(workspace):
    store_files(workspace, FILES)
    names = Names(Snapshot.newest(workspace), "app")
    cases = {
        ("", "tests.sub.test_b", "test_b"): "jobs/tests/sub/test_b.py::test_b",
        ("", "com.shop.CartTest$Empty", "isFree()"): f"{JAVA}::CartTest::Empty::isFree",
        ("", "docs.guide.rst", "guide.rst"): "docs/guide.rst::guide.rst",
        ("", "tests.test_new.TestN", "test_n"): "tests/test_new.py::TestN::test_n",
        ("base.py", "tests.sub.test_a.TestK", "x"): "api/tests/sub/test_a.py::TestK::x",
        ("D:\\a\\web\\src\\cart.test.js", "a > b", "a > b"): "web/src/cart.test.js::a > b",
    }
    assert {case: names.id_of(CaseName(*case).key) for case in cases} == cases
    test = "api/tests/sub/test_a.py::TestK::test_p"
    contexts = {
        "tests/sub/test_a.py::TestK::test_p[x|y z]|setup": (f"{test}[x|y z]", "setup"),
        "py311|tests/sub/test_a.py::TestK::test_p|run": (test, "run"),
        "test_a.TestK.test_p": (test, "run"),
        "py3.11": None,
        "": None,
    }
    assert {context: names.context(context) for context in contexts} == contexts


@pytest.mark.parametrize(
    "root",
    [
        "/ci/w/src/",
        "C:\\a\\src\\src\\",
        "src/",
        "./src/",
        "",
        "/v/site-packages/",
        "example.com/m/",
    ],
)
def test_paths_of_another_machine_are_relocated(root):
    files = Files(["src/shop/cart.py", "src/shop/utils.py", "cart.py", "tools/utils.py", "api.py"])
    own = ["shop/cart.py", "shop/utils.py", "shop/since_removed.py"]
    theirs = [root + (each.replace("/", "\\") if "\\" in root else each) for each in own]
    foreign = ["/usr/lib/site-packages/requests/utils.py", "/usr/lib/python3/xml/api.py"]
    expected = {path: f"src/{each}" for path, each in zip(theirs, own, strict=True)}
    assert files.relocated([*theirs, *foreign]) == expected
