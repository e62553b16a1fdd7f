"""Keeps the shared index in step with what each source has published."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tantivy import Index

from warehouse.errors import LorehouseError
from warehouse.search.chunks import Chunk
from warehouse.search.directory import IndexDirectory, IndexFailure, tantivy_failures
from warehouse.search.layout import (
    INDEX_VERSION,
    File,
    FileContent,
    among_files,
    file_documents,
    having,
    source_document,
)
from warehouse.search.reader import file_keys, source_versions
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

_BATCH_BYTES = 8_000_000
_WRITER_BYTES_PER_THREAD = 48_000_000


@dataclass(frozen=True, slots=True)
class IndexUpdate:
    files_indexed: int = 0
    files_removed: int = 0  # Files that changed count here too: their old version goes.
    chunks: int = 0  # Of the files indexed.


def update_index(workspace: Workspace, source: str) -> IndexUpdate:
    """Bring the index to the source's published manifest in one commit, rebuilding if need be."""
    directory = IndexDirectory(workspace.search_dir)
    store = SourceStore(workspace, source)
    with workspace.lock("search"):
        while True:
            manifest = store.published()
            is_new = not directory.exists() or directory.is_marked_damaged()
            try:
                with tantivy_failures():
                    if is_new:
                        directory.create()
                    return _apply(directory.open(), store, source, manifest)
            except IndexFailure as failure:
                # Try again on a newer manifest, or on a new index.
                if store.published() == manifest and (is_new or not _must_rebuild(directory)):
                    raise LorehouseError(f"cannot update the search index: {failure}") from failure


def indexed_versions(workspace: Workspace) -> dict[str, str]:
    """The manifest version at which each source is indexed; empty without a usable index."""
    directory = IndexDirectory(workspace.search_dir)
    if not directory.exists() or directory.is_marked_damaged():
        return {}
    try:
        with tantivy_failures():
            return source_versions(directory.searcher())
    except IndexFailure:
        return {}


def check_index(workspace: Workspace) -> str | None:
    """Verify every checksum. After a problem is reported, the next update rebuilds the index."""
    problem = IndexDirectory(workspace.search_dir).problem()
    return problem and f"the search index is damaged: {problem}"


def discard_index(workspace: Workspace) -> None:
    with workspace.lock("search"):
        IndexDirectory(workspace.search_dir).discard()


def _must_rebuild(directory: IndexDirectory) -> bool:
    return directory.problem() is not None and directory.is_marked_damaged()


def _apply(index: Index, store: SourceStore, source: str, manifest: Manifest | None) -> IndexUpdate:
    searcher = index.searcher()
    if source_versions(searcher).get(source) == (manifest.version if manifest else None):
        return IndexUpdate()
    held = file_keys(searcher, source)
    sizes = _file_sizes(store, source, manifest) if manifest else {}
    wanted = {file.key: file for file in sizes}
    gone = list(held - wanted.keys())
    batches = _batches({file: sizes[file] for key, file in wanted.items() if key not in held})

    threads = 2 if len(batches) > 1 else 1
    writer = index.writer(threads * _WRITER_BYTES_PER_THREAD, threads)
    chunks = 0
    try:
        writer.garbage_collect_files()  # A killed writer's files can have names that we need.
        writer.delete_documents_by_query(among_files(gone))
        writer.delete_documents_by_query(
            having("entry", "source").and_must_match(having("source", source))
        )
        if manifest:
            for batch in batches:
                contents = list(_contents(store, manifest, batch))
                chunks += sum(len(content.chunks) for content in contents)
                for document in file_documents(contents, all_spaced_by_arrow):
                    writer.add_document(document)
            writer.add_document(source_document(source, manifest.version))
        writer.commit()
    finally:
        writer.wait_merging_threads()  # Also releases tantivy's own lock.
    return IndexUpdate(sum(map(len, batches)), len(gone), chunks)


def _file_sizes(store: SourceStore, source: str, manifest: Manifest) -> dict[File, int]:
    rows = _rows(store, manifest, "files", ["path", "blob", "role", "size"])
    return {File(source, path, blob, role): size for path, blob, role, size in rows}


def _batches(sizes: dict[File, int]) -> list[list[File]]:
    """Runs of neighbouring paths, each small enough to hold in memory."""
    batches: list[list[File]] = []
    room = 0
    for file in sorted(sizes):
        if room <= 0:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(file)
        room -= sizes[file]
    return batches


def _contents(
    store: SourceStore, manifest: Manifest, files: Sequence[File]
) -> Iterator[FileContent]:
    paths = [file.path for file in files]
    texts = dict(_rows(store, manifest, "files", ["path", "text"], paths))
    chunks = defaultdict(list)
    for path, *chunk in _rows(store, manifest, "chunks", ["path", *Chunk._fields], paths):
        chunks[path].append(Chunk(*chunk))
    return (FileContent(file, texts[file.path], chunks[file.path]) for file in files)


def _rows(
    store: SourceStore,
    manifest: Manifest,
    table: str,
    columns: Sequence[str],
    paths: Sequence[str] | None = None,
) -> Iterator[tuple[Any, ...]]:
    rows = store.scan(manifest, table, columns, paths)
    return zip(*(rows[column].to_pylist() for column in columns), strict=True)
