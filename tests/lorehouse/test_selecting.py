import pytest
from coverage import CoverageData

from connectors.git.repository import find_checkout
from connectors.recorded.uploads import Run, Upload
from lorehouse.recording import record
from lorehouse.selecting import select_tests
from tests.support.choosing import Project
from tests.support.git import git

SHOP = """\
from functools import cache

def sign(n):
    if n < 0:
        return -1
    return 1

def read():
    return 7

@cache
def rate():
    return read()
"""
TESTS = """\
from shop import rate, sign

def test_minus():
    assert sign(-2) == -1

def test_plus():
    assert sign(2) == 1

def test_first():
    assert rate() == 7

def test_second():
    assert rate() == 7
"""
# As coverage.py records them: the lines of the source, and of the tests.
LINES = {
    "": ([1, 3, 8, 11, 12], [1, 3, 6, 9, 12]),
    "test_shop.py::test_minus|run": ([4, 5], [4]),
    "test_shop.py::test_plus|run": ([4, 6], [7]),
    "test_shop.py::test_first|run": ([9, 13], [10]),
    "test_shop.py::test_second|run": ([], [13]),
}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, {"shop.py": SHOP, "test_shop.py": TESTS})


@pytest.fixture
def covered(project, tmp_path):
    data = CoverageData(tmp_path / "coverage.db")
    for context, (source, tests) in LINES.items():
        data.set_context(context)
        data.add_lines({"/ci/shop.py": source, "/ci/test_shop.py": tests})
    data.write()
    upload = Upload("coverage.db", (tmp_path / "coverage.db").read_bytes())
    record(project.workspace, "shop", Run(commit="HEAD"), [upload])
    return project


def select(project, base="HEAD", **options):
    options.setdefault("checkout", find_checkout(project.repo.path))
    return select_tests(project.workspace, "shop", base=base, **options)


def names(selection):
    assert not selection.all, selection.reason
    return {test.id.rpartition("::")[2] for test in selection.tests}


def test_coverage_narrows_a_statement_to_the_tests_that_ran_it(covered):
    covered.repo.write({"shop.py": SHOP.replace("-1", "-2")})

    assert names(select(covered)) == {"test_minus"}
    assert names(select(covered, coverage=False)) == {"test_minus", "test_plus"}


def test_every_reader_of_a_cache_is_selected(covered):
    covered.repo.write({"shop.py": SHOP.replace("7", "8")})

    assert names(select(covered)) == {"test_first", "test_second"}


def test_older_coverage_follows_lines_that_moved(covered):
    first, moved = covered.repo.git("rev-parse", "HEAD"), f"# One.\n# Two.\n{SHOP}"
    covered.repo.commit({"shop.py": moved})
    covered.repo.write({"shop.py": moved.replace("-1", "-2")})

    selection = select(covered)

    assert (names(selection), selection.coverage_commit) == ({"test_minus"}, first)


def test_older_coverage_does_not_speak_for_a_test_that_changed_since(covered):
    covered.repo.commit({"test_shop.py": TESTS.replace("sign(2) == 1", "sign(-3) < 0")})
    covered.repo.write({"shop.py": SHOP.replace("-1", "0")})

    assert names(select(covered)) == {"test_minus", "test_plus"}


def test_a_diff_is_applied_without_writing_to_the_repository(project):
    project.repo.write({"shop.py": SHOP.replace("7", "8")})
    diff = project.repo.git("diff") + "\n"
    project.repo.write({"shop.py": SHOP})
    files = sorted(project.repo.path.rglob("*"))

    selection = select(project, diff=diff, checkout=None)

    assert names(selection) == {"test_first", "test_second"}
    assert [step.name for step in selection.tests[0].chain] == ["read", "rate", "test_first"]
    assert sorted(project.repo.path.rglob("*")) == files


def test_any_doubt_selects_everything(project, tmp_path):
    project.repo.commit()
    git(tmp_path, "clone", "--depth=1", project.repo.path.as_uri(), "shallow")
    doubts = {
        "names no commit": select(project, base="nowhere"),
        "empty": select(project, diff=""),
        "Cannot apply": select(project, diff="not a diff\n"),
        "shallow": select(project, checkout=find_checkout(tmp_path / "shallow")),
    }

    for reason, selection in doubts.items():
        assert selection.all
        assert reason in selection.reason
