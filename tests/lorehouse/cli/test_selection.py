import os
import sys
from unittest import mock

import pytest
from coverage import CoverageData

from tests.support.cli import Cli, finish
from tests.support.selecting import (
    BROKEN_CART,
    COMMENTED_CART,
    FILES,
    indexed_project,
    outside_ci,
)

CART, POST = "tests/test_cart.py::test_total", "tests/test_post.py::test_stamp"
PYTEST = (sys.executable, "-m", "pytest", "--disable-plugin-autoload", "--assert=plain", "-v")


@pytest.fixture
def project(workspace, tmp_path):
    with mock.patch.dict(os.environ, outside_ci(), clear=True):
        yield indexed_project(workspace, tmp_path / "shop")


@pytest.fixture
def cli(workspace, project):
    return Cli(workspace.home, project.path)


@pytest.fixture
def runner(tmp_path):
    """Stands in for any runner, by name. It logs its arguments and exits with `status`."""

    def make(name, status=0):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$*" >>"$0.log"\nexit {status}\n')
        (tmp_path / name).chmod(0o755)
        (tmp_path / f"{name}.log").write_text("")
        return tmp_path / name, lambda: (tmp_path / f"{name}.log").read_text().splitlines()

    return make


def record(cli, commit, *options, failed=(), seconds=(1, 9)):
    cases = "".join(
        f'<testcase classname="{test.partition(".py")[0].replace("/", ".")}" '
        f'name="{test.partition("::")[2]}" time="{time}">{"<failure/>" * (test in failed)}'
        "</testcase>"
        for test, time in zip((CART, POST), seconds, strict=True)
    )
    report = cli.home / "junit.xml"
    report.write_text(f'<testsuite name="pytest">{cases}</testsuite>')
    cli.ok("record", "--commit", commit, "--junit", report, *options)


def ids(reply):
    return [test["id"].partition("::")[0] for test in reply["tests"]]


def test_run_gives_the_real_runner_the_affected_tests_and_passes_on_its_status(cli, project):
    project.write(BROKEN_CART)
    result = finish(cli.start("select", "--run", "--", *PYTEST, "tests"))
    assert result.code == 1
    assert f"{CART} FAILED" in result.out
    assert "test_stamp" not in result.out


def test_run_starts_nothing_unless_something_is_affected(cli, project, runner):
    program, ran = runner("pytest", 3)
    project.write(COMMENTED_CART)
    assert cli.run("select", "--run", "--", program).code == 0
    project.write(BROKEN_CART)
    assert cli.run("select", "--run", "--", program, "tests/test_post.py").code == 0
    assert cli.run("select", "--run", "--", runner("jest", 3)[0]).code == 0
    for ignoring in (["--ignore", "tests"], ["--ignore=tests/test_cart.py"]):
        assert cli.run("select", "--run", "--", program, *ignoring).code == 0
    assert ran() == []

    assert cli.run("select", "--base", "unfetched", "--run", "--", program, "-q").code == 3
    with mock.patch("lorehouse.ci.planning.make_plan", side_effect=KeyError):
        assert cli.run("select", "--run", "--", program, "tests").code == 3
    assert ran() == ["-q", "tests"]

    assert cli.run("select", "--run", "--", runner("pytest", 5)[0]).code == 0
    program, ran = runner("check", 4)
    assert cli.run("select", "--run", "--", program, "all").code == 4
    assert cli.run("select", "--format", "pytest", "--run", "--", program).code == 4
    assert [each.partition("::")[0] for each in ran()] == ["all", "tests/test_cart.py"]


def test_formats_print_only_arguments_and_a_failure_prints_everything(cli, project, tmp_path):
    project.write(BROKEN_CART)
    summary = tmp_path / "summary.md"
    printed = cli.ok("select", "--format", "pytest", "--summary", summary, cwd=cli.cwd / "tests")
    assert [each.partition("::")[0] for each in printed.out.split()] == ["test_cart.py"]
    assert summary.read_text() == cli.ok("select", "--format", "markdown").out
    failed = cli.run("select", "--format", "go", "--repo", "unknown")
    assert (failed.code, failed.out) == (2, "./...\n")


