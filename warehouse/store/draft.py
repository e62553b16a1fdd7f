"""The next version of a source's tables, built beside the one that readers see."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from warehouse.store.manifest import Manifest, Segment
from warehouse.store.parquet import KeyedCells, SegmentWriter, read_segments, schema_of, to_arrow
from warehouse.store.source import SourceStore
from warehouse.store.tables import TABLES

# Every query pays for each dead key and each file, so compaction bounds both.
MOST_DEAD_KEYS = 200
MOST_DEAD_SHARE = 0.25
MOST_SMALL_SEGMENTS = 4
SMALL_SHARE = 0.25
LARGE_BYTES = 16 << 20

Rows: TypeAlias = "Sequence[Sequence[Any]] | pa.Table"


class Draft:
    def __init__(self, store: SourceStore, base: Manifest | None, folder: str = "") -> None:
        """New files go in `folder`, relative to the store's data."""
        self.store = store
        self._folder = folder
        self._base = base or Manifest(version="", synced_at=datetime.now(UTC))
        self._tables = dict(self._base.tables)
        self._is_erasing = False

    def erase(self) -> None:
        """Leave no dead row in this version's files, and tell the search index to do the same."""
        self._is_erasing = True

    def holds(self, table: str) -> bool:
        return bool(self._tables.get(table))

    def manifest(self, **changes: Any) -> Manifest:
        stamp: dict[str, Any] = {"version": os.urandom(8).hex(), "synced_at": datetime.now(UTC)}
        if self._is_erasing:
            self._tables = {name: self._compacted(name, [*of]) for name, of in self._tables.items()}
            stamp["inputs"] = self._base.inputs | {"erasure": os.urandom(8).hex()}
        return replace(self._base, tables=dict(self._tables), **(stamp | changes))

    def scan(
        self, table: str, columns: Sequence[str], keys: Collection[str] | None = None
    ) -> pa.Table:
        return read_segments(self.store.data_dir, table, self._tables.get(table, ()), columns, keys)

    def rows(
        self, table: str, columns: Sequence[str], keys: Collection[str] | None = None
    ) -> list[tuple[Any, ...]]:
        found = self.scan(table, columns, keys)
        return list(zip(*(column.to_pylist() for column in found.columns), strict=True))

    def replace(self, table: str, keys: Collection[str], rows: Rows = ()) -> None:
        """Drop every row of `keys`, then add `rows`."""
        with self.replacing(table, keys) as add:
            add(self._as_arrow(table, rows).sort_by(TABLES[table].key))

    @contextmanager
    def replacing(self, table: str, keys: Collection[str]) -> Iterator[Callable[[Rows], None]]:
        """As `replace`, for rows that come in parts. They are written as they come."""
        writer = SegmentWriter(self.store.data_dir / self._folder, table)
        yield lambda rows: writer.add(self._as_arrow(table, rows))
        segments = [self._without(table, each, keys) for each in self._tables.get(table, ())]
        self._tables[table] = self._compacted(table, [*segments, *self._finished(writer)])

    def cells(self, table: str, column: str) -> KeyedCells:
        return KeyedCells(self.store.data_dir, table, self._tables.get(table, ()), column)

    def _as_arrow(self, table: str, rows: Rows) -> pa.Table:
        return rows if isinstance(rows, pa.Table) else to_arrow(table, self.store.name, rows)

    def _without(self, table: str, segment: Segment, keys: Collection[str]) -> Segment:
        if not keys:
            return segment
        dying = read_segments(self.store.data_dir, table, [segment], [TABLES[table].key], keys)[0]
        return replace(
            segment,
            dead_keys=(*segment.dead_keys, *pc.unique(dying).to_pylist()),
            dead_rows=segment.dead_rows + len(dying),
        )

    def _compacted(self, table: str, segments: list[Segment]) -> tuple[Segment, ...]:
        """Rewrite segments that are worn by deletions, and small ones once there are many."""
        segments = [each for each in segments if each.dead_rows < each.rows]
        limit = min(LARGE_BYTES, SMALL_SHARE * sum(each.size for each in segments))
        small = [each for each in segments if each.size < limit]
        crowded = small if len(small) > MOST_SMALL_SEGMENTS else []
        merging = [
            each
            for each in segments
            if each in crowded or _is_worn(each) or (self._is_erasing and each.dead_rows)
        ]
        if not merging:
            return tuple(segments)
        rows = read_segments(self.store.data_dir, table, merging, schema_of(table).names)
        writer = SegmentWriter(self.store.data_dir / self._folder, table)
        writer.add(rows.sort_by(TABLES[table].key))
        return (*(each for each in segments if each not in merging), *self._finished(writer))

    def _finished(self, writer: SegmentWriter) -> list[Segment]:
        segment = writer.finish()
        return (
            [replace(segment, file=posixpath.join(self._folder, segment.file))] if segment else []
        )


def _is_worn(segment: Segment) -> bool:
    return (
        len(segment.dead_keys) > MOST_DEAD_KEYS
        or segment.dead_rows > MOST_DEAD_SHARE * segment.rows
    )
