"""How a service's rows are stored: a batch at a time, each with the cursor that follows it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from msgspec.structs import replace

from warehouse.errors import DamagedError
from warehouse.store.draft import Draft
from warehouse.store.manifest import Segment
from warehouse.store.parquet import verify_segment
from warehouse.store.source import SourceStore

STAMPS = "stamps"  # The table that says which items need not be fetched again.


@dataclass(frozen=True, slots=True)
class Batch:
    draft: Draft
    cursor: dict[str, str]  # Change it in place.


@contextmanager
def committing(store: SourceStore) -> Iterator[Batch]:
    """Rows and cursor are published together, or not at all. The caller holds the lock."""
    base = store.published()
    batch = Batch(Draft(store, base), dict(base.cursor) if base else {})
    yield batch
    kind = store.workspace.settings().source(store.name).kind
    manifest = batch.draft.manifest(kind=kind, cursor=batch.cursor)
    if not base or _filled(base.tables) != _filled(manifest.tables):
        store.publish(manifest)
    elif base.cursor != batch.cursor:  # The same version, so nothing derived falls behind.
        store.publish(replace(base, cursor=batch.cursor))


def salvage(store: SourceStore) -> None:
    """Keep every file that can still be read, since a service may no longer have those rows."""
    try:
        manifest = store.published()
    except DamagedError:
        store.set_aside()
        return
    if manifest:
        tables = {
            table: tuple(each for each in segments if _is_whole(store, each))
            for table, segments in manifest.tables.items()
            if table != STAMPS  # They would vouch for the rows that were lost.
        }
        store.publish(Draft(store, replace(manifest, tables=tables)).manifest(cursor={}))


def _is_whole(store: SourceStore, segment: Segment) -> bool:
    try:
        verify_segment(store.data_dir, segment)
    except DamagedError:
        return False
    return True


def _filled(tables: dict[str, tuple[Segment, ...]]) -> dict[str, tuple[Segment, ...]]:
    return {table: segments for table, segments in tables.items() if segments}
