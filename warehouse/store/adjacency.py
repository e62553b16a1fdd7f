"""A segment's rows grouped by key, so that a look-up costs microseconds and not a scan.

A segment never changes, so this is derived once and kept as a cache. Reading it needs only the
standard library and msgspec. Strings are held once, and everything else is arrays of integers.
"""

import os
import sys
import threading
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple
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


class Numbers(msgspec.Struct, array_like=True):
    width: Literal["B", "H", "I"]
    content: memoryview

    def view(self) -> Sequence[int]:
        return self.content.cast(self.width)


class Column(msgspec.Struct, array_like=True):
    values: memoryview  # The distinct ones, as MessagePack.
    codes: Numbers  # For each row, its value's place among them.


class Grouping(msgspec.Struct, array_like=True):
    codes: Numbers  # For each row, the number of its group.
    order: Numbers  # The rows, group after group.
    ends: Numbers  # Where each group ends in `order`.
    parts: list[Numbers]  # For each column of the key, every group's code in it.


class Content(msgspec.Struct, array_like=True):
    columns: dict[str, Column]
    groupings: dict[str, Grouping]


class Adjacency:
    """A field is decoded when it is first used. Threads may share it: at worst, both do that."""

    def __init__(self, source: str, layout: Layout, body: memoryview) -> None:
        content = msgspec.msgpack.decode(body, type=Content)
        self._source = source
        self._layout = layout
        self._columns, self._groupings = content.columns, content.groupings
        self._decoded: dict[str, Sequence[Any]] = {}
        self._coded: dict[str, dict[object, int]] = {}

    def rows(
        self, by: str, keys: Iterable[object], fields: Sequence[str], dead_keys: Collection[str]
    ) -> Iterator[tuple[Any, ...]]:
        order, ends = self._groupings[by].order.view(), self._groupings[by].ends.view()
        numbers: list[int] = []
        # In the order of the file, which the processor's cache serves best.
        for code in sorted(x for x in map(self._codes(by).get, keys) if x is not None):
            numbers += order[ends[code - 1] if code else 0 : ends[code]]
        if dead_keys and numbers:
            column = TABLES[self._layout.table].key
            dead = set(map(self._codes(column).get, dead_keys))
            codes = self._columns[column].codes.view()
            numbers = [number for number in numbers if codes[number] not in dead]
        return zip(*(self._cells(name, numbers) for name in fields if numbers), strict=True)

    def _cells(self, name: str, numbers: list[int]) -> Sequence[Any]:
        codes = (self._groupings.get(name) or self._columns[name]).codes.view()
        return _picked(self._values(name), _picked(codes, numbers))

    def _codes(self, name: str) -> dict[object, int]:
        if name not in self._coded:
            self._coded[name] = dict(zip(self._values(name), count(), strict=False))
        return self._coded[name]

    def _values(self, name: str) -> Sequence[Any]:
        if name not in self._decoded:
            is_key = name in self._groupings
            self._decoded[name] = self._keys(name) if is_key else self._column(name)
        return self._decoded[name]

    def _keys(self, name: str) -> list[Any]:
        key = self._layout.keys[name]
        parts = zip(key.columns, self._groupings[name].parts, strict=True)
        cells = (_picked(self._values(column), codes.view()) for column, codes in parts)
        make: Callable[..., Any] = tuple.__new__
        return list(map(make, repeat(key.type), zip(repeat(self._source), *cells)))

    def _column(self, name: str) -> list[Any]:
        values: list[Any] = msgspec.msgpack.decode(self._columns[name].values)
        if any(name in key.columns for key in self._layout.keys.values()):
            # Keys from different fields and segments then compare by identity.
            return [sys.intern(each) if type(each) is str else each for each in values]
        return values


def _picked(items: Sequence[Any], places: Sequence[int]) -> Sequence[Any]:
    return itemgetter(*places)(items) if len(places) > 1 else [items[each] for each in places]


_open: WeakValueDictionary[tuple[Path, bytes], Adjacency] = WeakValueDictionary()
_opening = threading.Lock()  # Only so that threads do not repeat each other's work.


def held_adjacency(store: SourceStore, segment: Segment, layout: Layout) -> Adjacency | None:
    """Only if something in this process has it open."""
    return _open.get((store.cache_of(segment), _stamp(segment, layout)))


def open_adjacency(store: SourceStore, segment: Segment, layout: Layout) -> Adjacency:
    """Derived anew if it is not on disk, or is damaged, or was made from something else."""
    if found := held_adjacency(store, segment, layout):
        return found
    path, stamp = store.cache_of(segment), _stamp(segment, layout)
    with _opening:
        if found := _open.get((path, stamp)):
            return found
        if not (body := _kept(path, stamp)):
            from warehouse.store.grouping import grouped  # Only this needs pyarrow.

            body = memoryview(msgspec.msgpack.encode(grouped(store.data_dir, segment, layout)))
            with suppress(OSError):  # A full or read-only disk only costs the next process time.
                _keep(path, _seal(stamp, body) + body)
                store.collect_caches()
        found = _open[path, stamp] = Adjacency(store.name, layout, body)
        return found


def _kept(path: Path, stamp: bytes) -> memoryview | None:
    try:
        content = memoryview(path.read_bytes())
    except OSError:
        return None
    return content[4:] if content[:4] == _seal(stamp, content[4:]) else None


def _stamp(segment: Segment, layout: Layout) -> bytes:
    keys = {name: key.columns for name, key in layout.keys.items()}
    return repr((_FORMAT, sys.byteorder, segment.checksum, keys, layout.columns)).encode()


def _seal(stamp: bytes, body: memoryview) -> bytes:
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
