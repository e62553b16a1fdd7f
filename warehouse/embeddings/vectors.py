"""One source's vectors in memory, and the chunks nearest to a question."""

import numpy as np
from numpy.typing import NDArray

from warehouse.embeddings.arrays import read_places, read_vectors
from warehouse.embeddings.store import Embedded, VectorStore
from warehouse.search.reader import Place

_SHORTLIST = 2_000


class Vectors:
    """It never changes, so threads may share it."""

    def __init__(self, store: VectorStore, embedded: Embedded) -> None:
        self.embedded = embedded
        places, rows = read_places(store, embedded), read_vectors(store, embedded.vectors)
        has_vector = np.isin(places["content"], rows["content"])
        self._places = places[has_vector]
        order = np.argsort(rows["content"])
        self._rows = order[np.searchsorted(rows["content"][order], self._places["content"])]
        self._vectors = rows["vector"]
        self._signs = np.ascontiguousarray(_signs(self._vectors)[self._rows].T)
        self.finished_files = frozenset(places["file"].tolist()).difference(
            places["file"][~has_vector].tolist()
        )

    def nearest(self, question: NDArray[np.float32], count: int) -> dict[Place, float]:
        """Each with its cosine similarity."""
        if not len(self._places):
            return {}
        chosen = self._shortlist(question)
        matrix = self._vectors[self._rows[chosen]].astype(np.float32)
        # einsum, because BLAS would start threads that compete with the other askers.
        lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
        similarities = np.einsum("ij,j->i", matrix, question) / lengths
        best = np.argsort(-similarities, kind="stable")[:count]
        places = self._places[chosen[best]][["file", "line"]].tolist()
        return dict(zip(places, similarities[best].tolist(), strict=True))

    def _shortlist(self, question: NDArray[np.float32]) -> NDArray[np.intp]:
        """Close vectors agree in most signs, which are compared 64 at a time."""
        if len(self._places) <= _SHORTLIST:
            return np.arange(len(self._places))
        differing = np.bitwise_count(self._signs ^ _signs(question[np.newaxis]).T)
        return np.argpartition(differing.sum(axis=0, dtype=np.int32), _SHORTLIST)[:_SHORTLIST]


def _signs(vectors: NDArray[np.float32] | NDArray[np.int8]) -> NDArray[np.uint64]:
    packed = np.packbits(vectors > 0, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)
