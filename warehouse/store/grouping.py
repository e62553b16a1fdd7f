"""Derives the fields of a segment's adjacency, with pyarrow."""

from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.store.adjacency import Field, Layout
from warehouse.store.manifest import Segment
from warehouse.store.parquet import read_segments

_NOTHING = memoryview(b"")


def grouped_fields(folder: Path, segment: Segment, layout: Layout) -> dict[str, Field]:
    """Of every row, since which are dead differs from one manifest to the next."""
    in_keys = (column for key in layout.keys.values() for column in key.columns)
    names = list(dict.fromkeys([*layout.columns, *in_keys]))
    rows = read_segments(
        folder, layout.table, [msgspec.structs.replace(segment, dead_keys=())], names
    )
    coded = {name: _coded(rows[name].combine_chunks()) for name in names}
    fields = {
        name: Field(
            _packed([coded[name].dictionary]), _integers(coded[name].indices), _NOTHING, _NOTHING
        )
        for name in layout.columns
    }
    for name, key in layout.keys.items():
        fields[name] = _key_field([coded[column] for column in key.columns])
    return fields


def _key_field(columns: list[pa.DictionaryArray]) -> Field:
    codes = columns[0].indices
    for column in columns[1:]:
        shifted = pc.multiply(codes.cast(pa.int64()), len(column.dictionary))
        codes = _coded(pc.add(shifted, column.indices)).indices
    order = pc.sort_indices(codes)
    ends = pc.run_end_encode(codes.take(order)).run_ends
    examples = order.take(pc.subtract(ends, 1))
    values = [column.dictionary.take(column.indices.take(examples)) for column in columns]
    return Field(_packed(values), _integers(codes), _integers(order), _integers(ends))


def _coded(values: pa.Array) -> pa.DictionaryArray:
    return pc.dictionary_encode(values, null_encoding="encode")


def _packed(columns: list[pa.Array]) -> memoryview:
    return memoryview(msgspec.msgpack.encode([column.to_pylist() for column in columns]))


def _integers(values: pa.Array) -> memoryview:
    values = values.cast(pa.int32())
    return memoryview(values.buffers()[1].slice(4 * values.offset, 4 * len(values)))
