import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.runners import Trial, plan_of, python_tests
from warehouse.selection.fitting import MOST_CHARACTERS, Suite
from warehouse.selection.formats import RUNNERS, Project
from warehouse.selection.nesting import holds, lineage
from warehouse.selection.pytest_settings import as_configured

CASES = """
import os, pytest
@pytest.mark.parametrize("word", ["x", "y"], ids=["a.b", "$(two) 'words'::|"])
def test_case(word):
    with open(os.environ["RAN"], "a") as log: log.write(word + " ")
"""


def test_pytest_accepts_the_output(tmp_path):
    files = {
        "pytest.ini": "[pytest]\ntestpaths = tests\npython_files = test_*.py check_*.py",
        "tests/test_cart.py": python_tests(Cart="a b", Till="c"),
        "tests/test_cases.py": CASES,
        "tests/odd/my dir/test_$van.py": python_tests(Van="d"),
        "tests/odd/check_mail.py": python_tests(Mail="e"),
        "manual/test_never.py": python_tests(Never="z"),
        "web/cart.test.js": "",
    }
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "--assert=plain"]
    trial = Trial(tmp_path, "pytest", command, files)

    some = ["tests/test_cart.py::Cart::test_b", "tests/test_cases.py::test_case[a.b]"]
    assert trial.ran(*some, "web/cart.test.js", "tests/test_gone.py") == ["b", "x"]
    odd = ["tests/test_cases.py::test_case[$(two) 'words'::|]", "tests/odd/my dir/test_$van.py"]
    assert trial.ran(*odd) == ["d", "e", "x", "y"]
    assert trial.ran() == []
    assert trial.ran(None) == trial.ran_in_shards(2, None) == list("abcdexy")


def test_unittest_accepts_the_output(tmp_path):
    files = {
        "tests/__init__.py": "",
        "tests/test_cart.py": python_tests(Cart="a b", Till="c"),
        "tests/post/__init__.py": "",
        "tests/post/test_van.py": python_tests(Van="d"),
    }
    trial = Trial(tmp_path, "unittest", [sys.executable, "-m", "unittest"], files)

    assert trial.ran("tests/test_cart.py::Cart::test_b[1]", "tests/post/") == ["b", "d"]
    assert trial.ran("tests/test_cart.py::Till") == ["c"]
    assert trial.ran() == []
    assert trial.ran(None) == trial.ran_in_shards(2, None) == list("abcd")


def test_ids_are_relative_to_where_the_runner_starts():
    files = ["api/tests/test_a.py", "jobs/test_b.py"]
    plan = plan_of("pytest", files, *files, folder="api")
    assert plan.whole.arguments == ["tests/test_a.py"]
    assert "jobs/test_b.py" in plan.whole.notes[0]
    labelled = plan_of("django", ["tests/runtests.py", "tests/urls/tests.py"], "tests/urls")
    assert labelled.whole.arguments == ["urls.tests"]


def test_djangos_samples_outside_packages_are_not_run():
    files = ["manage.py", "shop/__init__.py", "shop/tests.py", "samples/failing/tests.py"]
    assert plan_of("django", files, *files[2:]).whole.arguments == ["shop.tests"]


@pytest.mark.parametrize(
    ("name", "text", "within", "expected"),
    [
        ("pytest.ini", "[pytest]\ntestpaths = tests\nnorecursedirs = pe*", [], "ac"),
        ("pytest.ini", "[pytest]\ntestpaths = tests\nnorecursedirs = pe*", ["tests/peers"], "b"),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '--ignore manual'", [], "ab"),
        ("setup.cfg", "[tool:pytest]\ntestpaths = t*s", [], "abcd"),
        ("pyproject.toml", "[tool.pytest", [], "abcd"),
    ],
)
def test_what_pytests_settings_leave_out_is_not_named(name, text, within, expected):
    folders = {"a": "tests", "b": "tests/peers", "c": "tests/build", "d": "manual"}
    files = {f"{folder}/test_{letter}.py" for letter, folder in folders.items()}
    suite = as_configured(Suite(Project(files), RUNNERS["pytest"], within), {name: text})
    assert sorted(path[-4] for path in suite.files()) == list(expected)


def test_a_name_that_a_runner_cannot_take_runs_everything():
    whole = plan_of("unittest", ["my tests/test_a.py"], "my tests/test_a.py").whole
    assert (whole.all, whole.arguments) == (True, [])


def test_a_long_list_is_widened_and_loses_nothing():
    files = [f"tests/test_{number}.py" for number in range(100)]
    ids = [f"{path}::Cart::test_{number}[1]" for path in files for number in range(50)]
    words = plan_of("pytest", files, *ids).whole.arguments
    assert MOST_CHARACTERS / 2 < len(" ".join(words)) <= MOST_CHARACTERS
    assert all(set(lineage(each)) & set(words) for each in ids[::7])

    files = [f"tests/{'x' * 200}/test_{number}.py" for number in range(700)]
    assert plan_of("pytest", files, *files).whole.all


@pytest.mark.parametrize("runner", RUNNERS)
@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(st.text("aT1 '\"\\$`*?[]()\n;-@é", min_size=1, max_size=6), min_size=3, max_size=3))
def test_no_word_needs_quoting_and_no_test_is_dropped(runner, texts):
    folder, stem, name = texts
    files = [f"{folder}/test_{stem}{end}" for end in (".py", ".test.js", "_test.go", "Test.java")]
    ids = [f"{path}::Test{name}::{name}[{name}]" for path in files]
    [own] = (
        each for each, path in zip(ids, files, strict=True) if RUNNERS[runner].owns.search(path)
    )
    whole = plan_of(runner, files, *ids).whole
    assert whole.all or any(holds(test.id, own) for test in whole.tests)
    assert not re.search(r"""[\s'"\\`;]|\$\(""", "".join(whole.arguments))
