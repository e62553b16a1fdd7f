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

from warehouse.store.manifest import Manifest, Segment, segments_holding
from warehouse.store.parquet import KeyedCells, SegmentWriter, read_segments, schema_of, to_arrow
from warehouse.store.source import SourceStore
from warehouse.store.tables import TABLES

# Every query pays for each dead key and each file, so compaction bounds both.
MOST_DEAD_KEYS = 200
MOST_DEAD_SHARE = 0.25
MOST_SMALL_SEGMENTS = 4
SMALL_SHARE = 0.25
LARGE_BYTES = 16 << 20
# A file of history that reaches either is merged no more, so a write's cost has a bound.
FULL_ROWS = 100_000
FULL_BYTES = 2 << 20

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
        stored = self._tables.get(table, ())
        touched = {each.file for each in segments_holding(stored, keys)}
        segments = [self._without(table, x, keys) if x.file in touched else x for x in stored]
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
        full = [each for each in segments if TABLES[table].history and _is_full(each)]
        rest = [each for each in segments if not (full and _is_full(each))]
        limit = min(LARGE_BYTES, SMALL_SHARE * sum(each.size for each in rest))
        small = [each for each in rest if TABLES[table].history or each.size < limit]
        crowded = small if len(small) > MOST_SMALL_SEGMENTS else []
        merging = [each for each in rest if each in crowded or self._is_due(each)]
        return (
            *(each for each in full if not self._is_due(each)),
            *(new for each in full if self._is_due(each) for new in self._merged(table, [each])),
            *(each for each in rest if each not in merging),
            *(self._merged(table, merging) if merging else ()),
        )

    def _is_due(self, segment: Segment) -> bool:
        return _is_worn(segment) or (self._is_erasing and segment.dead_rows > 0)

    def _merged(self, table: str, segments: Sequence[Segment]) -> list[Segment]:
        rows = read_segments(self.store.data_dir, table, segments, schema_of(table).names)
        writer = SegmentWriter(self.store.data_dir / self._folder, table)
        writer.add(rows.sort_by(TABLES[table].key))
        return self._finished(writer)

    def _finished(self, writer: SegmentWriter) -> list[Segment]:
        segment = writer.finish()
        return (
            [replace(segment, file=posixpath.join(self._folder, segment.file))] if segment else []
        )


def _is_full(segment: Segment) -> bool:
    return segment.rows >= FULL_ROWS or segment.size >= FULL_BYTES


def _is_worn(segment: Segment) -> bool:
    return (
        len(segment.dead_keys) > MOST_DEAD_KEYS
        or segment.dead_rows > MOST_DEAD_SHARE * segment.rows
    )
