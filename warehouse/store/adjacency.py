"""A segment's rows grouped by key, so that a look-up costs microseconds and not a scan.

A segment never changes, so this is derived once and kept as a cache. Reading it needs only the
standard library and msgspec. Strings are held once, and everything else is arrays of integers.
"""

import os
import sys
import threading
import zlib
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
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

_FORMAT = 2
HASH_MASK = 0xFFFFFFFF
# How many times dearer it is to decode a value, or find a key, alone than with all the others.
_LONE_VALUE_COST = 2
_LONE_KEY_COST = 8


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
    values: memoryview  # The distinct ones, as a MessagePack array.
    bounds: Numbers  # Where each of them starts, and the last one ends.
    codes: Numbers  # For each row, its value's place among them.


class Grouping(msgspec.Struct, array_like=True):
    codes: Numbers  # For each row, the number of its group.
    order: Numbers  # The rows, group after group.
    ends: Numbers  # Where each group ends in `order`.
    parts: list[Numbers]  # For each column of the key, every group's code in it.
    hashes: Numbers  # Of every group's key, ascending.
    by_hash: Numbers  # The groups, in that order.


class Content(msgspec.Struct, array_like=True):
    columns: dict[str, Column]
    groupings: dict[str, Grouping]


class Adjacency:
    """Decodes only what is asked for, until so much is asked that the whole field pays.

    So a short walk pays for what it touches, and a long-lived process ends up with plain lists
    and dictionaries. Threads may share it: at worst, both decode a field.
    """

    def __init__(self, source: str, layout: Layout, body: memoryview) -> None:
        content = msgspec.msgpack.decode(body, type=Content)
        self._source = source
        self._layout = layout
        self._columns, self._groupings = content.columns, content.groupings
        self._decoded: dict[str, Sequence[Any]] = {}
        self._coded: dict[str, dict[object, int]] = {}
        # Of fields that are not yet decoded whole. A key that no row has is kept as None.
        self._some_decoded: dict[str, dict[int, Any]] = defaultdict(dict)
        self._some_coded: dict[str, dict[object, int | None]] = defaultdict(dict)
        self._values_asked: Counter[str] = Counter()
        self._keys_asked: Counter[str] = Counter()

    def rows(
        self, by: str, keys: Collection[Any], fields: Sequence[str], dead_keys: Collection[str]
    ) -> Iterator[tuple[Any, ...]]:
        order, ends = self._groupings[by].order.view(), self._groupings[by].ends.view()
        numbers: list[int] = []
        # In the order of the file, which the processor's cache serves best.
        for code in sorted(self._groups(by, keys)):
            numbers += order[ends[code - 1] if code else 0 : ends[code]]
        if dead_keys and numbers:
            column = TABLES[self._layout.table].key
            dead = set(map(self._codes(column).get, dead_keys))
            codes = self._columns[column].codes.view()
            numbers = [number for number in numbers if codes[number] not in dead]
        return zip(*(self._cells(name, numbers) for name in fields if numbers), strict=True)

    def _cells(self, name: str, numbers: list[int]) -> Sequence[Any]:
        codes = (self._groupings.get(name) or self._columns[name]).codes.view()
        return self._values_at(name, _picked(codes, numbers))

    def _groups(self, name: str, keys: Collection[Any]) -> list[int]:
        return [code for code in map(self._codes_for(name, keys).get, keys) if code is not None]

    def _codes_for(self, name: str, keys: Collection[Any]) -> Mapping[object, int | None]:
        self._keys_asked[name] += len(keys)
        if name in self._coded or self._keys_asked[name] * _LONE_KEY_COST >= self._size(name):
            return self._codes(name)
        known = self._some_coded[name]
        if missing := [key for key in keys if key not in known]:
            grouping, alike = self._groupings[name], list[int]()
            hashes, by_hash = grouping.hashes.view(), grouping.by_hash.view()
            for each in {_hash(key[1:]) for key in missing}:
                alike += by_hash[bisect_left(hashes, each) : bisect_right(hashes, each)]
            found = dict(zip(self._values_at(name, alike), alike, strict=True))
            known.update({key: found.get(key) for key in missing})
        return known

    def _values_at(self, name: str, codes: Sequence[int]) -> Sequence[Any]:
        if name not in self._decoded:
            distinct = set(codes)
            self._values_asked[name] += len(distinct)
            if self._values_asked[name] * _LONE_VALUE_COST < self._size(name):
                known = self._some_decoded[name]
                if missing := sorted(distinct.difference(known)):
                    known.update(zip(missing, self._decode(name, missing), strict=True))
                return _picked(known, codes)
        return _picked(self._values(name), codes)

    def _size(self, name: str) -> int:
        if name in self._groupings:
            return len(self._groupings[name].ends.view())
        return len(self._columns[name].bounds.view()) - 1

    def _codes(self, name: str) -> dict[object, int]:
        if name not in self._coded:
            self._coded[name] = dict(zip(self._values(name), count(), strict=False))
            self._some_coded.pop(name, None)
        return self._coded[name]

    def _values(self, name: str) -> Sequence[Any]:
        if name not in self._decoded:
            self._decoded[name] = self._decode(name, None)
            self._some_decoded.pop(name, None)
        return self._decoded[name]

    def _decode(self, name: str, codes: Sequence[int] | None) -> list[Any]:
        """None stands for every code."""
        return self._keys(name, codes) if name in self._groupings else self._column(name, codes)

    def _keys(self, name: str, codes: Sequence[int] | None) -> list[Any]:
        key = self._layout.keys[name]
        cells = (
            _picked(self._values(column), part.view())
            if codes is None
            else self._values_at(column, _picked(part.view(), codes))
            for column, part in zip(key.columns, self._groupings[name].parts, strict=True)
        )
        make: Callable[..., Any] = tuple.__new__
        return list(map(make, repeat(key.type), zip(repeat(self._source), *cells)))

    def _column(self, name: str, codes: Sequence[int] | None) -> list[Any]:
        content, bounds = self._columns[name].values, self._columns[name].bounds.view()
        if codes is not None:
            content = packed([content[bounds[code] : bounds[code + 1]] for code in codes])
        values: list[Any] = msgspec.msgpack.decode(content)
        if any(name in key.columns for key in self._layout.keys.values()):
            # Keys from different fields and segments then compare by identity.
            return [sys.intern(each) if type(each) is str else each for each in values]
        return values


def packed(items: Sequence[bytes | memoryview]) -> memoryview:
    """A MessagePack array of items that are encoded already."""
    return memoryview(b"".join([b"\xdd", len(items).to_bytes(4), *items]))


def _hash(cells: Iterable[object]) -> int:
    """A sum, so that it is derived from a hash of each distinct value and not of each key."""
    return sum(map(zlib.crc32, map(msgspec.msgpack.encode, cells))) & HASH_MASK


def _picked(items: Sequence[Any] | Mapping[int, Any], places: Sequence[int]) -> Sequence[Any]:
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
