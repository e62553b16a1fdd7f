"""Syncs a list that a service keeps newest first, such as builds or pull requests.

Listing is cheap and fetching is dear. So each item is stored with a stamp of its listed state, and
is fetched only if that differs. The watermark moves when all that was listed is stored, which lets
a sync stop anywhere: the next one lists the same stretch, and skips what it has.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from connectors.http.errors import RateLimitedError, ServiceError
from warehouse.progress import Progress
from warehouse.store.batches import STAMPS, committing
from warehouse.store.draft import Draft
from warehouse.store.source import SourceStore

Item = TypeVar("Item")
Fetched = TypeVar("Fetched")

BATCH_ITEMS = 25
BATCH_SECONDS = 5

_MOST_FAILURES_IN_A_ROW = 3
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Entry(Generic[Item]):
    item: Item
    id: str
    stamp: str | None  # None until the item is ready to be fetched.
    listed_at: datetime  # The time that the list is ordered by.
    changed_at: datetime  # The time that the watermark follows.


@dataclass(frozen=True, slots=True)
class Feed(Generic[Item, Fetched]):
    name: str  # A plural noun.
    backfill: int
    overlap: timedelta  # How far behind the watermark each listing starts.
    newest: Callable[[], Iterable[Entry[Item]]]  # Everything, newest first, read lazily.
    # At least all that changed since a time, and the ids that were not ready at the last sync.
    since: Callable[[datetime, Sequence[str]], Iterable[Entry[Item]]]
    fetch: Callable[[Item], Fetched]
    store: Callable[[Draft, list[Fetched]], object]
    horizon: datetime | None = None  # What is listed before it has expired, and is not fetched.


class _Position(msgspec.Struct, frozen=True):
    backfill: int = 0  # The setting that gave the floor.
    floor: datetime | None = None  # Nothing listed before it is wanted.
    watermark: datetime | None = None  # None until the backfill is complete.
    waiting: tuple[str, ...] = ()


def any_news(store: SourceStore, feeds: Iterable[Feed[Any, Any]]) -> bool:
    """Stops listing at the first item that a sync would fetch."""
    for feed in feeds:
        position = _position(store, feed)
        if not position.watermark:
            return True
        stamps = _stamps(store)
        if any(_is_outdated(feed, each, stamps) for each in _listing(feed, position)):
            return True
    return False


def pull_feeds(
    store: SourceStore, feeds: Iterable[Feed[Any, Any]], progress: Progress
) -> dict[str, int]:
    """Returns how many items of each feed were fetched. One that fails does not stop the rest."""
    counts, failures = {}, []
    for feed in feeds:
        try:
            counts[f"{feed.name.replace(' ', '_')}_fetched"] = _pull(store, feed, progress)
        except RateLimitedError as error:
            raise RateLimitedError(
                f"{error}: what was fetched is kept, and the next sync resumes from there"
            ) from None
        except ServiceError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return counts


def _pull(store: SourceStore, feed: Feed[Item, Fetched], progress: Progress) -> int:
    progress(f"listing {feed.name}")
    position = _position(store, feed)
    listed = list(_listing(feed, position))
    ready = [each for each in listed if each.stamp]
    if position.backfill < feed.backfill:
        floor = min(each.listed_at for each in ready) if len(ready) >= feed.backfill else _LONG_AGO
        position = _Position(feed.backfill, floor)
    stamps = _stamps(store)
    outdated = [each for each in ready if _is_outdated(feed, each, stamps)]
    outdated.sort(key=lambda each: each.listed_at, reverse=True)
    for fetched in _batches(feed, outdated, progress):
        _commit(store, feed, fetched, position)
    watermark = max([position.watermark or _LONG_AGO, *(each.changed_at for each in listed)])
    waiting = tuple(each.id for each in listed if not each.stamp)
    _commit(store, feed, [], replace(position, watermark=watermark, waiting=waiting))
    return len(outdated)


def _batches(
    feed: Feed[Item, Fetched], entries: Sequence[Entry[Item]], progress: Progress
) -> Iterator[list[tuple[Entry[Item], Fetched]]]:
    """A failure is raised last, so that one bad item neither blocks the rest nor is forgotten."""
    batch: list[tuple[Entry[Item], Fetched]] = []
    failure, in_a_row, started = None, 0, time.monotonic()
    for done, entry in enumerate(entries):
        progress(f"fetching {feed.name}", done, len(entries))
        try:
            batch.append((entry, feed.fetch(entry.item)))
            in_a_row = 0
        except ServiceError as error:
            failure, in_a_row = error, in_a_row + 1
            if isinstance(error, RateLimitedError) or in_a_row == _MOST_FAILURES_IN_A_ROW:
                break
        if len(batch) == BATCH_ITEMS or time.monotonic() - started > BATCH_SECONDS:
            yield batch
            batch, started = [], time.monotonic()
    if entries:
        yield batch
    if failure:
        raise failure


def _commit(
    store: SourceStore,
    feed: Feed[Item, Fetched],
    fetched: Sequence[tuple[Entry[Item], Fetched]],
    position: _Position,
) -> None:
    with committing(store) as batch:
        if fetched:
            feed.store(batch.draft, [each for _, each in fetched])
            stamps = {_key(feed, entry): entry.stamp for entry, _ in fetched}
            batch.draft.replace(STAMPS, stamps, list(stamps.items()))
        batch.cursor[feed.name] = msgspec.json.encode(position).decode()


def _listing(feed: Feed[Item, Any], position: _Position) -> Iterator[Entry[Item]]:
    if position.watermark and position.floor:
        start = max(position.watermark - feed.overlap, position.floor)
        found = _unique(feed.since(start, position.waiting))
        yield from (each for each in found if each.listed_at >= position.floor)
        return
    floor = position.floor
    wanted = feed.backfill if position.backfill < feed.backfill else 0
    for entry in _unique(feed.newest()):
        if wanted <= 0 and floor and entry.listed_at < floor:
            return
        yield entry
        if entry.stamp and (wanted := wanted - 1) == 0:
            floor = min(floor or entry.listed_at, entry.listed_at)


def _unique(entries: Iterable[Entry[Item]]) -> Iterator[Entry[Item]]:
    """New items push others onto the next page, where we meet them again."""
    seen = set()
    for entry in entries:
        if entry.id not in seen:
            seen.add(entry.id)
            yield entry


def _position(store: SourceStore, feed: Feed[Any, Any]) -> _Position:
    manifest = store.published()
    saved = manifest.cursor.get(feed.name) if manifest else None
    position = msgspec.json.decode(saved or "{}", type=_Position)
    return replace(position, watermark=None) if position.backfill < feed.backfill else position


def _stamps(store: SourceStore) -> dict[str, str]:
    return dict(Draft(store, store.published()).rows(STAMPS, ["item", "stamp"]))


def _is_outdated(feed: Feed[Item, Any], entry: Entry[Item], stamps: dict[str, str]) -> bool:
    if feed.horizon and entry.listed_at < feed.horizon:
        return False
    return entry.stamp is not None and stamps.get(_key(feed, entry)) != entry.stamp


def _key(feed: Feed[Item, Any], entry: Entry[Item]) -> str:
    return f"{feed.name}/{entry.id}"
