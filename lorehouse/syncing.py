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


def sync(
    workspace: Workspace,
    names: Sequence[str] = (),
    watch: Callable[[str], Progress] = lambda source: unwatched,
) -> list[SyncOutcome]:
    """Sync the named sources, or all. One that fails does not stop the others."""
    settings = workspace.settings()
    chosen = {name: settings.source(name) for name in names or settings.sources}
    stores = [SourceStore(workspace, name) for name in chosen]
    outcomes = [_sync_one(each, is_behind(each, chosen[each.name]), watch) for each in stores]
    if outcomes and outcomes[-1].state == "up to date" and _are_links_behind(workspace):
        outcomes[-1] = _sync_one(stores[-1], True, watch)  # Any source's run brings them along.
    return outcomes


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
            from pipelines.in_process import run_sync_job  # Dagster takes seconds to import.

            run_sync_job(store.workspace, store.name, progress)
        elif any(store.garbage()):
            with store.lock():
                store.collect()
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
