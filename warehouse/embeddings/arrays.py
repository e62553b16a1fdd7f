"""The rows of a vector store's files."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warehouse.embeddings.store import Embedded, VectorStore
from warehouse.store.manifest import Segment

Rows = NDArray[Any]

PLACE = np.dtype([("file", "<i8"), ("line", "<i4"), ("content", "<u8")])
_KEY_BYTES = 8


def vector_rows(contents: Sequence[int], vectors: Sequence[NDArray[np.float32]]) -> Rows:
    """A byte for each dimension. Only a vector's direction matters, so its scale is not kept."""
    matrix = np.stack(vectors)
    rows = np.empty(len(contents), _vector_type(matrix.shape[1]))
    rows["content"] = contents
    rows["vector"] = np.rint(127 * matrix / np.abs(matrix).max(axis=1, keepdims=True))
    return rows


def write_rows(store: VectorStore, rows: Rows) -> Segment:
    return store.write(rows.tobytes(), len(rows))


def read_places(store: VectorStore, embedded: Embedded) -> Rows:
    return np.frombuffer(store.read(embedded.places), PLACE)


def read_vectors(store: VectorStore, segments: Sequence[Segment]) -> Rows:
    dimensions = segments[0].size // segments[0].rows - _KEY_BYTES if segments else 1
    return np.frombuffer(b"".join(map(store.read, segments)), _vector_type(dimensions))


def _vector_type(dimensions: int) -> np.dtype[Any]:
    return np.dtype([("content", "<u8"), ("vector", "i1", (dimensions,))])
