"""Links the files that changed, and those that could now resolve differently."""

import gc
import sys
from array import array
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Any

import pyarrow as pa

from warehouse.batching import batched
from warehouse.graph.extraction import STACK_FRAMES
from warehouse.graph.facts import Facts
from warehouse.graph.frameworks import FACT_TABLES, facts_in
from warehouse.graph.languages import language_of
from warehouse.graph.linking.changes import changed_facts, changed_layout
from warehouse.graph.linking.edges import edges_of, overrides_in
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.memo import read_id
from warehouse.progress import Progress
from warehouse.repos.stored import StoredRepo
from warehouse.store.draft import Draft
from warehouse.store.parquet import to_arrow
from warehouse.workers import core_count, start_pool

BATCH_FILES = 100
MOST_FILES_WITHOUT_WORKERS = 200  # Below this, starting them costs more than it saves.
MOST_LOADED_BYTES = 30 << 20  # Of stored facts, which take about six times that in memory.
_TABLES = ("refs", "overrides", "link_reads", *FACT_TABLES)

Blobs = Mapping[str, str]


def update_links(
    draft: Draft, before: Blobs, after: Blobs, old_packages: Mapping[str, str], progress: Progress
) -> int:
    """The draft already holds the new parses and modules. Returns how many files were linked."""
    repo = StoredRepo(draft.store.data_dir, draft.manifest().tables)
    changed = {path for path, _ in before.items() ^ after.items() if language_of(path)}
    stale = changed | _affected(draft, repo, before, after, old_packages)
    paths = sorted(stale & after.keys())
    with ExitStack() as stack:
        adders = {table: stack.enter_context(draft.replacing(table, stale)) for table in _TABLES}
        for number, tables in enumerate(_link(repo, draft.store.name, paths), 1):
            for table, rows in tables.items():
                adders[table](rows)
            progress("linking", min(number * BATCH_FILES, len(paths)), len(paths))
    return len(paths)


def _affected(
    draft: Draft, repo: StoredRepo, before: Blobs, after: Blobs, old_packages: Mapping[str, str]
) -> set[str]:
    """The files whose links rest on something that has changed."""
    recorded = draft.rows("link_reads", ["path", "reads"])
    if not recorded:
        return set()
    packages = dict(draft.rows("modules", ["path", "package"]))
    reads = set(changed_layout(before, after, old_packages.values(), packages.values()))
    for path in {path for path, _ in before.items() ^ after.items() if language_of(path)}:
        old, new = (repo.facts(path, at[path]) if path in at else Facts() for at in (before, after))
        reads.update(
            changed_facts(path, old, new, old_packages.get(path, ""), packages.get(path, ""))
        )
    ids = set(map(read_id, reads))
    return {path for path, packed in recorded if not ids.isdisjoint(array("I", packed))}


def _link(repo: StoredRepo, source: str, paths: list[str]) -> Iterator[dict[str, pa.Table]]:
    batches = list(batched(paths, BATCH_FILES))
    if len(paths) <= MOST_FILES_WITHOUT_WORKERS or core_count() == 1:
        yield from map(_BoundedLinker(repo, source).link, batches)
        return
    unopened = StoredRepo(repo.folder, repo.tables)
    with start_pool(min(core_count(), len(batches))) as pool:
        yield from pool.map(_link_in_worker, [(unopened, source, batch) for batch in batches])


class _BoundedLinker:
    """Keeps what it learns between batches, but starts afresh before that outgrows its budget."""

    def __init__(self, repo: StoredRepo, source: str) -> None:
        self._repo, self._source = repo, source
        self._linker = Linker(repo.project())
        self._budget = repo.bytes_loaded + MOST_LOADED_BYTES

    def link(self, paths: list[str]) -> dict[str, pa.Table]:
        if self._repo.bytes_loaded > self._budget:
            self._linker = Linker(self._repo.project())
            self._budget = self._repo.bytes_loaded + MOST_LOADED_BYTES
            gc.collect()
        return _link_batch(self._linker, self._source, paths)


_worker_linker: _BoundedLinker | None = None  # A worker serves one repository.


def _link_in_worker(job: tuple[StoredRepo, str, list[str]]) -> dict[str, pa.Table]:
    global _worker_linker
    gc.disable()  # All that a linker makes is in use until it starts afresh.
    repo, source, paths = job
    _worker_linker = _worker_linker or _BoundedLinker(repo, source)
    return _worker_linker.link(paths)


def _link_batch(linker: Linker, source: str, paths: list[str]) -> dict[str, pa.Table]:
    sys.setrecursionlimit(max(STACK_FRAMES, sys.getrecursionlimit()))
    rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _TABLES}
    for path in paths:
        file = linker.project.file(path)
        language = language_of(path)
        assert file and language
        references = file.facts.references()
        rows["refs"] += [(*edge, language.family) for edge in edges_of(linker, file, references)]
        rows["overrides"] += overrides_in(linker, file)
        for table, found in facts_in(linker, file, references).items():
            rows[table] += found
        reads = sorted(map(read_id, linker.memo.finish_file(path)))
        rows["link_reads"].append((path, array("I", reads).tobytes()))
    return {table: to_arrow(table, source, found) for table, found in rows.items()}
