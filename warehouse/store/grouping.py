"""Derives a segment's adjacency, with pyarrow."""

import zlib
from array import array
from functools import reduce
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.store.adjacency import HASH_MASK, Column, Content, Grouping, Layout, Numbers, packed
from warehouse.store.manifest import Segment
from warehouse.store.parquet import read_segments


class _Field(NamedTuple):
    column: Column
    codes: pa.Array
    hashes: pa.Array  # Of each distinct value.


def grouped(folder: Path, segment: Segment, layout: Layout) -> Content:
    """Of every row, since which are dead differs from one manifest to the next."""
    in_keys = (column for key in layout.keys.values() for column in key.columns)
    names = list(dict.fromkeys([*layout.columns, *in_keys]))
    rows = read_segments(
        folder, layout.table, [msgspec.structs.replace(segment, dead_keys=())], names
    )
    fields = {name: _field(rows[name].combine_chunks()) for name in names}
    return Content(
        {name: each.column for name, each in fields.items()},
        {name: _grouping([fields[x] for x in key.columns]) for name, key in layout.keys.items()},
    )


def _field(cells: pa.Array) -> _Field:
    coded = _coded(cells)
    values = list(map(msgspec.msgpack.encode, coded.dictionary.to_pylist()))
    bounds = array("I", accumulate(map(len, values), initial=len(packed([]))))
    content = packed(values)
    column = Column(content, Numbers("I", memoryview(bounds).cast("B")), _numbers(coded.indices))
    hashes = pa.py_buffer(array("q", map(zlib.crc32, values)))
    return _Field(
        column, coded.indices, pa.Array.from_buffers(pa.int64(), len(values), [None, hashes])
    )


def _grouping(fields: list[_Field]) -> Grouping:
    codes = fields[0].codes
    for field in fields[1:]:
        shifted = pc.multiply(codes.cast(pa.int64()), len(field.hashes))
        codes = _coded(pc.add(shifted, field.codes)).indices
    order = pc.sort_indices(codes)
    ends = pc.run_end_encode(codes.take(order)).run_ends
    examples = order.take(pc.subtract(ends, 1))
    parts = [field.codes.take(examples) for field in fields]
    sums = reduce(pc.add, (x.hashes.take(part) for x, part in zip(fields, parts, strict=True)))
    hashes = pc.bit_wise_and(sums, HASH_MASK)
    by_hash = pc.sort_indices(hashes)
    return Grouping(
        codes=_numbers(codes),
        order=_numbers(order),
        ends=_numbers(ends),
        parts=list(map(_numbers, parts)),
        hashes=_numbers(hashes.take(by_hash)),
        by_hash=_numbers(by_hash),
    )


def _coded(values: pa.Array) -> pa.DictionaryArray:
    return pc.dictionary_encode(values, null_encoding="encode")


def _numbers(values: pa.Array) -> Numbers:
    most = pc.max(values).as_py()
    width: Literal["B", "H", "I"] = "B" if most < 1 << 8 else "H" if most < 1 << 16 else "I"
    values = values.cast({"B": pa.uint8(), "H": pa.uint16(), "I": pa.uint32()}[width])
    size = values.type.byte_width
    content = values.buffers()[1].slice(size * values.offset, size * len(values))
    return Numbers(width, memoryview(content))
