import pytest

from connectors.build_files import LOG_BYTES
from connectors.github.client import GitHub
from connectors.github.runs import Runs
from connectors.http.errors import RefusedError
from tests.support.github import job, zipped
from tests.support.loopback import Answer
from tests.support.services import LCOV, junit
from warehouse.store.batches import salvage

DAY = 86_400


def results(outcome):
    return {"test-results": zipped({"junit.xml": junit(outcome)})}


def test_a_rerun_adds_an_attempt_and_keeps_the_first(github, source):
    log = b"x" * LOG_BYTES + b"\n2026-01-01T00:00:00.0000000Z boom\n"
    run = github.add_run(job("lint"), job("tests", "failure", log), artifacts=results("failed"))
    github.time.tick(2 * DAY)
    github.add_run()
    source.pull()
    kept = job("lint") | {"started_at": run["_jobs"][0]["started_at"]}
    github.attempt(run, kept, job("tests"), artifacts=results("passed"))
    assert source.has_news() and source.pull()["runs_fetched"] == 1
    assert (len(github.paths("logs")), len(github.paths("zip"))) == (0, 1)

    of_run = f"where build = '{run['id']}'"
    assert source.rows(f"select state, attempt, pipeline from builds {of_run}") == [
        ("passed", 2, "ci.yml")
    ]
    jobs = f"select name, attempt, retried, log_tail from build_jobs {of_run} order by all"
    assert source.rows(jobs) == [
        ("lint", 1, False, None),
        ("tests", 1, True, "boom\n"),
        ("tests", 2, False, None),
    ]
    by_attempt = "stored_test_results join stored_build_reports r using (report) order by r.attempt"
    assert source.column(f"select outcome from {by_attempt}") == ["failed", "passed"]


def test_a_run_that_finishes_long_after_it_began_is_revisited(github, source):
    slow, deleted = (github.add_run(status="waiting", conclusion=None) for _ in range(2))
    github.time.tick(10 * DAY)
    github.add_run()
    source.pull()
    github.runs.remove(deleted)
    assert not source.has_news()
    slow |= {"status": "completed", "conclusion": "cancelled"}
    assert source.has_news()
    source.pull()
    assert source.column("select state from builds order by number") == ["canceled", "passed"]


def test_a_stuck_run_is_given_up(github, source):
    github.add_run(status="queued", conclusion=None)
    github.time.tick(40 * DAY)
    github.add_run()
    source.pull()
    source.pull()
    assert not source.has_news() and len(github.requests) == 2


def test_nothing_new_costs_two_requests_and_no_download(github, source):
    github.add_run(job(conclusion="failure", log=b"boom"), artifacts=results("failed"))
    github.add_pull()
    source.pull()
    version = source.store.published().version
    assert not source.has_news() and len(github.requests) == 2
    assert source.pull() == {"pull_requests_fetched": 0, "runs_fetched": 0, "requests": 2}
    assert source.store.published().version == version


def test_more_than_a_thousand_runs_are_listed(github, source):
    for _ in range(1050):
        github.add_run()
    settings = source.workspace.settings().source("ci")
    with GitHub(settings) as client:
        feed = Runs(client, settings, source.store).feed()
        *_, oldest = feed.newest()
        assert len(list(feed.since(oldest.listed_at, ()))) == 1050


def test_artifacts_are_bounded_and_never_extracted(github, source, tmp_path):
    outside = tmp_path / "outside" / "junit.xml"
    artifacts = {
        "coverage": zipped({"lcov.info": LCOV, "index.html": b"x" * 2_000_000}),
        "junit-bomb": zipped({"a.xml": b" " * 600_000, "b.xml": b" " * 600_000}),
        "junit-cut": zipped({"junit.xml": junit()})[:-30],
        "junit-expired": b"",
        "junit-gone": b"",
        "junit-odd": zipped({str(outside): junit()}),
        "wheel-ubuntu-latest": b"",
    }
    run = github.add_run(job(conclusion="timed_out", log=None), artifacts=artifacts)
    run["_artifacts"][3]["expired"], run["_artifacts"][4]["_zip"] = True, None
    source.configure(artifact_megabytes=1)
    source.pull()
    assert source.rows("select name, problem from build_reports order by name") == [
        ("coverage/lcov.info", None),
        ("junit-bomb", "it is over 1 MB (see `artifact_megabytes`)"),
        ("junit-cut", "its zip file cannot be read (File is not a zip file)"),
        ("junit-expired", "it has expired or was deleted"),
        ("junit-gone", "its download was refused with HTTP 410"),
        (f"junit-odd/{outside}", None),
    ]
    assert not outside.parent.exists()
    assert source.rows("select state, log_tail from build_jobs") == [("failed", None)]


def test_a_run_is_tied_to_the_pull_request_that_its_branch_then_had(github, source):
    fork = {"full_name": "other/shop"}
    from_fork = {"event": "pull_request", "head_branch": "main", "head_repository": fork}
    for _ in range(2):
        pull = github.add_pull(head={"ref": "main", "sha": "a" * 40, "repo": fork}, state="closed")
        github.add_run(**from_fork)
        pull["closed_at"] = github.time.tick()
    listed = [{"number": 7, "base": {"ref": "main"}}]
    github.add_run(event="pull_request", head_branch="topic", pull_requests=listed)
    github.add_run(pull_requests=listed)
    source.pull()
    assert source.rows("select branch, pull_request from builds order by number") == [
        ("other:main", 1),
        ("other:main", 2),
        ("topic", 7),
        ("main", None),
    ]


def test_runs_are_synced_though_pull_requests_are_forbidden(github, source):
    github.add_run()
    github.before = lambda request: Answer(403) if "pulls" in request.path else None
    with pytest.raises(RefusedError, match="lacks a permission"):
        source.pull()
    assert source.column("select number from builds") == [1]


@pytest.mark.parametrize("lost", [("test_results", "chunks"), ("coverage_lines", "documents")])
def test_what_a_repair_lost_is_fetched_again(github, source, lost):
    github.add_pull()
    github.add_run(artifacts={"reports": zipped({"junit.xml": junit(), "lcov.info": LCOV})})
    source.pull()
    whole = source.store.published()
    for table in lost:
        (source.store.data_dir / whole.tables[table][0].file).unlink()
    salvage(source.store)
    assert len(source.rows("select name from build_reports where problem is not null")) == 1
    source.pull()
    repaired = source.store.published()
    assert all(repaired.row_count(table) == whole.row_count(table) for table in whole.tables)
    assert source.column("select problem from build_reports") == [None, None]
