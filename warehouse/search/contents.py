"""Reads a source's files with their chunks, a few at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from warehouse.search.chunks import Chunk
from warehouse.search.layout import File, FileContent
from warehouse.store.manifest import Manifest
from warehouse.store.source import SourceStore

_BATCH_BYTES = 2_000_000


def file_sizes(store: SourceStore, manifest: Manifest | None) -> dict[File, int]:
    rows = _rows(store, manifest, "files", ["path", "blob", "role", "size"])
    return {File(store.name, path, blob, role): size for path, blob, role, size in rows}


def file_batches(sizes: dict[File, int]) -> list[list[File]]:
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


def file_contents(
    store: SourceStore, manifest: Manifest | None, files: Sequence[File]
) -> Iterator[FileContent]:
    paths = [file.path for file in files]
    texts = dict(_rows(store, manifest, "files", ["path", "text"], paths))
    chunks = defaultdict(list)
    for path, *chunk in _rows(store, manifest, "chunks", ["path", *Chunk._fields], paths):
        chunks[path].append(Chunk(*chunk))
    return (FileContent(file, texts[file.path], chunks[file.path]) for file in files)


def _rows(
    store: SourceStore,
    manifest: Manifest | None,
    table: str,
    columns: Sequence[str],
    paths: Sequence[str] | None = None,
) -> Iterator[tuple[Any, ...]]:
    rows = store.scan(manifest, table, columns, paths)
    return zip(*(rows[column].to_pylist() for column in columns), strict=True)
