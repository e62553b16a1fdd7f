import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq
import pytest

from connectors.reports import read_report, unreadable
from connectors.retention import Expiry, apply_retention
from connectors.sentry import source as sentry_connector
from lorehouse.searching import search
from lorehouse.syncing import sync
from tests.support.buildkite import fake_buildkite
from tests.support.builds import CART, TOTAL, build, commit_of, coverage_data, results, store_builds
from tests.support.github import fake_github
from tests.support.loopback import TOKEN
from tests.support.sentry import DAY, Sentry, crash, sentry_source
from tests.support.services import TOKEN_ENV, Source
from tests.support.trees import store_files
from warehouse.answers.answer import Answer
from warehouse.builds.coverage import coverage_near
from warehouse.builds.history import full_builds
from warehouse.builds.records import Job
from warehouse.conversations import VOTES, Conversations, Question
from warehouse.errors import InputError
from warehouse.search.index import update_index
from warehouse.selection.savings import Saving, keep_saving, savings
from warehouse.sessions import Session, find_session, start_session
from warehouse.settings import parse_settings
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore

NOW = datetime.now(UTC)


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv(TOKEN_ENV, TOKEN)


def keep(workspace, **days):
    with workspace.editing_settings() as document:
        document["retention"] = days


def numbers(workspace):
    return [n for (n,) in Snapshot.newest(workspace).rows("select number from builds order by 1")]


def on_disk(store):
    """Every cell of every file, once the readers' grace is over."""
    store.collect(grace_seconds=0)
    return str([pq.ParquetFile(x).read().to_pylist() for x in store.folder.rglob("*.parquet")])


def covered(number, **fields):
    data = coverage_data({f"{TOTAL}|run": {"/ci/shop/cart.py": [5]}})
    return build(number, results(test_total=1), read_report(".coverage", data), **fields)


def test_sync_deletes_old_builds_only_when_told_and_leaves_no_trace(workspace):
    job = Job(id="j", name="tests", state="failed", log_tail="bygone log")
    reports = (results(test_bygone="bygone message"), unreadable("bygone.xml", "it is cut"))
    young = build(2, results(test_total=1), created_at=NOW - timedelta(29))
    store_builds(workspace, build(1, *reports, jobs=(job,)), young, repo=None)
    update_index(workspace, "ci")
    assert not sync(workspace)[0].notes and numbers(workspace) == [1, 2]

    keep(workspace, build_days=30)
    [outcome] = sync(workspace)
    assert outcome.notes[0].startswith("ci: deleted 1 build from before 20")
    assert (outcome.state, outcome.counts) == ("up to date", {"builds": 1, "test results": 1})
    left = on_disk(SourceStore(workspace, "ci"))
    assert "bygone" not in left and "test_total" in left
    assert apply_retention(workspace) == []


def test_the_coverage_that_select_would_use_outlives_its_days(workspace):
    store_files(workspace, CART)
    others = (covered(7, branch="idea"), covered(8, pull_request=3), build(9))
    store_builds(workspace, *map(covered, range(1, 7)), *others)
    keep(workspace, build_days=30)
    [done] = apply_retention(workspace)
    assert "deleted 4 builds" in done.note and "kept 5 for the coverage" in done.note
    assert numbers(workspace) == [2, 3, 4, 5, 6]
    assert coverage_near(Snapshot.newest(workspace), "app", [commit_of(6)]).is_trusted

    store_builds(workspace, covered(10, created_at=NOW))
    apply_retention(workspace)
    assert numbers(workspace) == [3, 4, 5, 6, 10]


def test_a_partial_build_does_not_become_whole_when_larger_ones_expire(workspace):
    whole = build(1, results(test_total=1, test_refund_total=1))
    store_builds(workspace, whole, build(2, results(test_total=1), created_at=NOW), repo=None)
    keep(workspace, build_days=30)
    apply_retention(workspace)
    assert numbers(workspace) == [2] and full_builds(Snapshot.newest(workspace), None) == []


