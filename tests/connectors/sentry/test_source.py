import hmac
import json

import pytest

from connectors.http.errors import RateLimitedError, ServiceError
from connectors.sentry import changes
from connectors.sentry import source as connector
from lorehouse.issues import find_issue
from tests.benchmarks import sentry_scale
from tests.support.api import api_client
from tests.support.loopback import Answer
from tests.support.sentry import DAY, Sentry, crash
from tests.support.services import TOKEN_ENV
from warehouse.errors import InputError
from warehouse.store.batches import salvage


def states(source):
    return dict(source.rows("select short_id, status from errors"))


def has_news(source):
    source.server.requests.clear()
    return connector.has_news(source.store, source.server.time.clock)


@pytest.mark.parametrize("sentry", [False, True], ids=["sentry", "glitchtip"], indirect=True)
def test_changes_that_move_no_date_are_learnt(source, sentry):
    sentry.page_size = 2  # A short page is not the end.
    kept, resolved, merged, deleted, pending = (sentry.add(ago=n * DAY) for n in range(5))
    reopened = sentry.add(ago=9 * DAY, status="resolved")
    sentry.add(project=7)
    source.pull()
    assert len(states(source)) == 6 and not has_news(source)
    resolved.status, reopened.status, pending.status = "resolved", "unresolved", "pending_deletion"
    sentry.merge(merged, kept)
    sentry.delete(deleted)
    assert has_news(source) and source.pull()["events_fetched"] == 0
    assert states(source) == {"SHOP-1": "unresolved", "SHOP-2": "resolved", "SHOP-6": "unresolved"}
    assert len(source.rows("select 1 from stored_documents")) == 3
    assert find_issue(source.workspace, merged.short_id).id == kept.id
    assert not has_news(source)


def test_counts_are_for_life_and_an_issue_outside_the_window_stays(source, sentry):
    first_seen = sentry.time.now - 200 * DAY
    sentry.add(ago=80 * DAY, count=50, before_window=45, first_seen=first_seen)
    source.pull()
    sentry.time.tick(20 * DAY)
    source.pull()
    assert source.rows("select events, epoch(first_seen_at) from errors") == [(50, first_seen)]
    assert not has_news(source) and len(sentry.requests) == 2


def test_events_come_most_pressing_first_and_again_only_after_a_recurrence(source, sentry):
    closed, small, large = (
        sentry.add(status="resolved", users=99),
        sentry.add(),
        sentry.add(users=5),
    )
    sentry.add().event = None  # Expired.
    source.pull()
    order = [*dict.fromkeys(path.split("/")[-4] for path in sentry.paths("latest"))]
    assert (order[0], order[-1]) == (large.id, closed.id)
    sentry.recur(small, crash(value="'tax'"))
    assert source.pull()["events_fetched"] == 1
    assert find_issue(source.workspace, small.id).event.exceptions[0].message == "'tax'"


def test_a_releases_commit_is_looked_for_in_each_place(source, sentry):
    for release in ("a", "web/1 +2", "unknown"):
        sentry.add(crash(release=release))
    sentry.last_commits["a"], sentry.release_commits["web/1 +2"] = "a" * 40, ["b" * 40, "c" * 40]
    source.pull()
    assert source.rows('select first_release, "commit" from errors order by id') == [
        ("a", "a" * 40),
        ("web/1 +2", "b" * 40),
        ("unknown", None),
    ]


def test_a_users_name_stays_out_of_the_title(source, sentry):
    group = sentry.add(crash(value="no cart for Ada King", user={"name": "Ada King"}))
    source.pull()
    group.status = "ignored"
    source.pull()
    for table in ("errors", "error_events", "files", "documents"):
        assert "Ada" not in repr(source.rows(f"select * from stored_{table}"))


def test_a_failure_removes_nothing_and_a_limit_is_waited_out(source, sentry):
    sentry.add()
    source.pull()
    sentry.scopes.clear()
    with pytest.raises(ServiceError, match="needs event:read"):
        source.pull()
    sentry.scopes.add("event:read")

    def limited(seconds):
        reset = {"X-Sentry-Rate-Limit-Reset": int(sentry.time.now) + seconds}
        answers = [Answer(429, {}, reset | {"X-Sentry-Rate-Limit-Remaining": 0})]
        sentry.before = lambda request: answers.pop() if answers else None

    limited(3600)
    with pytest.raises(RateLimitedError, match="resumes"):
        source.pull()
    limited(5)
    source.pull()
    assert sentry.time.sleeps == [6] and states(source) == {"SHOP-1": "unresolved"}


