import random
from contextlib import suppress

import pytest

from connectors import feeds
from connectors.build_files import LOG_BYTES
from connectors.http.errors import RefusedError, ServiceError
from tests.support.buildkite import fake_buildkite, job
from tests.support.loopback import HANG_UP, TOKEN, Answer
from tests.support.samples import SEED
from tests.support.services import LCOV, TOKEN_ENV, Source, junit

NUMBERS = "select number from builds order by number"


@pytest.fixture
def buildkite(monkeypatch):
    monkeypatch.setenv(TOKEN_ENV, TOKEN)
    with fake_buildkite() as server:
        yield server


@pytest.fixture
def source(workspace, buildkite):
    return Source(workspace, "buildkite", buildkite)


def test_a_failed_attempt_is_kept_with_its_own_log_and_report(buildkite, source):
    log = b"\x1b_bk;t=1790\x07--- tests\r\n\x1b_bk;t=1791\x07\x1b[31mboom\x1b[0m\r\n"
    first = job(state="failed", log=log, artifacts={"junit.xml": junit("failed")})
    files = {"junit.xml": junit(), "lcov.info": LCOV, "app.tar": b"large"}
    buildkite.retry(buildkite.add_build(first), first, job(artifacts=files))
    source.pull()
    assert source.rows("select state, retried, log_tail from build_jobs order by attempt") == [
        ("failed", True, "--- tests\nboom\n"),
        ("passed", False, None),
    ]
    outcomes = "select outcome from test_results join build_jobs j using (job) order by j.attempt"
    assert source.column(outcomes) == ["failed", "passed"]
    assert "lcov" in source.column("select format from build_reports")
    assert (len(buildkite.paths("log")), len(buildkite.paths("download"))) == (1, 3)


def test_states_mean_what_buildkite_means(buildkite, source):
    buildkite.add_build(
        job("a", "broken"),
        job("b", "timed_out"),
        job("c", "passed", soft_failed=True, exit_status=2),
        job("d", "failed", type="trigger"),
        job(None, step_key="e", parallel_group_index=0, parallel_group_total=2),
        {"type": "waiter"},
        {"type": "manual", "id": "gate", "state": "blocked"},
        blocked=True,
        commit="HEAD",
        pull_request={},
    )
    buildkite.add_build(state="canceled", pull_request={"id": "12", "base": "main"})
    buildkite.add_build(state="failing")
    source.pull()
    assert source.rows(
        "select state, length(commit), pull_request from builds order by number"
    ) == [
        ("blocked", 0, None),
        ("canceled", 40, 12),
    ]
    jobs = "select name, state, soft_failed, shard from build_jobs where name < 'f' order by name"
    assert source.rows(jobs) == [
        ("a", "skipped", False, None),
        ("b", "failed", False, None),
        ("c", "failed", True, None),
        ("d", "failed", False, None),
        ("e", "passed", False, 1),
    ]
    assert len(buildkite.paths("log")) == 2


def test_log_tails_are_whole_lines_and_few(buildkite, source):
    long = "é".encode() * LOG_BYTES + b"\nthe end"
    logs = {"a": long, "b": b"", "c": None, "d": b"one too many"}
    buildkite.add_build(*(job(name, "failed", log) for name, log in logs.items()))
    source.configure(logs_per_build=3)
    source.pull()
    tails = source.column("select log_tail from build_jobs order by name")
    assert tails == ["the end", "", None, None]


def test_an_artifact_out_of_reach_is_a_problem_and_the_sync_goes_on(buildkite, source):
    files = {"own/junit.xml": None, "big/junit.xml": b"x" * 1_000_001, "junit.xml": junit()}
    expired = job(artifacts={"old/junit.xml": junit()}, _artifact_state="expired")
    buildkite.add_build(job(artifacts=files), expired)
    source.configure(artifact_megabytes=1)
    source.pull()
    assert source.column("select reason from problems order by path") == [
        "it is over 1 MB (see `artifact_megabytes`)",
        "it has expired or was deleted",
        "its download was refused with HTTP 403",
    ]
    assert source.column("select outcome from test_results") == ["passed"]


