"""A segment's rows grouped by key, so that a look-up costs microseconds and not a scan.

A segment never changes, so this is derived once and kept as a cache. Reading it needs only the
standard library and msgspec. Each field is a list of its distinct values and one code a row. A key
field also has the row numbers in the order of their codes, and the offset of each code among them.
"""

import os
import sys
import threading
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import count, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import msgspec

from warehouse.store.manifest import Segment
from warehouse.store.source import SourceStore
from warehouse.store.tables import TABLES

_FORMAT = 1


class Key(NamedTuple):
    """A field that rows are found by. Its value is the source's name and then its columns."""

    columns: tuple[str, ...]
    type: type[tuple[Any, ...]] = tuple


class Layout(NamedTuple):
    table: str
    keys: dict[str, Key]
    columns: tuple[str, ...]  # The other fields.


class Field(msgspec.Struct, array_like=True):
    values: memoryview  # MessagePack: for each column, its part of every distinct value.
    codes: memoryview
    order: memoryview
    ends: memoryview


class Adjacency:
    """Safe to share between threads. A field is decoded when it is first used."""

    def __init__(self, source: str, layout: Layout, body: bytes | memoryview) -> None:
        fields = msgspec.msgpack.decode(body, type=dict[str, Field])
        values = cache(partial(_values, source, layout, fields))
        self._fields, self._values = fields, values
        self._codes = cache(lambda name: dict(zip(values(name), count(), strict=False)))
        self._replaced_by = TABLES[layout.table].key

    def rows(
        self, by: str, keys: Iterable[object], fields: Sequence[str], dead_keys: Collection[str]
    ) -> Iterator[tuple[Any, ...]]:
        order, ends = self._fields[by].order.cast("i"), self._fields[by].ends.cast("i")
        numbers: list[int] = []
        for code in map(self._codes(by).get, keys):
            if code is not None:
                numbers += order[ends[code - 1] if code else 0 : ends[code]]
        if dead_keys and numbers:
            dead = set(map(self._codes(self._replaced_by).get, dead_keys))
            codes = self._fields[self._replaced_by].codes.cast("i")
            numbers = [number for number in numbers if codes[number] not in dead]
        if len(numbers) < 2:  # Then `itemgetter` would not give a tuple.
            return (tuple(self._cell(name, each) for name in fields) for each in numbers)
        pick = itemgetter(*numbers)
        columns = (
            itemgetter(*pick(self._fields[name].codes.cast("i")))(self._values(name))
            for name in fields
        )
        return zip(*columns, strict=True)

    def _cell(self, name: str, number: int) -> Any:
        return self._values(name)[self._fields[name].codes.cast("i")[number]]


def _values(source: str, layout: Layout, fields: dict[str, Field], name: str) -> list[Any]:
    columns: list[list[Any]] = msgspec.msgpack.decode(fields[name].values)
    if name not in layout.keys:
        return columns[0]
    make: Callable[..., Any] = tuple.__new__
    return list(map(make, repeat(layout.keys[name].type), zip(repeat(source), *columns)))


_open: WeakValueDictionary[tuple[Path, bytes], Adjacency] = WeakValueDictionary()
_deriving = threading.Lock()  # Only so that threads do not repeat each other's work.


def kept_adjacency(store: SourceStore, segment: Segment, layout: Layout) -> Adjacency | None:
    """None if it is not on disk, or is damaged, or was made from something else."""
    path, stamp = store.cache_of(segment), _stamp(segment, layout)
    if found := _open.get((path, stamp)):
        return found
    try:
        content = memoryview(path.read_bytes())
    except OSError:
        return None
    if content[:4] != _seal(stamp, content[4:]):
        return None
    return _open.setdefault((path, stamp), Adjacency(store.name, layout, content[4:]))


def derived_adjacency(store: SourceStore, segment: Segment, layout: Layout) -> Adjacency:
    with _deriving:
        if found := kept_adjacency(store, segment, layout):
            return found
        from warehouse.store.grouping import grouped_fields  # Only this needs pyarrow.

        body = msgspec.msgpack.encode(grouped_fields(store.data_dir, segment, layout))
        path, stamp = store.cache_of(segment), _stamp(segment, layout)
        with suppress(OSError):  # A full or read-only disk only costs the next process time.
            _keep(path, _seal(stamp, body) + body)
            store.collect_caches()
        return _open.setdefault((path, stamp), Adjacency(store.name, layout, body))


def _stamp(segment: Segment, layout: Layout) -> bytes:
    keys = {name: key.columns for name, key in layout.keys.items()}
    return repr((_FORMAT, sys.byteorder, segment.checksum, keys, layout.columns)).encode()


def _seal(stamp: bytes, body: bytes | memoryview) -> bytes:
    return zlib.crc32(body, zlib.crc32(stamp)).to_bytes(4)


def _keep(path: Path, content: bytes) -> None:
    """Without a flush, since the seal tells a torn file. It never revives a removed source."""
    path.parent.mkdir(exist_ok=True)
    partial_file = path.parent.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        partial_file.write_bytes(content)
        partial_file.replace(path)
    finally:
        partial_file.unlink(missing_ok=True)
