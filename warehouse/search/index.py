"""Keeps the shared index in step with what each source has published."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tantivy import Index, IndexWriter

from warehouse.errors import DamagedError, LorehouseError
from warehouse.search.contents import file_batches, file_contents, file_sizes
from warehouse.search.directory import IndexDirectory, IndexFailure, tantivy_failures
from warehouse.search.erasure import add_again, files_beside_remains
from warehouse.search.layout import (
    INDEX_VERSION,
    Stamp,
    among_files,
    entries,
    file_documents,
    source_document,
)
from warehouse.search.reader import file_keys, listed_files, stamps
from warehouse.search.words import all_spaced_by_arrow
from warehouse.store.manifest import Manifest
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

__all__ = [
    "INDEX_VERSION",
    "IndexUpdate",
    "check_index",
    "discard_index",
    "indexed_versions",
    "update_index",
]

_WRITER_BYTES_PER_THREAD = 100_000_000
_ERASURE_ROUNDS = 5


@dataclass(frozen=True, slots=True)
class IndexUpdate:
    files_indexed: int = 0  # New or changed.
    files_removed: int = 0
    chunks: int = 0  # Of the files indexed.


def update_index(workspace: Workspace, source: str) -> IndexUpdate:
    """Bring the index to the source's published manifest in one commit, rebuilding if need be."""
    directory = IndexDirectory(workspace.search_dir)
    with workspace.lock("search"):
        try:
            with tantivy_failures():
                # Checked every time, because a merge would give bad bytes a good checksum.
                is_damaged = bool(directory.problem(afresh=False)) or directory.is_marked_damaged()
                if is_damaged or not directory.exists():
                    directory.create()
                update = _apply(directory, SourceStore(workspace, source))
                for other in workspace.settings().sources if is_damaged else ():
                    with suppress(DamagedError):  # That source's own sync will report it.
                        _apply(directory, SourceStore(workspace, other))
                return update
        except IndexFailure as failure:
            raise LorehouseError(f"cannot update the search index: {failure}") from failure


def indexed_versions(workspace: Workspace) -> dict[str, str]:
    """The manifest version at which each source is indexed; empty without a usable index."""
    directory = IndexDirectory(workspace.search_dir)
    if not directory.exists() or directory.is_marked_damaged():
        return {}
    try:
        with tantivy_failures():
            return {name: stamp.version for name, stamp in stamps(directory.searcher()).items()}
    except IndexFailure:
        return {}


def check_index(workspace: Workspace) -> str | None:
    """Verify every checksum. After a problem is reported, the next update rebuilds the index."""
    return IndexDirectory(workspace.search_dir).problem()


def discard_index(workspace: Workspace) -> None:
    with workspace.lock("search"):
        IndexDirectory(workspace.search_dir).discard()


def _apply(directory: IndexDirectory, store: SourceStore) -> IndexUpdate:
    index, manifest = directory.open(), store.published()
    stamp = _stamp_of(manifest) if manifest else None
    previous = stamps(index.searcher()).get(store.name)
    if stamp == previous:
        return IndexUpdate()
    # Only a repository has `code`, and only its text may linger once the source is removed.
    if not previous or (stamp.erasure == previous.erasure if stamp else previous.code):
        return _write(index, store, manifest, stamp, previous)
    # Until the erasure is done the source counts as behind, so a killed sync resumes it.
    update = _write(index, store, manifest, previous._replace(version=""), previous)
    _erase(directory, index, store.name)
    with _transaction(index, threads=1) as writer:
        writer.delete_documents_by_query(entries("source", store.name))
        if stamp:
            writer.add_document(source_document(store.name, stamp))
    return update


def _stamp_of(manifest: Manifest) -> Stamp:
    inputs = manifest.inputs
    return Stamp(manifest.version, inputs.get("code", ""), inputs.get("erasure", ""))


def _erase(directory: IndexDirectory, index: Index, source: str) -> None:
    """One round is enough, unless a merge carries the dead text into another segment meanwhile."""
    for _ in range(_ERASURE_ROUNDS):
        index.reload()
        searcher = index.searcher()
        keys = files_beside_remains(searcher, directory.segment_sizes(), source)
        if keys is None:
            return
        with _transaction(index, threads=1) as writer:
            add_again(writer, searcher, keys)
    raise IndexFailure(f"it still holds text that was deleted from {source}")


def _write(
    index: Index,
    store: SourceStore,
    manifest: Manifest | None,
    stamp: Stamp | None,
    previous: Stamp | None,
) -> IndexUpdate:
    searcher = index.searcher()
    held = file_keys(searcher, store.name)
    sizes = file_sizes(store, manifest)
    keys = {file: file.key for file in sizes}
    is_same_code = stamp and previous and stamp.code == previous.code
    kept = held.intersection(keys.values()) if is_same_code else set()
    batches = file_batches({file: sizes[file] for file, key in keys.items() if key not in kept})

    chunks = 0
    with _transaction(index, threads=2 if len(batches) > 1 else 1) as writer:
        writer.delete_documents_by_query(among_files(list(held - kept)))
        writer.delete_documents_by_query(entries("source", store.name))
        for batch in batches:
            contents = list(file_contents(store, manifest, batch))
            chunks += sum(len(content.chunks) for content in contents)
            for document in file_documents(contents, all_spaced_by_arrow):
                writer.add_document(document)
        if stamp:
            writer.add_document(source_document(store.name, stamp))
    added = {file.path for batch in batches for file in batch}
    replaced = sum(file.path in added for file, _ in listed_files(searcher, list(held - kept)))
    return IndexUpdate(len(added), len(held - kept) - replaced, chunks)


@contextmanager
def _transaction(index: Index, threads: int) -> Iterator[IndexWriter]:
    writer = index.writer(threads * _WRITER_BYTES_PER_THREAD, threads)
    try:
        writer.garbage_collect_files()  # A killed writer's files can have names that we need.
        yield writer
        writer.commit()
    finally:
        writer.wait_merging_threads()  # Also releases tantivy's own lock.