def test_a_failure_deletes_nothing_and_stops_no_other_source(workspace):
    for source in ("one", "two"):
        young = build(2, results(test_total=2), created_at=NOW)
        store_builds(workspace, build(1, results(test_total=1)), young, source=source, repo=None)
    keep(workspace, build_days=30)
    store = SourceStore(workspace, "one")
    before = store.published()
    (store.data_dir / before.tables["test_results"][0].file).write_bytes(b"junk")
    failed, done = apply_retention(workspace)
    assert "doctor --repair" in failed.error and store.published() == before
    assert done == Expiry("two", done.note)


@pytest.mark.parametrize(
    ("kind", "fake", "add"),
    [("buildkite", fake_buildkite, "add_build"), ("github", fake_github, "add_run")],
)
def test_an_expired_build_is_not_fetched_again(workspace, kind, fake, add):
    with fake() as server:
        source = Source(workspace, kind, server)
        for days in (3.5, 0.9):  # Close enough for both to be listed again.
            server.time.now = time.time() - days * DAY
            getattr(server, add)()
        source.pull()
        old, young = source.column("select build from builds order by created_at")
        keep(workspace, build_days=2)
        apply_retention(workspace)
        assert not source.has_news()
        source.configure(backfill_builds=500)
        source.pull()
        assert source.column("select build from builds") == [young]
        assert f"/{old}'" not in on_disk(source.store)


def test_an_expired_error_is_gone_until_it_recurs(workspace):
    with Sentry() as sentry:
        sentry.time.now = time.time()
        source = sentry_source(workspace, sentry, compare_minutes=0)
        old = sentry.add(crash(("cart.py", "total", 2), value="bygone"), ago=40 * DAY)
        sentry.add(ago=DAY)
        source.pull()
        update_index(workspace, "errors")
        assert search(workspace, "bygone").results
        keep(workspace, event_days=30)
        assert "deleted 1 issue" in apply_retention(workspace)[0].note
        assert not search(workspace, "bygone").results
        assert source.pull()["events_fetched"] == 0 and "bygone" not in on_disk(source.store)
        source.configure(compare_minutes=60)
        assert not sentry_connector.has_news(source.store, sentry.time.clock)
        sentry.recur(old)
        source.pull()
        assert len(source.rows("from errors")) == 2


def test_small_state_expires_but_no_question_that_awaits_a_reply(workspace):
    talks, answer = Conversations(workspace), Answer(True, "So it is.", [], [], "records")
    for text in ("bygone", "recent", "waiting"):
        question = Question("C1", text, "thread", "U1", f"{text} words")
        talks.receive(question)
        talks.keep_answer(question, [], answer)
        talks.vote("C1", text, "U2", helpful=True)
        if text != "waiting":
            talks.settle(question)
    keep_saving(workspace, "change", Saving("app", NOW - timedelta(9), 10, 1), [])
    live = start_session(workspace, Session("live"), 3600)
    start_session(workspace, Session("bygone"), -1)
    with closing(sqlite3.connect(workspace.state_file)) as database, database:
        database.execute("update chat_questions set asked_at = '2020' where message != 'recent'")
    apply_retention(workspace)
    assert len(VOTES.rows(workspace)) == 3 and savings(workspace, ["app"]).timed

    keep(workspace, question_days=7, selection_days=7)
    apply_retention(workspace)
    assert sorted(row[4] for row in VOTES.rows(workspace)) == ["recent", "waiting"]
    assert b"bygone" not in workspace.state_file.read_bytes() and find_session(workspace, live)
    keep(workspace, selection_days="forever")
    assert not savings(workspace, ["app"]).timed


@pytest.mark.parametrize("value", ["0", "-1", '"90d"', '"90"', "1.5", "true", "999999999999"])
def test_a_bad_number_of_days_is_named(value):
    with pytest.raises(InputError, match="build_days"):
        parse_settings(f"[retention]\nbuild_days = {value}")
