"""Bring sources up to date, starting Dagster only for those that are behind."""

import gc
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Literal

from connectors.freshness import POLLS_AT_ONCE, is_behind
from connectors.retention import Expiry, apply_retention
from lorehouse.formats import require_known_formats
from lorehouse.head_start import head_start
from lorehouse.memory.upkeep import record_merged_pulls, share_merged_worktrees
from warehouse.embeddings.status import EmbeddingStatus, embedding_status
from warehouse.embeddings.store import VectorStore
from warehouse.errors import DamagedError, InputError, LorehouseError
from warehouse.findings.builds import note_sync
from warehouse.memory.sources import add_memory_sources, memory_sources
from warehouse.progress import Progress, unwatched
from warehouse.search.index import indexed_versions
from warehouse.settings import SourceSettings
from warehouse.store.counts import counts_of
from warehouse.store.shared import is_shared_behind
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class SyncOutcome:
    source: str
    state: Literal["synced", "up to date", "failed"]
    commit: str | None = None
    files: int = 0
    symbols: int = 0
    problems: int = 0  # Files skipped or only partly parsed.
    error: str | None = None
    embeddings: EmbeddingStatus | None = None  # If they were asked for.
    kind: str = "repo"
    counts: dict[str, int] = field(default_factory=dict)  # By plural noun.
    notes: list[str] = field(default_factory=list)


def sync(
    workspace: Workspace,
    names: Sequence[str] = (),
    watch: Callable[[str], Progress] = lambda source: unwatched,
    *,
    embed: bool = False,
) -> list[SyncOutcome]:
    """Sync the named sources, or all. One that fails does not stop the others."""
    settings = workspace.settings()
    if embed and not settings.embeddings.enabled:
        raise InputError(f"embeddings are turned off in {workspace.settings_file}")
    chosen = {name: settings.source(name) for name in names or settings.sources}
    require_known_formats(workspace)
    expired = apply_retention(workspace, names)
    stores = [SourceStore(workspace, name) for name in chosen if chosen[name].kind != "memory"]
    news = _poll(workspace, {each.name: chosen[each.name] for each in stores})
    outcomes: list[SyncOutcome] = []
    for store in stores:
        if news[store.name] and any(each.state == "synced" for each in outcomes):
            gc.collect()  # What a run leaves is mostly cycles, which would otherwise pile up.
        outcomes.append(_sync_one(store, news[store.name], watch))
    idle = [n for n, x in enumerate(outcomes) if x.kind == "repo" and x.state == "up to date"]
    if idle and _are_links_behind(workspace):
        outcomes[idle[0]] = _sync_one(stores[idle[0]], True, watch)  # Any run brings them along.
    failures = record_merged_pulls(workspace, [*chosen])
    outcomes = [replace(each, error=each.error or failures.get(each.source)) for each in outcomes]
    outcomes = [replace(x, notes=share_merged_worktrees(workspace, x.source)) for x in outcomes]
    outcomes += _sync_memories(workspace, names, watch)
    outcomes = [_with_expiries(each, expired) for each in outcomes]
    if embed:  # Last, so that every source can be searched in the meantime.
        outcomes = [each if each.error else _embed_one(workspace, each, watch) for each in outcomes]
    return outcomes


def _poll(workspace: Workspace, sources: Mapping[str, SourceSettings]) -> dict[str, bool]:
    """Which are behind. Several are asked at once, since each waits for git or a service."""
    indexed = None
    with suppress(LorehouseError):  # Each source's run will report it.
        indexed = indexed_versions(workspace)
    questions = [(SourceStore(workspace, name), each, indexed) for name, each in sources.items()]
    if len(questions) < 2:
        return dict(zip(sources, starmap(is_behind, questions), strict=True))
    from multiprocessing.pool import ThreadPool  # Ctrl-C does not wait for its threads.

    with ThreadPool(POLLS_AT_ONCE) as pool:
        return dict(zip(sources, pool.starmap(is_behind, questions, 1), strict=True))


def _with_expiries(outcome: SyncOutcome, expired: Sequence[Expiry]) -> SyncOutcome:
    own = [each for each in expired if each.source in (outcome.source, None)]
    error = outcome.error or next((each.error for each in own if each.error), None)
    return replace(outcome, error=error, notes=[*outcome.notes, *(x.note for x in own if x.note)])


def _sync_memories(
    workspace: Workspace, names: Sequence[str], watch: Callable[[str], Progress]
) -> list[SyncOutcome]:
    """After the others, since the code's commit and its pull requests may bring new facts."""
    if not names:
        add_memory_sources(workspace)
        _drop_orphaned_memories(workspace)
    settings = workspace.settings()
    stores = (
        SourceStore(workspace, x) for x in memory_sources(settings) if x in names or not names
    )
    return [_sync_one(each, is_behind(each, settings.source(each.name)), watch) for each in stores]


def _drop_orphaned_memories(workspace: Workspace) -> None:
    """Only the index goes with a repository that was removed. Its notes stay."""
    settings = workspace.settings()
    for name in [x for x, repo in memory_sources(settings).items() if repo not in settings.repos]:
        from lorehouse.sources import remove_source

        remove_source(workspace, name)


def _embed_one(
    workspace: Workspace, outcome: SyncOutcome, watch: Callable[[str], Progress]
) -> SyncOutcome:
    source = outcome.source
    if embedding_status(workspace, source).state != "ready" or not _are_intact(workspace, source):
        from pipelines.in_process import run_embed_job

        try:
            run_embed_job(workspace, source, watch(source))
        except LorehouseError as error:
            outcome = replace(outcome, error=f"{error}; search by words carries on")
    return replace(outcome, embeddings=embedding_status(workspace, source))


def _are_intact(workspace: Workspace, source: str) -> bool:
    try:
        VectorStore(workspace, source).verify()
    except DamagedError:
        return False
    return True


def _are_links_behind(workspace: Workspace) -> bool:
    try:
        return is_shared_behind(Snapshot.newest(workspace))
    except LorehouseError:
        return False  # Another source is damaged, which its own sync reports.


def _sync_one(store: SourceStore, behind: bool, watch: Callable[[str], Progress]) -> SyncOutcome:
    try:
        if behind:
            progress = watch(store.name)
            progress("starting")
            with head_start(store):
                from pipelines.in_process import run_sync_job  # Dagster takes seconds to import.

                run_sync_job(store.workspace, store.name, progress)
        elif any(store.garbage()):
            with store.lock():
                store.collect()
        note_sync(store)
        manifest = store.published()
    except LorehouseError as error:
        return SyncOutcome(store.name, "failed", error=str(error))
    if not manifest:
        return SyncOutcome(store.name, "failed", error="it was removed during the sync")
    return SyncOutcome(
        store.name,
        "synced" if behind else "up to date",
        manifest.commit,
        manifest.row_count("files"),
        manifest.row_count("symbols"),
        manifest.row_count("skipped_files") + manifest.row_count("partial_files"),
        kind=manifest.kind,
        counts=counts_of(manifest),
    )