def test_globs_choose_the_artifacts(buildkite, source):
    buildkite.add_build(job(artifacts={"out.results": junit(), "junit.xml": junit("failed")}))
    source.configure(artifacts=["**/*.results"])
    source.pull()
    assert source.column("select name from build_reports") == ["out.results"]


def test_a_missing_scope_is_named_and_nothing_is_skipped(buildkite, source):
    buildkite.add_build(job(state="failed", log=b"boom"))
    buildkite.scopes.remove("read_build_logs")
    with pytest.raises(RefusedError, match="read_build_logs"):
        source.pull()
    buildkite.scopes.add("read_build_logs")
    source.pull()
    assert source.column("select log_tail from build_jobs") == ["boom"]


def test_nothing_new_costs_two_requests_and_no_download(buildkite, source):
    buildkite.add_build(job(state="failed", log=b"boom", artifacts={"junit.xml": junit()}))
    buildkite.add_build(state="running")
    source.pull()
    version = source.store.published().version
    assert not source.has_news() and len(buildkite.requests) == 2
    assert source.pull() == {"builds_fetched": 0, "requests": 2}
    assert source.store.published().version == version


@pytest.mark.parametrize("finish_moves", [True, False])
def test_a_retry_fetches_only_what_it_added(buildkite, source, finish_moves):
    first = job(state="failed", log=b"boom", artifacts={"junit.xml": junit("failed")})
    build = buildkite.add_build(first, state="failed")
    buildkite.time.tick(86_400)
    buildkite.add_build()
    source.pull()
    buildkite.retry(build, first, job(artifacts={"junit.xml": junit()}))
    build |= {"finished_at": buildkite.time.tick()} if finish_moves else {}
    assert source.has_news()
    source.pull()
    assert (len(buildkite.paths("log")), len(buildkite.paths("download"))) == (0, 1)
    assert source.column("select state from builds") == ["passed"] * 2
    assert sorted(source.column("select outcome from test_results")) == ["failed", "passed"]


def test_shifting_pages_and_a_late_finish_lose_nothing_within_the_limit(buildkite, source):
    slow = buildkite.add_build(state="running")
    source.pull()
    for _ in range(105):
        buildkite.add_build()
    slow |= {"state": "failed", "finished_at": buildkite.time.tick()}

    def start_another(request):
        if request.get("page") == "2" and len(buildkite.builds) == 106:
            buildkite.add_build()

    buildkite.before = start_another
    assert source.pull()["builds_fetched"] == 106
    assert buildkite.refused == 0 and buildkite.time.sleeps == [61, 61]
    source.pull()
    assert source.column(NUMBERS) == [each["number"] for each in buildkite.builds]


def test_syncs_that_are_killed_or_refused_anywhere_end_the_same(buildkite, source, monkeypatch):
    monkeypatch.setattr(feeds, "BATCH_ITEMS", 2)
    source.configure(backfill_builds=6)
    chance = random.Random(SEED)
    troubles = [Answer(500), HANG_UP, Answer(429, headers={"Retry-After": 999}), *[None] * 9]
    buildkite.before = buildkite.storage.before = lambda request: chance.choice(troubles)

    def add():
        buildkite.add_build(job(state="failed", log=b"boom", artifacts={"junit.xml": junit()}))

    def die_sometimes(step, done=0, total=None):
        if chance.random() < 0.15:
            raise KeyboardInterrupt

    for _ in range(8):
        add()
    for _ in range(15):
        with suppress(KeyboardInterrupt, ServiceError):
            source.pull(die_sometimes)
        if source.store.published() and chance.random() < 0.4:
            add()
    buildkite.before = buildkite.storage.before = lambda request: None
    source.pull()
    wanted = [each["number"] for each in buildkite.builds[2:]]
    joined = "builds join build_jobs using (build) join test_results using (build)"
    assert (
        source.column(f"select number from {joined} where log_tail = 'boom' order by 1") == wanted
    )
