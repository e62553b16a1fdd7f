import random

import pytest

from connectors.reports import read_report, unreadable
from tests.support.builds import CART, REFUND, TOTAL, build, commit_of, results, store_builds
from tests.support.trees import store_files
from warehouse.builds.history import full_builds, histories
from warehouse.builds.records import Job
from warehouse.status import status
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore


@pytest.fixture
def stored(workspace):
    store_files(workspace, CART)

    def store(*builds):
        store_builds(workspace, *builds)
        return Snapshot.newest(workspace)

    return store


def job(id, name="tests", state="passed", **fields):
    return Job(id=id, name=name, state=state, **fields)


def test_storing_twice_changes_nothing(workspace):
    given = build(1, results("a", test_total="no"), jobs=(job("a", log_tail="x"),))
    assert store_builds(workspace, given) == 1
    before = SourceStore(workspace, "ci").published()
    assert store_builds(workspace, given) == 0
    assert SourceStore(workspace, "ci").published() == before


def test_a_log_or_report_that_has_expired_is_kept(stored):
    stored(build(1, results("a", test_total=1), jobs=(job("a", log_tail="kept"),)))
    snapshot = stored(build(1, unreadable("junit.xml", "expired", job="a"), jobs=(job("a"),)))
    assert snapshot.rows("select log_tail from build_jobs") == [("kept",)]
    assert snapshot.rows("select test_id, outcome from test_results") == [(TOTAL, "passed")]


def test_logs_and_messages_are_cleaned_and_redacted(stored):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    log = f"\x1b_bk;t=17\x07\x1b[31mtoken {secret[:9]}\x1b[0m{secret[9:]}\r\n10%\r100%\n"
    snapshot = stored(build(1, results(test_total=secret), jobs=(job("a", log_tail=log),)))
    [(tail,)] = snapshot.rows("select log_tail from build_jobs")
    assert tail.startswith("token ") and tail.endswith("\n100%\n")
    assert secret[4:] not in repr([tail, snapshot.rows("from test_results")])


def test_status_shows_an_unreadable_report_until_it_is_read(workspace, stored):
    snapshot = stored(build(1, results(name="a.xml", x=1), read_report("junit.xml", b"<testsuite")))
    [problem] = status(workspace, ["ci"]).sources[0].problems
    assert (problem.path, "cut short" in problem.reason) == ("build 1: junit.xml", True)
    assert full_builds(snapshot, "app") == []
    assert len(full_builds(stored(build(1, results(test_total=1))), "app")) == 1
    assert status(workspace, ["ci"]).sources[0].problems == []


def test_a_retry_that_passes_is_a_flake_and_another_platform_is_not(stored):
    jobs = (job("a", retried=True), job("b", attempt=2), job("w", "windows", "failed"))
    snapshot = stored(
        build(
            1,
            results("b", test_total=1, test_refund_total=1),
            results("a", test_total="no", test_refund_total=1),
            results("w", test_total=1, test_refund_total="no"),
            jobs=jobs,
        )
    )
    known = histories(snapshot, "app")
    assert [(known[x].flakes, known[x].failures) for x in (TOTAL, REFUND)] == [(1, 0), (0, 1)]
    [full] = full_builds(snapshot, "app")
    assert (full.flaky, full.failed) == ({TOTAL}, {REFUND})


def test_a_rebuild_shows_a_flake_and_a_fix_does_not(stored):
    snapshot = stored(
        build(1, results(test_total=1, test_refund_total="no")),
        build(2, results(test_total="no", test_refund_total=2)),
        build(3, results(test_total=3, test_refund_total=2), commit=commit_of(2)),
        build(4, results(test_total=90, test_refund_total=2)),
    )
    known = histories(snapshot, "app")
    assert (known[TOTAL].is_flaky, known[REFUND].is_flaky) == (True, False)
    assert (known[TOTAL].seconds, known[TOTAL].builds_since_failure) == (3, 2)


def test_only_whole_finished_builds_are_replayed(stored):
    whole = results(test_total=1, test_refund_total=2)
    snapshot = stored(
        build(1, whole),
        build(2, results(test_total=1)),
        build(3, whole, state="canceled"),
        build(4, whole, whole_suite=False),
        build(
            5, results("a", test_total=1, test_refund_total=2), jobs=(job("a", shard=1, shards=2),)
        ),
    )
    [full] = full_builds(snapshot, "app")
    assert (full.commit, full.seconds) == (commit_of(1), {TOTAL: 1, REFUND: 2})


def test_any_order_of_upserts_leaves_the_last_of_each(stored):
    chance, expected = random.Random(5), {}
    for seconds in range(25):
        number, name = chance.randrange(1, 5), chance.choice("ab")
        expected[f"b{number}", name] = seconds
        snapshot = stored(build(number, results(name, test_total=seconds)))
    rows = snapshot.rows("select build, job, seconds from test_results")
    assert sorted(rows) == sorted((*key, seconds) for key, seconds in expected.items())
