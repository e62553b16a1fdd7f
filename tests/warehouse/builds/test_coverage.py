import subprocess
import sys

import pytest

from connectors.reports import read_report
from tests.support.builds import (
    CART,
    REFUND,
    TOTAL,
    build,
    commit_of,
    coverage_data,
    results,
    sample,
    store_builds,
)
from tests.support.git import Repo
from tests.support.trees import store_files
from warehouse.builds.coverage import Run, coverage_near
from warehouse.builds.records import Job
from warehouse.store.snapshot import Snapshot

SOURCE, TESTS = "/ci/shop/cart.py", "/ci/tests/test_cart.py"
BOTH = {"": {SOURCE: [1, 4]}, f"{TOTAL}|run": {SOURCE: [5]}, f"{REFUND}|setup": {SOURCE: [5]}}


def measured(contexts, job=None):
    return read_report(".coverage", coverage_data(contexts), job=job)


@pytest.fixture
def near(workspace):
    store_files(workspace, CART)

    def find(*builds):
        store_builds(workspace, *builds)
        return coverage_near(Snapshot.newest(workspace), "app", [*map(commit_of, (3, 2, 1))])

    return find


def shard(number):
    return Job(id=str(number), name=f"tests {number}", state="passed", shard=number, shards=2)


def test_shards_are_merged_and_one_missing_is_a_doubt(near):
    first = measured({"": {SOURCE: [1, 4]}, f"{TOTAL}|run": {SOURCE: [5]}}, "1")
    [doubt] = near(build(1, first, jobs=(shard(1),))).doubts
    assert doubt.reason == "shard 2/2 of build 1 left no coverage"

    second = measured({f"{REFUND}|teardown": {"C:\\w\\shop\\cart.py": [5]}}, "2")
    found = near(build(1, second, jobs=(shard(2),)))
    assert (found.doubts, found.files, found.tests) == ([], {"shop/cart.py"}, {TOTAL, REFUND})
    file = found.file("shop/cart.py")
    assert file.import_lines == {1, 4}
    assert file.runs_of([5]) == {Run(TOTAL, "run"), Run(REFUND, "teardown")}
    assert {line for lines, _ in file.groups for line in lines} == {5}
    assert found.file("shop/__init__.py") is None


def test_the_nearest_coverage_that_can_be_trusted_wins(near):
    assert near(build(9, measured(BOTH))) is None
    assert not near(build(3, sample("coverage.lcov"))).is_trusted
    assert near(build(1, measured(BOTH)), build(2, measured(BOTH))).commit == commit_of(2)


def test_another_repositorys_coverage_is_not_used(workspace, near):
    store_builds(workspace, build(1, measured(BOTH)), source="other", repo="other")
    assert near() is None


def test_the_sysmon_core_is_noticed_by_a_call_that_was_not_credited(near):
    first = {f"{TOTAL}|run": {SOURCE: [5], TESTS: [5]}}
    found = near(build(1, measured(first | {f"{REFUND}|run": {TESTS: [9]}})))
    assert [doubt.kind for doubt in found.doubts] == ["sysmon"]
    assert "COVERAGE_CORE=ctrace" in found.doubts[0].reason
    assert near(build(2, measured(first | {f"{REFUND}|run": {TESTS: [8]}}))).commit == commit_of(2)


def test_many_tests_with_no_line_in_common_are_not_trusted(near):
    apart = {f"{TOTAL}[{n}]|run": {SOURCE: [n]} for n in range(1, 30)}
    assert [doubt.kind for doubt in near(build(1, measured(apart))).doubts] == ["sysmon"]


def test_failed_and_untraced_tests_are_doubted_one_by_one(near):
    ran = results(test_total="no", test_refund_total=1, test_subprocess=1)
    found = near(build(1, measured(BOTH), ran, state="failed"))
    assert found.is_trusted
    assert {doubt.kind: doubt.tests for doubt in found.doubts} == {
        "failed": {TOTAL},
        "untraced": {"tests/test_cart.py::test_subprocess"},
    }


@pytest.mark.parametrize(
    "fields", [{"state": "canceled"}, {"whole_suite": False}, {"pull_request": 4}]
)
def test_a_partial_run_is_not_trusted(near, fields):
    assert [x.kind for x in near(build(1, measured(BOTH), **fields)).doubts] == ["partial"]


def test_an_unreadable_report_is_a_doubt(near):
    broken = read_report("other/.coverage", coverage_data(BOTH)[:3000])
    assert [x.kind for x in near(build(1, measured(BOTH), broken)).doubts] == ["missing"]


def test_the_contexts_that_pytest_cov_writes(near):
    file = near(build(1, sample("coverage.json"))).file("shop/cart.py")
    assert file.runs_of([11]) == {Run("tests/sub/test_a.py::test_empty", "setup")}
    assert Run("tests/sub/test_a.py::TestK::test_p[x|y z]", "run") in file.runs_of([6])
    assert file.import_lines == {1, 4, 10}


def test_a_real_run_of_coverage_with_branches(near, tmp_path):
    script = "from tests.test_cart import *\ntest_total()\ntest_refund_total()\n"
    settings = "[run]\nbranch = true\ncore = ctrace\ndynamic_context = test_function\n"
    Repo(tmp_path / "ci").write(CART | {"go.py": script, ".coveragerc": settings})
    subprocess.run(
        [sys.executable, "-m", "coverage", "run", "go.py"], cwd=tmp_path / "ci", check=True
    )
    found = near(build(1, read_report("x", (tmp_path / "ci/.coverage").read_bytes())))
    assert found.is_trusted
    assert {run.test for run in found.file("shop/cart.py").runs_of([5])} == {TOTAL, REFUND}
