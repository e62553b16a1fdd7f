"""Bring sources up to date, starting Dagster only for those that are behind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from connectors.repos import origin_of, web_url_of
from warehouse.errors import LorehouseError
from warehouse.progress import Progress, unwatched
from warehouse.repos.inputs import Revision, is_current
from warehouse.search.index import indexed_versions
from warehouse.settings import RepoSettings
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


def sync(
    workspace: Workspace,
    names: Sequence[str] = (),
    watch: Callable[[str], Progress] = lambda source: unwatched,
) -> list[SyncOutcome]:
    """Sync the named sources, or all. One that fails does not stop the others."""
    settings = workspace.settings()
    chosen = {name: settings.source(name) for name in names or settings.sources}
    return [_sync_one(SourceStore(workspace, name), each, watch) for name, each in chosen.items()]


def is_behind(store: SourceStore, settings: RepoSettings) -> bool:
    try:
        manifest = store.published()
        if not manifest or store.last_failure():
            return True
        origin = origin_of(store.workspace, store.name, settings)
        head = origin.head()
        revision = Revision(head.branch, head.commit, web_url=web_url_of(origin))
    except LorehouseError:
        return True  # The run will meet the same trouble, and record it.
    return (
        not is_current(manifest, settings, revision)
        or indexed_versions(store.workspace).get(store.name) != manifest.version
    )


def _sync_one(
    store: SourceStore, settings: RepoSettings, watch: Callable[[str], Progress]
) -> SyncOutcome:
    behind = is_behind(store, settings)
    try:
        if behind:
            progress = watch(store.name)
            progress("starting")
            from pipelines.in_process import run_sync_job  # Dagster takes seconds to import.

            run_sync_job(store.workspace, store.name, progress)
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
    )
