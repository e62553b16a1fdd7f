"""The connector of a Sentry source."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from connectors.http.client import SYSTEM_CLOCK, Client, Clock
from connectors.http.errors import RateLimitedError, ServiceError
from connectors.sentry.changes import Changes, Position, Survey
from connectors.sentry.client import SENTRY, Project
from connectors.sentry.hints import forget_hints, hints
from connectors.sentry.places import place_issues, unplaced
from warehouse.progress import Progress, unwatched
from warehouse.settings.retention import horizon
from warehouse.settings.sentry import SentrySettings
from warehouse.store.batches import committing
from warehouse.store.draft import Draft
from warehouse.store.schema import stored_seconds
from warehouse.store.source import SourceStore
from warehouse.triage.model import Issue
from warehouse.triage.store import (
    remove_issues,
    replace_events,
    replace_issues,
    restore_documents,
    stored_issues,
)

T = TypeVar("T")

BATCH_PAGES = 25
BATCH_EVENTS = 2000
BATCH_SECONDS = 5
MOST_DETAILED = 50  # An issue's first release costs a request of its own.

_MOST_FAILURES_IN_A_ROW = 3
_WORK_PER_COMMIT = 5
_RECENT = timedelta(days=7)


@contextmanager
def connected(
    settings: SentrySettings,
    source: str | None = None,
    *,
    patience: float = 0,
    clock: Clock = SYSTEM_CLOCK,
    on_wait: Progress = unwatched,
) -> Iterator[Project]:
    url, token_env = settings.api_url, settings.token_env
    with Client(SENTRY, url, token_env, patience=patience, clock=clock, on_wait=on_wait) as client:
        yield Project(client, settings, source)


def probe(settings: SentrySettings) -> str:
    with connected(settings) as project:
        newest = next(project.pages())
    state = f"last seen in {newest[0].short_id}" if newest else "with no issues"
    return f"{settings.location}, {state}"


def has_news(store: SourceStore, clock: Clock = SYSTEM_CLOCK) -> bool:
    settings = store.workspace.settings().service(store.name, SentrySettings)
    draft = Draft(store, store.published())
    stored = stored_issues(draft)
    if hints(store) or _lacking_events(draft, stored) or unplaced(store, settings.repo):
        return True
    with connected(settings, store.name, clock=clock) as project:
        survey = _survey(store, settings, project, stored)
        return survey.is_full or any(survey.changes())


def pull(store: SourceStore, progress: Progress, clock: Clock = SYSTEM_CLOCK) -> dict[str, int]:
    settings = store.workspace.settings().service(store.name, SentrySettings)
    wait = settings.wait_seconds
    try:
        with connected(settings, store.name, patience=wait, clock=clock, on_wait=progress) as api:
            counts = _pull_issues(store, settings, api, progress)
            counts["events_fetched"] = _pull_events(store, api, progress)
    except ServiceError as error:
        place_issues(store, settings.repo, progress)
        if isinstance(error, RateLimitedError):
            kept = "what was fetched is kept, and the next sync resumes from there"
            raise RateLimitedError(f"{error}: {kept}") from None
        raise
    counts["issues_placed"] = place_issues(store, settings.repo, progress)
    return counts | {"requests": api.client.requests}


def _survey(
    store: SourceStore, settings: SentrySettings, project: Project, stored: dict[str, Issue]
) -> Survey:
    manifest = store.published()
    saved = manifest.cursor.get("issues") if manifest else None
    position = msgspec.json.decode(saved or "{}", type=Position)
    oldest = horizon(store.workspace.settings().retention.event_days)
    return Survey(project, stored, position, timedelta(minutes=settings.compare_minutes), oldest)


def _pull_issues(
    store: SourceStore, settings: SentrySettings, project: Project, progress: Progress
) -> dict[str, int]:
    progress("listing issues")
    survey = _survey(store, settings, project, stored_issues(Draft(store, store.published())))
    if survey.is_full and store.published():
        with committing(store) as batch:
            restore_documents(batch.draft)
    hinted, counts = hints(store), Counter(issues_changed=0, issues_removed=0)

    def commit(found: list[Changes]) -> None:
        issues = [issue for each in found for issue in each.issues]
        gone = {key: survivor for each in found for key, survivor in each.gone.items()}
        with committing(store) as batch:
            replace_issues(batch.draft, issues)
            remove_issues(batch.draft, gone)
        counts.update(issues_changed=len(issues), issues_removed=len(gone))
        progress(f"listing issues ({len(survey.listed):,})")

    _in_batches(filter(None, survey.changes(hinted)), BATCH_PAGES, commit)
    with committing(store) as batch:
        batch.cursor["issues"] = msgspec.json.encode(survey.position).decode()
    forget_hints(store, hinted)
    return dict(counts)


def _pull_events(store: SourceStore, project: Project, progress: Progress) -> int:
    draft = Draft(store, store.published())
    wanted = _lacking_events(draft, stored_issues(draft))

    def commit(issues: list[Issue]) -> None:
        with committing(store) as batch:
            replace_events(batch.draft, issues)

    _in_batches(_with_events(project, wanted, progress), BATCH_EVENTS, commit)
    return len(wanted)


def _lacking_events(draft: Draft, stored: dict[str, Issue]) -> list[Issue]:
    """The most pressing first: open, without any event, still happening, and felt by many."""
    seen = dict(draft.rows("error_events", ["issue", "seen"]))
    newest = max((each.last_seen for each in stored.values() if each.last_seen), default=None)

    def urgency(issue: Issue) -> tuple[int, ...]:
        is_recent = bool(newest and issue.last_seen and newest - issue.last_seen < _RECENT)
        is_open, is_bare = issue.status == "unresolved", issue.id not in seen
        return is_open, is_bare, is_recent, issue.users or 0, issue.events or 0

    lacking = (x for x in stored.values() if seen.get(x.id, -1) != stored_seconds(x.last_seen))
    return sorted(lacking, key=urgency, reverse=True)


def _with_events(project: Project, issues: list[Issue], progress: Progress) -> Iterator[Issue]:
    """A failure is raised last, so that one bad event neither blocks the rest nor is forgotten."""
    failure, in_a_row = None, 0
    for done, issue in enumerate(issues):
        progress("fetching events", done, len(issues))
        try:
            event = project.event(issue.id)
            is_detailed = done < MOST_DETAILED and issue.status == "unresolved"
            if is_detailed and event and event.release and not issue.first_release:
                detail = project.issue(issue.id) or issue
                issue = replace(issue, first_release=detail.first_release)
        except ServiceError as error:
            failure, in_a_row = error, in_a_row + 1
            if isinstance(error, RateLimitedError) or in_a_row == _MOST_FAILURES_IN_A_ROW:
                break
        else:
            in_a_row = 0
            yield replace(issue, event=event)
    if failure:
        raise failure


def _in_batches(items: Iterable[T], most: int, commit: Callable[[list[T]], None]) -> None:
    """What came before a failure of the service is committed too."""
    batch: list[T] = []
    due, failure = time.monotonic() + BATCH_SECONDS, None
    try:
        for item in items:
            batch.append(item)
            if (started := time.monotonic()) > due or len(batch) == most:
                commit(batch)
                ended = time.monotonic()  # A commit costs more in a large store, so they get rarer.
                batch, due = [], ended + max(BATCH_SECONDS, _WORK_PER_COMMIT * (ended - started))
    except ServiceError as error:
        failure = error
    if batch:
        commit(batch)
    if failure:
        raise failure
