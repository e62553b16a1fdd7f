"""Finds what differs between Sentry and the store.

Sentry cannot list what has changed: resolving, merging and deleting move no date. So a sync reads
the newest issues, compares the open ones, and asks by id about each that is no longer listed.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import islice

import msgspec
from msgspec.structs import replace

from connectors.sentry.client import PAGE, Project
from warehouse.batching import batched
from warehouse.triage.model import Issue
from warehouse.triage.store import has_expired

OVERLAP = timedelta(minutes=15)  # Events arrive late.
OPEN_PAGES = 10  # Older open issues wait for a full comparison, or a webhook.

_WINDOW = timedelta(days=90)  # A list leaves out what was last seen before this.
_MOST_AGED = 100  # Of those, a full comparison asks about this many, in turn.
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


class Position(msgspec.Struct, frozen=True):
    project: int | None = None
    watermark: datetime = _LONG_AGO
    compared_at: datetime = _LONG_AGO  # When a listing of every issue last reached its end.
    aged_after: str = ""


@dataclass(frozen=True, slots=True)
class Changes:
    issues: list[Issue] = field(default_factory=list)
    gone: dict[str, str | None] = field(default_factory=dict)  # With the survivor of a merge.

    def __bool__(self) -> bool:
        return bool(self.issues or self.gone)


class Survey:
    """`position` is safe to store once all of `changes` has been."""

    def __init__(
        self,
        project: Project,
        stored: dict[str, Issue],
        position: Position,
        every: timedelta,
        horizon: datetime | None = None,
    ) -> None:
        self._horizon = horizon
        self._project = project
        self._stored = stored
        self._now = datetime.fromtimestamp(project.client.clock.now(), UTC)
        self.position = position if position.project == project.id else Position(project.id)
        self.is_full = not timedelta() <= self._now - self.position.compared_at < every
        self.listed: set[str] = set()

    def changes(self, hinted: Iterable[str] = ()) -> Iterator[Changes]:
        yield from self._everything() if self.is_full else self._recent()
        yield from self._looked_up(sorted(set(hinted) - self.listed))

    def _everything(self) -> Iterator[Changes]:
        yield from map(self._compared, self._dated(self._project.pages()))
        unlisted = sorted(self._stored.keys() - self.listed)
        aged = [each for each in unlisted if _seen(self._stored[each]) < self._now - _WINDOW]
        turn = sorted(aged, key=lambda each: each <= self.position.aged_after)[:_MOST_AGED]
        yield from self._looked_up(sorted({*unlisted} - {*aged}) + turn)
        after = turn[-1] if turn else ""
        self.position = replace(self.position, compared_at=self._now, aged_after=after)

    def _recent(self) -> Iterator[Changes]:
        start = self.position.watermark - OVERLAP
        for page in self._dated(self._project.pages()):
            yield self._compared(page)
            if page and _seen(page[-1]) < start:
                break
        floor = self._now - _WINDOW
        for number, page in enumerate(islice(self._project.pages("is:unresolved"), OPEN_PAGES), 1):
            yield self._compared(page)
            if number == OPEN_PAGES:
                floor = _seen(page[-1]) if page else self._now
        unlisted = (each for key, each in self._stored.items() if key not in self.listed)
        yield from self._looked_up(
            [each.id for each in unlisted if each.status == "unresolved" and _seen(each) > floor]
        )

    def _dated(self, pages: Iterable[list[Issue]]) -> Iterator[list[Issue]]:
        """The watermark never passes the start of the listing, whatever an event's clock said."""
        for page in pages:
            newest = max([self.position.watermark, *map(_seen, page)])
            self.position = replace(self.position, watermark=min(newest, self._now))
            yield page

    def _looked_up(self, ids: Sequence[str]) -> Iterator[Changes]:
        """Only the answer for an issue's own id can remove it."""
        for wanted in batched(ids, PAGE):
            if len(wanted) > 1:  # A server may ignore the ids, so only one page is read.
                yield self._compared(next(self._project.pages(ids=wanted)))
            for issue_id in (each for each in wanted if each not in self.listed):
                found = self._project.issue(issue_id)
                changes = self._compared([found] if found else [])
                if issue_id in self._stored and (not found or found.id != issue_id):
                    changes.gone[issue_id] = found.id if found else None
                    del self._stored[issue_id]
                yield changes

    def _compared(self, page: Iterable[Issue]) -> Changes:
        changes = Changes()
        for issue in page:
            self.listed.add(issue.id)
            if old := self._stored.get(issue.id):
                issue = with_known(issue, old)
            elif has_expired(issue, self._horizon):
                continue
            # A title changes with an event, which moves other fields, and ours may be scrubbed.
            if not old or replace(issue, title=old.title) != old:
                self._stored[issue.id] = issue
                changes.issues.append(issue)
        return changes


def with_known(issue: Issue, old: Issue) -> Issue:
    """A list has no first release, and its first sighting may be only the window's."""
    first_seen = min(filter(None, (issue.first_seen, old.first_seen)), default=None)
    first_release = issue.first_release or old.first_release
    return replace(issue, first_seen=first_seen, first_release=first_release)


def _seen(issue: Issue) -> datetime:
    return issue.last_seen or _LONG_AGO
