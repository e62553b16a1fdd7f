"""Reads the issues that a sync has stored."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from warehouse.settings.sentry import SentrySettings
from warehouse.store.snapshot import Snapshot, literals
from warehouse.text.redaction import MARK
from warehouse.triage.model import Event, Issue
from warehouse.triage.references import Reference

ISSUE_COLUMNS = (
    *("issue", "short_id", "title", "culprit", "level", "status", "substatus", "events", "users"),
    *("first_seen", "last_seen", "first_release", "url"),
)
OPEN = "status = 'unresolved'"
MOST_PRESSING = f"{OPEN} desc, users desc, events desc, last_seen desc, source, issue"
PLACED_ON = "placed_on"  # In the cursor: the repository's version when frames were last placed.


class ErrorPlace(NamedTuple):
    source: str
    repo: str
    path: str
    key: str
    line: int | None


def error_sources(snapshot: Snapshot) -> dict[str, SentrySettings]:
    """Those in scope that have been synced."""
    names = [name for name, each in snapshot.manifests.items() if each.kind == "sentry"]
    known = snapshot.workspace.settings().sources if names else {}
    return {name: each for name in names if isinstance(each := known.get(name), SentrySettings)}


def issues_where(
    snapshot: Snapshot,
    condition: str = "true",
    limit: int | None = None,
    *,
    order: str = MOST_PRESSING,
    with_events: bool = True,
) -> list[Issue]:
    """`condition` and `order` are SQL over `source` and `ISSUE_COLUMNS`."""
    rows = snapshot.rows(
        f"""select source, {", ".join(ISSUE_COLUMNS)} from stored_errors where {condition}
            order by {order} {"" if limit is None else f"limit {limit:d}"}"""
    )
    events = {}
    if rows and with_events:
        sql = f"""select source, issue, event from stored_error_events
                  where issue in ({literals(row[1] for row in rows)})"""
        events = {(source, issue): event for source, issue, event in snapshot.rows(sql)}
    return [issue_of(row[0], row[1:], events.get(row[:2])) for row in rows]


def count_where(snapshot: Snapshot, condition: str) -> int:
    return int(snapshot.rows(f"select count(*) from stored_errors where {condition}")[0][0])


def issues_named(snapshot: Snapshot, reference: Reference) -> list[Issue]:
    """One for each source that has it. An issue that was merged gives the survivor."""
    sources = error_sources(snapshot).items()
    if not (names := [x for x, each in sources if reference.fits(x, each.organisation)]):
        return []
    column = "issue" if reference.is_id else "upper(short_id)"
    named = f"source in ({literals(names)}) and {column} = {literals([reference.key])}"
    merged = f"(source, issue) in (select source, survivor from stored_error_merges where {named})"
    found = issues_where(snapshot, named) or issues_where(snapshot, merged)
    return [x for x in found if reference.host and reference.host in (x.url or "")] or found


def passing_through(repo: str, path: str, keys: Collection[str] = ()) -> str:
    """A condition for `issues_where`: the stack has a frame in these symbols, or their members.

    With no keys, it is anywhere in the file, or in the folder if `path` is "" or ends in "/".
    """
    return having_place(place_condition(repo, path, keys))


def having_place(condition: str) -> str:
    return f"(source, issue) in (select source, issue from stored_error_places where {condition})"


def place_condition(repo: str, path: str, keys: Collection[str] = ()) -> str:
    quoted = literals([path])
    file = f"path = {quoted}" if path and path[-1] != "/" else f"starts_with(path, {quoted})"
    inside = " or ".join(f"starts_with(key || '.', {literals([f'{key}.'])})" for key in keys if key)
    return f"repo = {literals([repo])} and {file} and ({inside or 'true'})"


def places_of(snapshot: Snapshot, issues: Sequence[Issue]) -> dict[str, list[ErrorPlace]]:
    """By `subject_of_issue`, innermost first. Only in repositories that are in scope."""
    subjects = {(each.source, each.id): subject_of_issue(each) for each in issues}
    sql = f"""select issue, source, repo, path, key, line from stored_error_places
              where issue in ({literals(each.id for each in issues)}) order by depth"""
    found: dict[str, list[ErrorPlace]] = {}
    for issue, *cells in snapshot.rows(sql) if issues else ():
        place = ErrorPlace(*cells)
        if place.repo in snapshot.repos and (subject := subjects.get((place.source, issue))):
            found.setdefault(subject, []).append(place)
    return found


def is_placed_on_today(snapshot: Snapshot, place: ErrorPlace) -> bool:
    """If not, the repository has been synced since, and the line may have moved."""
    placed_on = snapshot.manifests[place.source].cursor.get(PLACED_ON)
    return placed_on == snapshot.repos[place.repo].version


def subject_of_issue(issue: Issue) -> str:
    return f"{issue.source}:{issue.short_id}"


def document_path(issue: Issue) -> str:
    return f"issue/{issue.short_id}"


def issue_of(source: str, cells: Sequence[Any], event: str | None = None) -> Issue:
    """From a row of `ISSUE_COLUMNS`."""
    fields = dict(zip(("id", *ISSUE_COLUMNS[1:]), cells, strict=True))
    for name in ("first_seen", "last_seen"):
        if fields[name] is not None:
            fields[name] = datetime.fromtimestamp(fields[name], UTC)
    return Issue(source=source, event=event_of(event), **fields)


def with_safest_title(issue: Issue) -> Issue:
    """Only an event says which words are its user's name."""
    is_safer = issue.event and issue.event.title.count(MARK) > issue.title.count(MARK)
    return replace(issue, title=issue.event.title) if issue.event and is_safer else issue


def event_of(stored: str | None) -> Event | None:
    return msgspec.json.decode(stored, type=Event) if stored else None
