"""Brings a source's vectors to its published version, embedding only content that is new."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from warehouse.embeddings.arrays import (
    PLACE,
    Rows,
    read_places,
    read_vectors,
    vector_rows,
    write_rows,
)
from warehouse.embeddings.model import Embed, Model
from warehouse.embeddings.store import Embedded, VectorStore
from warehouse.embeddings.texts import chunk_text, content_key
from warehouse.errors import DamagedError, NotIndexedError
from warehouse.progress import Progress, unwatched
from warehouse.search.contents import file_batches, file_contents, file_sizes
from warehouse.search.ranking import ROLE_WEIGHTS
from warehouse.store.manifest import Manifest, Segment
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

SAVE_EVERY = 500  # Chunks: the most that a kill loses.
_MOST_THREADS = 8
_MOST_SEGMENTS = 8
_MOST_UNUSED_SHARE = 0.25
_LOWEST_PRIORITY = 19


@dataclass(frozen=True, slots=True)
class EmbeddingUpdate:
    chunks: int
    computed: int  # The rest were known by their content.


def update_embeddings(
    workspace: Workspace,
    source: str,
    model: Model,
    embed: Embed,
    progress: Progress = unwatched,
    *,
    in_background: bool = False,
) -> EmbeddingUpdate:
    """Takes none of a sync's locks. What is saved along the way is searched at once."""
    with workspace.lock(f"embedding-{source}"):
        manifest = SourceStore(workspace, source).published()
        if not manifest:
            raise NotIndexedError(f"{source} has no chunks yet: run `lorehouse sync`")
        draft = _Draft(VectorStore(workspace, source), manifest, model)
        texts = draft.start()
        for rows in _embedded(texts, model, embed, progress, in_background):
            draft.add(rows)
        draft.compact()
        return EmbeddingUpdate(manifest.row_count("chunks"), len(texts))


def _embedded(
    texts: dict[int, str], model: Model, embed: Embed, progress: Progress, in_background: bool
) -> Iterator[Rows]:
    """One text a call: nothing is padded, and no vector depends on its neighbours in a batch."""
    contents, prefix = list(texts), model.settings.passage_prefix
    threads = min(_MOST_THREADS, os.cpu_count() or 1)
    pool = ThreadPoolExecutor(threads, initializer=_give_way if in_background else None)
    try:
        for first in range(0, len(contents), SAVE_EVERY):
            batch, vectors = contents[first : first + SAVE_EVERY], []
            for vector in pool.map(embed, (prefix + texts[content] for content in batch)):
                vectors.append(vector)
                progress("embedding", first + len(vectors), len(contents))
            yield vector_rows(batch, vectors)
    finally:
        pool.shutdown(cancel_futures=True)


def _give_way() -> None:
    os.nice(_LOWEST_PRIORITY)


