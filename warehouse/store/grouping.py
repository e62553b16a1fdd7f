"""Derives a segment's adjacency, with pyarrow."""

from pathlib import Path
from typing import Literal

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.store.adjacency import Column, Content, Grouping, Layout, Numbers
from warehouse.store.manifest import Segment
from warehouse.store.parquet import read_segments


def grouped(folder: Path, segment: Segment, layout: Layout) -> Content:
    """Of every row, since which are dead differs from one manifest to the next."""
    in_keys = (column for key in layout.keys.values() for column in key.columns)
    names = list(dict.fromkeys([*layout.columns, *in_keys]))
    rows = read_segments(
        folder, layout.table, [msgspec.structs.replace(segment, dead_keys=())], names
    )
    coded = {name: _coded(rows[name].combine_chunks()) for name in names}
    return Content(
        {name: _column(each) for name, each in coded.items()},
        {name: _grouping([coded[x] for x in key.columns]) for name, key in layout.keys.items()},
    )


def _column(coded: pa.DictionaryArray) -> Column:
    values = msgspec.msgpack.encode(coded.dictionary.to_pylist())
    return Column(memoryview(values), _numbers(coded.indices))


def _grouping(columns: list[pa.DictionaryArray]) -> Grouping:
    codes = columns[0].indices
    for column in columns[1:]:
        shifted = pc.multiply(codes.cast(pa.int64()), len(column.dictionary))
        codes = _coded(pc.add(shifted, column.indices)).indices
    order = pc.sort_indices(codes)
    ends = pc.run_end_encode(codes.take(order)).run_ends
    examples = order.take(pc.subtract(ends, 1))
    parts = [_numbers(column.indices.take(examples)) for column in columns]
    return Grouping(_numbers(codes), _numbers(order), _numbers(ends), parts)


def _coded(values: pa.Array) -> pa.DictionaryArray:
    return pc.dictionary_encode(values, null_encoding="encode")


def _numbers(values: pa.Array) -> Numbers:
    most = pc.max(values).as_py()
    width: Literal["B", "H", "I"] = "B" if most < 1 << 8 else "H" if most < 1 << 16 else "I"
    values = values.cast({"B": pa.uint8(), "H": pa.uint16(), "I": pa.uint32()}[width])
    size = values.type.byte_width
    content = values.buffers()[1].slice(size * values.offset, size * len(values))
    return Numbers(width, memoryview(content))
