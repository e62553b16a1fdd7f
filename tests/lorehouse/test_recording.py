import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from connectors.recorded.uploads import Run, Upload
from lorehouse.recording import record
from tests.support.api import api_client
from tests.support.builds import CART, coverage_data, junit
from tests.support.cli import Cli
from tests.support.git import Repo
from tests.support.trees import store_files
from warehouse.store.source import SourceStore
from warehouse.tokens import create_token

SHA = "ab" * 20


@pytest.fixture
def repo(tmp_path):
    made = Repo(tmp_path / "app")
    made.commit(CART)
    made.write({"junit.xml": junit(test_total="no"), "pass.xml": junit(test_total=1)})
    return made


@pytest.fixture
def cli(workspace, repo):
    made = Cli(workspace.home, repo.path)
    made.ok("add", "repo", ".")
    return made


def test_the_first_record_makes_a_ready_source_and_the_second_changes_nothing(cli, repo, workspace):
    repo.write({".coverage": coverage_data({"": {"/ci/shop/cart.py": [1]}})})
    words = ("record", "--commit", "HEAD", "--junit", "junit.xml", "--coverage", ".coverage")
    first = cli.ok(*words)
    assert "on main: 1 test, 1 failed, coverage of 1 file" in first.out
    assert "does not say which test" in first.err
    before = SourceStore(workspace, "app-recorded").published()
    assert cli.json(*words)["changed"] is False
    assert SourceStore(workspace, "app-recorded").published() == before
    assert cli.json("status", "app-recorded")["sources"][0]["state"] == "ready"
    assert "up to date" in cli.ok("sync", "app-recorded").out


def test_a_retry_turns_the_build_green_but_another_shard_does_not(cli, repo):
    repo.write({"other.xml": junit(test_refund_total=1)})
    files = ("junit.xml", "other.xml", "pass.xml", "junit.xml")
    states = [cli.json("record", "--junit", each)["state"] for each in files]
    assert states == ["failed", "failed", "passed", "passed"]
    assert "1 test both failed and passed" in cli.ok("ask", "--all", "any flaky tests?").out


def test_folders_globs_and_a_log(cli, repo):
    repo.write({"out/a/j.xml": junit(a=1), "out/b/j.xml": junit(b=1), "out/pom.xml": "<project/>"})
    repo.write({"job.log": "error: no disk\n"})
    assert cli.json("record", "--junit", "out")["tests"] == 2
    assert cli.json("record", "--junit", "out/*/j.xml")["changed"] is False
    cli.ok("record", "--job", "lint", "--exit-status", 2, "--log", "job.log")
    assert "error: no disk" in cli.ok("ask", "--all", "why is main red?").out


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ((), "nothing to record"),
        (("--junit", "absent.xml"), "no report at"),
        (("--junit", "shop/cart.py"), "is not JUnit XML"),
        (("junit.xml", "--commit", "abc1234"), "not a known commit"),
        (("junit.xml", "--shard", "0/4"), "from 1 to N"),
        (("junit.xml", "--url", "javascript:x"), "must start with http"),
        (("junit.xml", "--repo", "absent"), "no source is named"),
    ],
)
def test_bad_input_gets_one_line_and_stores_nothing(cli, workspace, words, said):
    result = cli.run("record", *words)
    assert (result.code, said in result.error) == (2, True)
    assert list(workspace.settings().sources) == ["app"]


def test_a_broken_report_never_passes_for_no_failures(cli, repo):
    cli.ok("record", "pass.xml")
    repo.write({"cut.xml": junit(x="no")[:-9]})
    assert "cut short" in cli.run("record", "cut.xml").error
    assert "cut.xml" in cli.ok("status").out
    assert "I cannot tell" in cli.ok("ask", "--all", "is main green?").out
    repo.write({"cut.xml": junit(x=1)})
    assert cli.json("record", "cut.xml")["state"] == "passed"


@pytest.mark.parametrize("is_numbered", [False, True])
def test_shards_at_once_lose_nothing(cli, workspace, is_numbered):
    def send(n):
        run = Run(commit=SHA, shard=f"{n}/4" if is_numbered else None)
        return record(workspace, "app", run, [Upload("junit.xml", junit(**{f"test_{n}": 1}))]).state

    with ThreadPoolExecutor(4) as pool:
        states = sorted(pool.map(send, range(1, 5)))
    assert states == ["passed", *["running" if is_numbered else "passed"] * 3]
    rows = cli.json("sql", "select count(distinct build) b, count(*) n from test_results")
    assert rows == [{"b": 1, "n": 4}]


def test_over_http_with_a_token_that_may_write(workspace):
    store_files(workspace, CART)
    store_files(workspace, CART, "hidden")
    large = junit(test_total=1) + b" " * 2_000_000
    files = [("junit", ("junit.xml", large)), ("log", ("log", b"fine"))]

    def post(token, **fields):
        client = api_client(workspace, token, needs_tokens=True)
        data = {"commit": SHA, "pull_request": "false", "exit_status": "0"} | fields
        return client.post("/v1/record", data=data, files=files)

    writer = create_token(workspace, "ci", access="write", sources=["app"])
    reader = create_token(workspace, "bot", access="read", sources=None)
    refused = [post(None), post(reader), post(writer, repo="hidden"), post(writer, junit="a.xml")]
    assert [each.status_code for each in refused] == [401, 403, 404, 400]
    assert "commit" in post(writer, commit="").json()["error"]
    assert [post(writer).json()["changed"] for _ in range(2)] == [True, False]
    seen = api_client(workspace, writer, needs_tokens=True).get("/v1/status").json()["sources"]
    assert [each["name"] for each in seen] == ["app", "app-recorded"]


@pytest.mark.parametrize("order", [("both", "junit"), ("junit", "both"), ("coverage", "junit")])
def test_the_reports_of_one_run_are_one_attempt_however_they_arrive(cli, repo, workspace, order):
    repo.write({".coverage": coverage_data({"": {"/ci/shop/cart.py": [1]}})})
    options = {"junit": ("--junit", "junit.xml"), "coverage": ("--coverage", ".coverage")}
    options["both"] = (*options["junit"], *options["coverage"])
    for each in order:
        cli.ok("record", *options[each])
    again = [cli.json("record", *each) for each in options.values()]
    assert {(each["changed"], each["state"]) for each in again} == {(False, "failed")}
    manifest = SourceStore(workspace, "app-recorded").published()
    assert (manifest.row_count("build_jobs"), manifest.row_count("build_reports")) == (1, 2)
    assert re.search(r"build of \w{8}$", cli.ok("ask", "--all", "why is main red?").out, re.M)


def test_adding_a_known_repository_says_so(cli):
    assert "already added" in cli.ok("add", "repo", ".").out
    assert "Replaced the options" in cli.ok("add", "repo", ".", "--exclude", "docs").out