def test_old_issues_of_a_large_project_wait_for_a_webhook_or_a_full_comparison(
    source, sentry, monkeypatch
):
    monkeypatch.setenv("LOREHOUSE_WEBHOOK_SECRET", "shared")
    monkeypatch.setattr(changes, "OPEN_PAGES", 2)
    sentry.page_size = 2
    *_, deleted, resolved = (sentry.add(ago=n * DAY) for n in range(9))
    source.pull()
    resolved.status = "resolved"
    sentry.delete(deleted)
    assert not has_news(source) and len(sentry.requests) == 3
    api = api_client(source.workspace, needs_tokens=True)

    def send(project, secret=b"shared"):
        issue = {"id": resolved.id, "project": {"id": project}, "permalink": None}
        body = json.dumps({"action": "resolved", "data": {"issue": issue}}, indent=3).encode()
        signature = hmac.digest(secret, body, "sha256").hex()
        headers = {"Sentry-Hook-Resource": "issue", "Sentry-Hook-Signature": signature}
        return api.post("/v1/webhooks/sentry", content=body, headers=headers).status_code

    assert (send("42", b"wrong"), send("7"), api.synced) == (401, 202, [])
    assert (send("42"), api.synced, has_news(source)) == (202, ["errors"], True)
    source.pull()
    assert states(source)["SHOP-9"] == "resolved" and not has_news(source)
    sentry.time.tick(DAY)
    source.pull()
    assert "SHOP-8" not in states(source)


def test_a_killed_and_troubled_sync_loses_and_doubles_nothing(workspace, sentry):
    source = sentry_scale.fill(workspace, sentry, 130)
    sentry_scale.killed_pull(source, "/latest/", 25, batch=10)
    assert 0 < source.column("select count(*) from stored_error_events")[0] < 25
    assert sentry_scale.troubled_pull(source, 130) == 1
    sentry_scale.check_whole(source)
    assert not has_news(source) and len(sentry.requests) == 3


def test_a_repair_is_followed_by_whole_documents(source, sentry):
    sentry.add()
    source.pull()
    for segment in source.store.published().tables["chunks"]:
        (source.store.data_dir / segment.file).write_bytes(b"damaged")
    salvage(source.store)
    assert source.pull()["events_fetched"] == 0
    assert source.column("select distinct path from stored_chunks") == ["issue/SHOP-1"]


def test_an_issue_is_found_however_it_is_named(source, sentry, tmp_path):
    workspace, stored = source.workspace, sentry.add()
    source.pull()
    sentry.requests.clear()
    for name in (
        *("1001", "shop-1", "errors:SHOP-1", "https://acme.sentry.io/issues/SHOP-1/?project=42"),
        "https://sentry.io/organizations/acme/issues/1001/events/latest/",
        "<https://sentry.io/acme/shop/issues/1001/|a label>",
    ):
        assert find_issue(workspace, name).id == stored.id
    assert sentry.requests == []
    assert find_issue(workspace, sentry.add().short_id).event.exceptions
    (file := tmp_path / "event.json").write_text(json.dumps(crash()), "utf-16")
    assert find_issue(workspace, str(file)).title == "KeyError: 'price'"
    for name, visible in [
        *((str(file), ["errors"]), ("SHOP-1", []), ("SHOP-99", None), ("../x", None)),
        ("https://other.sentry.io/issues/1001/", None),
        ("https://github.com/acme/shop/issues/1001", None),
    ]:
        with pytest.raises(InputError):
            find_issue(workspace, name, visible)


def test_add_finds_the_region_and_needs_only_event_read(cli, workspace, sentry):
    options = ("--api-url", sentry.origin, "--token-env", TOKEN_ENV)
    with Sentry() as region:
        sentry.region = region.origin
        cli.ok("add", "sentry", "https://acme.sentry.io/projects/shop/?project=42", *options)
    assert workspace.settings().source("shop-sentry").api_url == region.url
    sentry.scopes = {"event:read"}
    assert "project:read" in cli.run("add", "sentry", "acme/shop", *options).error
    sentry.add()
    cli.ok("add", "sentry", "acme/shop", *options)
    assert workspace.settings().source("shop-sentry").project_id == 42
    for pasted, said in [(sentry.dsn, "DSN"), ("shop", "ORG/PROJECT")]:
        assert said in cli.run("add", "sentry", pasted, *options).error
    assert "--api-url" in cli.run("add", "sentry", f"{sentry.origin}/acme/shop/").error
