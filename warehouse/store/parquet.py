"""Reading and writing single Parquet files with pyarrow."""

import os
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow.fs import LocalFileSystem

from warehouse.disk import flush
from warehouse.errors import DamagedError
from warehouse.integrity import checksum_of
from warehouse.store.manifest import Segment, marks_of, segments_holding, verify_segment
from warehouse.store.tables import TABLES

_LEAST_ROWS_FOR_DICTIONARY = 1000  # Smaller groups hold large values, which never repeat.
_CACHED_GROUPS = 8
_ARROW_TYPES = {
    "varchar": pa.string(),
    "integer": pa.int32(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "blob": pa.binary(),
}


@cache
def schema_of(table: str) -> pa.Schema:
    types = TABLES[table].column_types()
    return pa.schema([(name, _ARROW_TYPES[kind]) for name, kind in types.items()])


def to_arrow(table: str, source: str, rows: Sequence[Sequence[Any]]) -> pa.Table:
    """Each row holds the table's columns in order, without `source`."""
    if not rows:
        return schema_of(table).empty_table()
    columns = [*zip(*rows, strict=True), pa.repeat(source, len(rows))]
    return pa.table(columns, schema=schema_of(table))


class SegmentWriter:
    """Writes one file, a row group at a time, so that a table is never held in memory whole."""

    def __init__(self, folder: Path, table: str) -> None:
        self._path = folder / f"{table}-{os.urandom(8).hex()}.parquet"
        self._table = table
        self._waiting = schema_of(table).empty_table()
        self._rows = 0
        self._keys: set[str] = set()

    def add(self, rows: pa.Table) -> None:
        """Rows in the order of their keys let a look-up skip the other row groups."""
        if (spec := TABLES[self._table]).history:
            self._keys.update(pc.unique(rows[spec.key]).to_pylist())
        self._waiting = pa.concat_tables([self._waiting, rows])
        self._write(len(self._waiting) - len(self._waiting) % TABLES[self._table].group_rows)

    def finish(self) -> Segment | None:
        """None if no row was added."""
        self._write(len(self._waiting))
        if not self._rows:
            return None
        self._writer.close()
        flush(self._path)
        size, checksum = self._path.stat().st_size, checksum_of(self._path)
        marks = marks_of(sorted(self._keys)) or None
        return Segment(self._path.name, size, checksum, self._rows, marks=marks)

    def _write(self, count: int) -> None:
        if count:
            self._writer.write_table(self._waiting[:count], TABLES[self._table].group_rows)
            self._waiting = self._waiting.take(pa.arange(count, len(self._waiting)))
            self._rows += count

    @cached_property
    def _writer(self) -> pq.ParquetWriter:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        spec = TABLES[self._table]
        return pq.ParquetWriter(
            str(self._path),
            schema_of(self._table),
            filesystem=LocalFileSystem(),
            compression="zstd",
            use_dictionary=spec.group_rows >= _LEAST_ROWS_FOR_DICTIONARY,
            write_statistics=[spec.key, "source"],
            write_page_checksum=True,
        )


def read_segments(
    folder: Path,
    table: str,
    segments: Iterable[Segment],
    columns: Sequence[str],
    keys: Collection[str] | None = None,
) -> pa.Table:
    key = TABLES[table].key
    needed = list(dict.fromkeys([key, *columns]))
    wanted = None if keys is None else sorted(keys)
    parts = [schema_of(table).empty_table().select(needed)]
    for segment in segments if keys is None else segments_holding(segments, keys):
        verify_segment(folder, segment, afresh=False)
        rows = _read_file(folder / segment.file, needed, wanted)
        if wanted is not None:
            rows = rows.filter(_among(rows[key], wanted))
        if segment.dead_keys:
            rows = rows.filter(pc.invert(_among(rows[key], segment.dead_keys)))
        parts.append(rows)
    return pa.concat_tables(parts).select(list(columns))


class KeyedCells:
    """One column of a table with one row a key, read a row group at a time as it is asked for."""

    def __init__(self, folder: Path, table: str, segments: Iterable[Segment], column: str) -> None:
        self._column = column
        self._places: dict[str, tuple[Path, int]] = {}
        self._files: dict[Path, pq.ParquetFile] = {}
        self._group = lru_cache(_CACHED_GROUPS)(self._read_group)
        for segment in segments:
            verify_segment(folder, segment, afresh=False)
            path, dead = folder / segment.file, set(segment.dead_keys)
            with _reading(path):
                file = self._files[path] = _open(path)
                keys = file.read([TABLES[table].key], use_threads=False)[0].to_pylist()
            self._places |= {key: (path, row) for row, key in enumerate(keys) if key not in dead}

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> Any:
        path, row = self._places[key]
        group, offset = divmod(row, self._files[path].metadata.row_group(0).num_rows)
        return self._group(path, group)[offset].as_py()

    def _read_group(self, path: Path, group: int) -> pa.ChunkedArray:
        with _reading(path):
            return self._files[path].read_row_group(group, [self._column], use_threads=False)[0]


def _among(column: pa.ChunkedArray, values: Sequence[str]) -> pa.ChunkedArray:
    return pc.is_in(column, value_set=pa.array(values, pa.string()))


def _read_file(path: Path, columns: list[str], wanted: list[str] | None) -> pa.Table:
    """Read the row groups that may hold a wanted key, which is the first column."""
    with _reading(path), _open(path) as file:
        groups = [
            number
            for number in range(file.num_row_groups)
            if wanted is None or _may_hold(file.metadata.row_group(number), wanted)
        ]
        return file.read_row_groups(groups, columns=columns)


def _open(path: Path) -> pq.ParquetFile:
    return pq.ParquetFile(pa.OSFile(str(path)), page_checksum_verification=True)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise DamagedError(f"{path} cannot be read: run `lorehouse doctor --repair`") from error


def _may_hold(group: pq.RowGroupMetaData, wanted: list[str]) -> bool:
    bounds = group.column(0).statistics
    if not bounds or not bounds.has_min_max:
        return True
    first = bisect_left(wanted, bounds.min)
    return first < len(wanted) and bool(wanted[first] <= bounds.max)
