"""Invariants of a repository's tables. Each function returns the paths that break one."""

from collections import Counter

from warehouse.store.manifest import Manifest
from warehouse.store.source import SourceStore


def repeated_paths(store: SourceStore, manifest: Manifest) -> list[str]:
    paths: Counter[str] = Counter()
    for table in ("files", "skipped_files"):
        paths.update(store.scan(manifest, table, ["path"])[0].to_pylist())
    return sorted(path for path, count in paths.items() if count > 1)


def symbols_without_files(store: SourceStore, manifest: Manifest) -> list[str]:
    with_symbols, files = (
        set(store.scan(manifest, table, ["path"])[0].unique().to_pylist())
        for table in ("symbols", "files")
    )
    return sorted(with_symbols - files)
