import gzip
import random
import sqlite3

import pytest

from connectors import reports
from connectors.reports import looks_like_report, read_report
from tests.support.builds import SAMPLES, coverage_data, junit, sample


def outcomes(report):
    found = {}
    for each in report.results:
        found.setdefault(each.test.name, []).append(each.outcome)
    return found


def lines(report, path):
    contexts = report.coverage.contexts
    groups = report.coverage.files[path]
    return {n: {contexts[x] for x in group.contexts} for group in groups for n in group.lines}


@pytest.mark.parametrize("name", ["pytest.xml", "pytest-xunit1.xml"])
def test_pytest_reruns_look_like_passes_and_a_teardown_error_is_no_retry(name):
    report = sample(name)
    assert outcomes(report) == {
        "tests.test_broken": ["failed"],
        "test_p[a.b::c]": ["passed"],
        "test_p[x|y z]": ["passed"],
        "test_empty": ["passed"],
        "test_flaky": ["failed", "passed"],
        "test_known": ["skipped"],
        "test_twice": ["failed"],
    }
    assert all(part in report.results[-1].message for part in ("4 == 5", "cannot close"))


def test_gotestsum_lists_a_rerun_after_its_failure():
    assert outcomes(sample("gotestsum.xml")) == {
        "TestFlaky": ["failed", "passed"],
        "TestA": ["passed"],
        "TestA/sub_case": ["passed"],
    }


def test_surefire_keeps_other_attempts_inside_the_case():
    found = outcomes(sample("surefire.xml"))
    assert (found["flaky"], found["broken"]) == (["failed", "passed"], ["failed", "failed"])


def test_two_tests_with_one_title_are_not_a_flake():
    cases = '<testcase name="x"><failure/></testcase><testcase name="x"/>'
    report = read_report("a.xml", f"<testsuite>{cases}</testsuite>".encode())
    assert outcomes(report) == {"x": ["failed"]}


def test_cases_are_counted_whatever_the_totals_say():
    text = '<testsuites tests="9"><testsuite><testsuite><testcase name="x" time="1,234.5">'
    report = read_report(
        "a", f"{text}<error/></testcase></testsuite></testsuite></testsuites>".encode()
    )
    assert [(each.outcome, each.seconds) for each in report.results] == [("failed", 1234.5)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_any_encoding_is_read_whatever_is_declared(encoding):
    text = (
        '\n<?xml version="1.0" encoding="utf-8"?>\n<!-- a -->'
        + junit(café="\x1b[31mno\x00").decode()
    )
    [result] = read_report("a", text.encode(encoding)).results
    assert (result.test.name, result.message) == ("café", "no")


def test_a_report_may_be_gzipped_but_not_without_bound(monkeypatch):
    assert outcomes(read_report("a.gz", gzip.compress(junit(x=1)))) == {"x": ["passed"]}
    monkeypatch.setattr(reports, "MOST_REPORT_BYTES", 2_000_000)
    assert read_report("a.gz", gzip.compress(b" " * 3_000_000)).problem == "it is over 2 MB"


@pytest.mark.parametrize("branch", [False, True])
def test_coverage_contexts_are_read_in_line_and_branch_mode(branch):
    contexts = {"": {"/ci/a.py": [1]}, "t.py::a|run": {"/ci/a.py": [1, 2]}}
    report = read_report("anything", coverage_data(contexts, branch=branch))
    assert lines(report, "/ci/a.py") == {1: {"", "t.py::a|run"}, 2: {"t.py::a|run"}}


def test_lcov_may_repeat_a_file_under_other_tests():
    text = (
        b"TN:a\nSF:x.js\nDA:1,1\nDA:2,0\nend_of_record\nTN:b\nSF:x.js\nDA:1,3,Zm9v\nend_of_record"
    )
    assert lines(read_report("x", text), "x.js") == {1: {"a", "b"}}
    assert sample("coverage.lcov").coverage.contexts == [""]


def test_a_go_profile_gives_the_lines_of_the_blocks_that_ran():
    assert lines(sample("cover.out"), "example.com/m/pkg/a.go") == {3: {""}, 4: {""}, 5: {""}}


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (junit(x="no")[:-20], "cut short"),
        (b"", "empty"),
        (b"<!DOCTYPE html><html><body>Sign in</body></html>", "not a report"),
        (b'<testsuites tests="3" failures="1"/>', "lists none"),
        (b'<!DOCTYPE testsuite [<!ENTITY a "b">]><testsuite>&a;</testsuite>', "entities"),
        (coverage_data({"": {"a.py": [1]}})[:5000], "cannot be read"),
        (b"SF:a.js\nDA:1,1\n", "cut short"),
        (b"mode: set\na.go:1.1,2", "line 2"),
        (b"mode: set\na.go:1.1,999999999.1 1 1", "line 2"),
    ],
    ids=range(9),
)
def test_a_broken_report_is_a_problem_and_not_an_empty_result(content, problem):
    assert problem in read_report("junit.xml", content).problem


def test_other_files_are_not_reports(tmp_path):
    sqlite3.connect(tmp_path / "db").executescript("create table x (y)").connection.close()
    for content in (b"<project/>", b"\x89PNG", b"", b"{}", (tmp_path / "db").read_bytes()):
        assert read_report("file.xml", content) is None


def test_names_worth_fetching():
    wanted = [
        "out/TEST-a.xml",
        ".coverage.host.1",
        "x\\lcov.info",
        "coverage.db",
        "c.out",
        "j.xml.gz",
    ]
    assert all(map(looks_like_report, wanted))
    assert not any(map(looks_like_report, ["app.tar.gz", "coverage/index.html", "a.log", "a.out"]))


def test_no_damage_makes_a_reader_raise():
    chance = random.Random(1)
    contents = [each.read_bytes() for each in sorted(SAMPLES.iterdir())]
    for content in [*contents, coverage_data({"a": {"a.py": [1]}}), gzip.compress(junit(x=1))]:
        for _ in range(25):
            damaged = bytearray(content)
            for _ in range(3):
                damaged[chance.randrange(len(damaged))] = chance.randrange(256)
            report = read_report("junit.xml", bytes(damaged))
            assert report is None or report.problem or report.results or report.coverage
