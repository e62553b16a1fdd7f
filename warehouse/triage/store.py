"""Stores issues as rows, and as documents for search."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from warehouse.documents.store import Document, replace_documents
from warehouse.store.draft import Draft
from warehouse.store.schema import stored_seconds
from warehouse.triage.model import Event, Issue
from warehouse.triage.stored import (
    ISSUE_COLUMNS,
    document_path,
    event_of,
    issue_of,
    with_safest_title,
)

_MOST_FRAMES = 12


def stored_issues(draft: Draft, ids: Collection[str] | None = None) -> dict[str, Issue]:
    """Without their events."""
    rows = draft.rows("errors", ISSUE_COLUMNS, ids)
    return {row[0]: issue_of(draft.store.name, row) for row in rows}


def replace_issues(draft: Draft, issues: Sequence[Issue]) -> None:
    """Each keeps the event that is stored for it."""
    events = dict(draft.rows("error_events", ["issue", "event"], {each.id for each in issues}))
    _replace(draft, [replace(each, event=event_of(events.get(each.id))) for each in issues])


def replace_events(draft: Draft, issues: Sequence[Issue]) -> None:
    """Each with the event that was just fetched. One whose events have expired keeps its last."""
    ids = {each.id for each in issues}
    kept = dict(draft.rows("error_events", ["issue", "event"], ids))
    issues = [replace(each, event=each.event or event_of(kept.get(each.id))) for each in issues]
    rows = [(each.id, stored_seconds(each.last_seen), *_event_cells(each.event)) for each in issues]
    draft.replace("error_events", ids, rows)
    draft.replace("error_bases", ids)
    _replace(draft, issues)


def remove_issues(draft: Draft, survivors: Mapping[str, str | None]) -> None:
    """By id, each with the issue that it was merged into, or None if it was deleted."""
    gone = stored_issues(draft, survivors)
    for table in ("errors", "error_events", "error_bases", "error_places"):
        draft.replace(table, gone)
    replace_documents(draft, [], [document_path(each) for each in gone.values()])
    earlier = draft.rows("error_merges", ["issue", "short_id", "survivor"])
    moved = [(each.id, each.short_id, survivors[each.id]) for each in gone.values()]
    moved += [(key, short, survivors[into]) for key, short, into in earlier if into in survivors]
    draft.replace("error_merges", {row[0] for row in moved}, [row for row in moved if row[2]])


def expire_issues(draft: Draft, before: datetime) -> int:
    """Removes those that were last seen earlier, and returns how many."""
    old = [key for key, each in stored_issues(draft).items() if has_expired(each, before)]
    if old:
        remove_issues(draft, dict.fromkeys(old))
        draft.erase()
    return len(old)


def has_expired(issue: Issue, before: datetime | None) -> bool:
    return bool(before and issue.last_seen and issue.last_seen < before)


def restore_documents(draft: Draft) -> None:
    """A repair may have kept an issue, and lost what search reads of it."""
    tables = ("files", "chunks", "documents")
    whole = set.intersection(*({path for (path,) in draft.rows(x, ["path"])} for x in tables))
    if lost := [x for x in stored_issues(draft).values() if document_path(x) not in whole]:
        replace_issues(draft, lost)


def _replace(draft: Draft, issues: Iterable[Issue]) -> None:
    given = {each.id: with_safest_title(each) for each in issues}
    paths = {document_path(each) for each in given.values()}
    # A short id changes when its project is renamed.
    outdated = {document_path(each) for each in stored_issues(draft, given).values()} - paths
    draft.replace("errors", given, [_cells(each) for each in given.values()])
    replace_documents(draft, map(_document, given.values()), outdated)


def _cells(issue: Issue) -> tuple[Any, ...]:
    cells = (issue.id, *(getattr(issue, name) for name in ISSUE_COLUMNS[1:]))
    return tuple(stored_seconds(each) if isinstance(each, datetime) else each for each in cells)


def _event_cells(event: Event | None) -> tuple[str | None, ...]:
    if not event:
        return (None,) * 5
    whole = msgspec.json.encode(event).decode()
    return event.release, event.commit, event.environment, event.transaction, whole


def _document(issue: Issue) -> Document:
    """It has no counts, which would have it indexed again at every sync."""
    title = f"{issue.short_id}: {issue.title}"
    text = "\n".join([f"# {title}", *_lines(issue)]) + "\n"
    at = (issue.event and issue.event.at) or issue.first_seen or datetime.fromtimestamp(0, UTC)
    return Document(document_path(issue), title, text, issue.url, at, "error")


def _lines(issue: Issue) -> Iterator[str]:
    event = issue.event or Event()
    places = " and ".join(dict.fromkeys(filter(None, (issue.culprit, event.transaction))))
    yield ""
    yield f"This error is {issue.status}." + f" It happens in {places}." * bool(places)
    for raised in event.exceptions:
        yield ""
        # Indented, so that nothing in a message can be a heading.
        said = ": ".join(filter(None, (raised.type, raised.message)))
        yield from (f"    {line}" for line in said.splitlines())
        frames = [each for each in raised.frames if each.in_app] or raised.frames
        for frame in reversed(frames[-_MOST_FRAMES:]):
            file = frame.filename or frame.abs_path or frame.module or "?"
            source = " ".join((frame.context_line or "").split())
            yield f"    at {frame.function or '?'} ({file}:{frame.line or '?'}) {source}".rstrip()