def test_the_default_branchs_own_build_runs_everything(cli):
    names = ("BUILDKITE_BRANCH", "BUILDKITE_PIPELINE_DEFAULT_BRANCH")
    assert not cli.json("select")["all"]
    with mock.patch.dict(os.environ, dict.fromkeys(names, "main"), BUILDKITE="true"):
        assert cli.json("select")["all"]
        shards = [ids(cli.json("select", "--shard", f"{number}/2")) for number in (1, 2)]
    assert shards == [["tests/test_cart.py"], ["tests/test_post.py"]]


def test_explain_shows_the_chain_or_why_not(cli, project):
    project.write(BROKEN_CART)
    chain = cli.ok("select", "--explain", CART).out
    assert " is selected" in chain and "cart.py:" in chain and "total" in chain
    assert "nothing that changed reaches it" in cli.ok("select", "--explain", POST).out
    assert "no such file" in cli.ok("select", "--explain", "tests/test_typo.py").out
    assert "shard 1/2" in cli.ok("select", "--explain", CART, "--shard", "2/2").out


def test_history_orders_tests_and_fills_a_budget(cli, project):
    record(cli, "main", failed=[POST], seconds=(4, 9))
    project.write(BROKEN_CART | {"post.py": "def stamp():\n    return 2\n"})
    assert ids(cli.json("select")) == ["tests/test_post.py", "tests/test_cart.py"]
    cut = cli.json("select", "--budget", "10s")
    assert (ids(cut), cut["seconds"], cut["unsafe"]) == (["tests/test_post.py"], 9, True)
    assert "unsafe" in cli.ok("select", "--budget", "10s", "--format", "pytest").err
    assert cli.json("select", "--budget", "10s", "--explain", CART)["verdict"] == "over budget"


def test_an_audit_tells_misses_from_flakes_and_old_failures(cli, project):
    assert "no recorded build" in cli.run("select", "--audit").error
    project.git("checkout", "--quiet", "main")
    record(cli, "HEAD")
    caught = project.commit(BROKEN_CART)
    record(cli, caught, failed=[CART])
    old = project.commit({"post.py": "def stamp():\n    return 2 - 1\n"})
    record(cli, old, failed=[CART])
    missed = project.commit({"cart.py": FILES["cart.py"]})
    record(cli, missed, failed=[POST])
    record(cli, "f" * 40)

    audit = cli.json("select", "--audit")
    builds = {each["commit"]: each for each in audit["builds"]}
    assert builds[caught]["caught"] == builds[old]["already_failing"] == [CART]
    assert builds[missed]["missed"] == [POST]
    assert (audit["missed"], audit["seconds"], audit["saved_seconds"]) == (1, 30, 19)
    assert len(audit["skipped"]) == 2
    checked = cli.run("select", "--audit", "--check")
    assert checked.code == 1 and f"MISSED in build of {missed[:8]}: {POST}" in checked.out

    record(cli, missed, "--build", "again")
    audit = cli.json("select", "--audit", "--check")
    assert (audit["missed"], audit["flaky"]) == (0, 1)


def test_an_audit_uses_no_coverage_from_the_build_that_it_judges(cli, project, tmp_path):
    def record_with_coverage(commit, *options, **outcome):
        data = CoverageData(str(tmp_path / f"{commit}.coverage"))
        for test, module in ((CART, "cart.py"), (POST, "post.py")):
            data.set_context(f"{test}|run")
            data.add_lines({module: [2], test.partition("::")[0]: [4]})
        data.write()
        record(cli, commit, "--coverage", data.data_filename(), *options, **outcome)

    base, head = project.git("rev-parse", "main"), project.commit(BROKEN_CART)
    record_with_coverage(head, "--pull-request", "7", failed=[CART])
    [build] = cli.json("select", "--audit")["builds"]
    assert (build["base"], build["coverage_commit"], build["caught"]) == (base, None, [CART])
    record_with_coverage(base)
    [build] = cli.json("select", "--audit")["builds"]
    assert (build["coverage_commit"], build["caught"]) == (base, [CART])


def test_bad_usage_gets_one_line(cli):
    for words in (
        "--run",
        "pytest",
        "--shard 0/2",
        "--budget soon",
        "--audit --base main",
        "--check",
        "--explain a --audit",
        "--shard 1/2 --run -- make test",
        "--base unfetched --run -- no-such-program",
    ):
        result = cli.run("select", *words.split())
        assert result.code == 2 and result.error, words