class _Draft:
    """The vectors of one version of a source, published each time they grow."""

    def __init__(self, store: VectorStore, manifest: Manifest, model: Model) -> None:
        self._store = store
        self._source = SourceStore(store.workspace, store.name)
        self._manifest = manifest
        self._model = model
        self._code = manifest.inputs.get("code", "")
        self._places = np.empty(0, PLACE)
        self._held = np.empty(0, np.uint64)  # The contents that have a vector.
        self._saved: Embedded

    def start(self) -> dict[int, str]:
        """Publish what is already known, and return the texts to embed, likeliest answers first."""
        previous = self._reusable()
        vectors = previous.vectors if previous else ()
        self._held = read_vectors(self._store, vectors)["content"].copy()
        texts = self._list_places(previous)
        with self._store.lock():
            self._require(self._source.published() is not None)
            if "erasure" in self._manifest.inputs:
                vectors = self._without_unused(vectors)
            self._saved = Embedded(
                model=self._model,
                version=self._manifest.version,
                code=self._code,
                places=write_rows(self._store, self._places),
                vectors=vectors,
                done=self._done(),
            )
            self._store.publish(self._saved)
            self._store.clear_failure()
        for rows in self._vectors_of_other_sources() if texts else ():
            wanted = rows[np.isin(rows["content"], np.fromiter(texts, np.uint64))]
            if len(wanted):
                self.add(wanted)
            for content in wanted["content"].tolist():
                del texts[content]
        return texts

    def add(self, rows: Rows, *, replacing: bool = False) -> None:
        self._held = np.concatenate([self._held[: 0 if replacing else None], rows["content"]])
        with self._store.lock():
            self._require(self._store.published() == self._saved)
            kept = () if replacing else self._saved.vectors
            added = (write_rows(self._store, rows),) if len(rows) else ()
            self._saved = replace(self._saved, vectors=kept + added, done=self._done())
            self._store.publish(self._saved)

    def compact(self) -> None:
        used = np.isin(self._held, self._places["content"])
        is_wasteful = np.count_nonzero(~used) > _MOST_UNUSED_SHARE * len(used)
        if is_wasteful or len(self._saved.vectors) > _MOST_SEGMENTS:
            self.add(read_vectors(self._store, self._saved.vectors)[used], replacing=True)

    def _without_unused(self, vectors: tuple[Segment, ...]) -> tuple[Segment, ...]:
        """A vector tells of its text, so it leaves the disk with a deleted document."""
        used = np.isin(self._held, self._places["content"])
        if used.all():
            return vectors
        rows, self._held = read_vectors(self._store, vectors)[used], self._held[used]
        return (write_rows(self._store, rows),) if len(rows) else ()

    def _reusable(self) -> Embedded | None:
        with suppress(DamagedError):
            self._store.verify()
            previous = self._store.published()
            if previous and previous.model.digest == self._model.digest:
                return previous
        with self._store.lock():
            self._store.delete()
        return None

    def _list_places(self, previous: Embedded | None) -> dict[int, str]:
        """Only files that are new, or were left unfinished, are read."""
        sizes = file_sizes(self._source, self._manifest)
        kept = np.empty(0, PLACE)
        if previous and previous.code == self._code:
            old = read_places(self._store, previous)
            unfinished = old["file"][~np.isin(old["content"], self._held)]
            current = np.array([file.key for file in sizes], np.int64)
            kept = old[np.isin(old["file"], current) & ~np.isin(old["file"], unfinished)]
        finished, held = set(kept["file"].tolist()), set(self._held.tolist())
        places, lacking = [], []
        for batch in file_batches({f: size for f, size in sizes.items() if f.key not in finished}):
            for file, whole, chunks in file_contents(self._source, self._manifest, batch):
                key, lines = file.key, whole.split("\n")
                for first, last, _, name in chunks:
                    text = chunk_text(name, "\n".join(lines[first - 1 : last]))
                    content = content_key(text)
                    places.append((key, first, content))
                    if content not in held:
                        lacking.append((ROLE_WEIGHTS[file.role], content, text))
        self._places = np.sort(np.concatenate([kept, np.array(places, PLACE)]))
        return {content: text for _, content, text in sorted(lacking, key=lambda row: -row[0])}

    def _vectors_of_other_sources(self) -> Iterator[Rows]:
        workspace = self._store.workspace
        for name in workspace.settings().sources.keys() - {self._store.name}:
            other = VectorStore(workspace, name)
            try:
                embedded = other.published()
                is_alike = embedded and embedded.model.digest == self._model.digest
                rows = read_vectors(other, embedded.vectors if embedded and is_alike else ())
            except DamagedError:
                continue  # Or it was being compacted. Either way, they can be computed.
            yield rows

    def _done(self) -> int:
        return int(np.count_nonzero(np.isin(self._places["content"], self._held)))

    def _require(self, is_still_there: bool) -> None:
        if not is_still_there:
            raise NotIndexedError(f"{self._store.name} was removed while it was being embedded")
