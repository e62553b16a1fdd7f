"""Looks a workspace over, names each problem, and rebuilds what is derived."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from connectors.repos import origin_of
from connectors.services import connector_of
from lorehouse.memory.health import check_memory, discard_memory_cache, has_memory
from lorehouse.run_history import set_run_history_aside, verify_run_history
from lorehouse.sources import discard_stored
from lorehouse.syncing import sync
from warehouse.embeddings.status import embedding_status
from warehouse.embeddings.store import VectorStore, sources_with_vectors
from warehouse.errors import DamagedError, LorehouseError, one_line
from warehouse.findings.results import repos_with_results
from warehouse.findings.upkeep import check_findings, discard_damaged_results
from warehouse.graph.extraction import extract
from warehouse.graph.languages import LANGUAGES
from warehouse.progress import Progress
from warehouse.search.index import check_index, discard_index, indexed_versions
from warehouse.settings import RepoSettings
from warehouse.store.batches import salvage
from warehouse.store.manifest import verify_segment
from warehouse.store.shared import SHARED, is_shared_behind, shared_store
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

LEAST_FREE_BYTES = 200 << 20


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    ok: bool
    detail: str


def diagnose(workspace: Workspace) -> list[Check]:
    return [_run(name, probe) for name, probe in _probes(workspace)]


def repair(workspace: Workspace, watch: Callable[[str], Progress]) -> None:
    """Discard whatever is damaged, and sync it again from its source. Notes are never touched."""
    if check_index(workspace):
        discard_index(workspace)
    try:
        verify_run_history(workspace)
    except DamagedError:
        set_run_history_aside(workspace)
    for name in (*workspace.settings().sources, SHARED):
        store = SourceStore(workspace, name)
        with store.lock():
            try:
                _verify_files(store)
            except DamagedError:
                if name in (SHARED, *workspace.settings().repos):
                    store.delete()
                else:
                    salvage(store)
    for name in workspace.settings().repos:
        discard_memory_cache(workspace, name)
        discard_damaged_results(workspace, name)
    for name in _leftovers(workspace):
        with SourceStore(workspace, name).lock():
            discard_stored(workspace, name)
    sources = workspace.settings().sources
    lost = [name for name in sources if _discard_if_damaged(VectorStore(workspace, name))]
    sync(workspace, watch=watch)
    if lost and workspace.settings().embeddings.enabled:
        sync(workspace, lost, watch, embed=True)


def _discard_if_damaged(vectors: VectorStore) -> bool:
    try:
        vectors.verify()
    except DamagedError:
        with vectors.lock():
            vectors.delete()
        return True
    return False


def _run(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, True, probe())
    except (LorehouseError, OSError) as error:
        return Check(name, False, one_line(error))


def _probes(workspace: Workspace) -> Iterator[tuple[str, Callable[[], str]]]:
    """Each probe says what it found, or raises what is wrong."""
    yield "git", _git
    yield "parsers", _parsers
    yield "workspace", partial(_room_to_write, workspace)
    yield "settings", partial(_settings, workspace)
    try:
        sources = workspace.settings().sources
    except (LorehouseError, OSError):
        return  # Reported just above, and the rest depends on it.
    with_findings = repos_with_results(workspace)
    for name in sources:
        yield f"{name}: origin", partial(_origin, workspace, name)
        yield f"{name}: store", partial(_stored, SourceStore(workspace, name))
        yield f"{name}: embeddings", partial(_embeddings, workspace, name)
        if isinstance(sources[name], RepoSettings) and has_memory(workspace, name):
            yield f"{name}: memory", partial(check_memory, workspace, name)
        if name in with_findings:
            yield f"{name}: findings", partial(check_findings, workspace, name)
    yield "links between repositories", partial(_links, workspace)
    yield "search index", partial(_search_index, workspace)
    yield "run history", partial(verify_run_history, workspace)


def _git() -> str:
    if found := shutil.which("git"):
        return found
    raise LorehouseError("git is not on the PATH")


def _parsers() -> str:
    for language in LANGUAGES:
        extract(language, "")
    return ", ".join(dict.fromkeys(language.name for language in LANGUAGES))


def _room_to_write(workspace: Workspace) -> str:
    nearest = next(path for path in (workspace.home, *workspace.home.parents) if path.exists())
    tempfile.TemporaryFile(dir=nearest).close()
    free = shutil.disk_usage(nearest).free
    if free < LEAST_FREE_BYTES:
        raise LorehouseError(f"only {free >> 20} MiB are free for {workspace.home}")
    return f"{workspace.home}, {free >> 30} GiB free"


def _settings(workspace: Workspace) -> str:
    if leftovers := _leftovers(workspace):
        raise LorehouseError(
            f"stored, but not in the settings: {', '.join(leftovers)}. "
            "Add them again, or `lorehouse doctor --repair` deletes their data"
        )
    return ", ".join(workspace.settings().sources) or "no sources yet"


def _leftovers(workspace: Workspace) -> list[str]:
    stored = {path.name for path in workspace.store_dir.glob("*/")} | sources_with_vectors(
        workspace
    )
    stored |= repos_with_results(workspace)
    return sorted(stored - workspace.settings().sources.keys() - {SHARED})


def _origin(workspace: Workspace, name: str) -> str:
    settings = workspace.settings().source(name)
    if not isinstance(settings, RepoSettings):
        return connector_of(settings).probe(settings)
    head = origin_of(workspace, name, settings).head()
    return f"{head.branch or 'HEAD'} at {head.commit[:7]}" if head.commit else "no commits yet"


def _stored(store: SourceStore) -> str:
    verified = _verify_files(store)
    if failure := store.last_failure():
        raise LorehouseError(f"the last sync failed: {failure.message}")
    if not store.published():
        raise LorehouseError("never synced: run `lorehouse sync`")
    return f"{verified} Parquet files verified"


def _embeddings(workspace: Workspace, name: str) -> str:
    """Only damage is a problem: search works without them."""
    VectorStore(workspace, name).verify()
    return embedding_status(workspace, name).describe()


def _links(workspace: Workspace) -> str:
    _verify_files(shared_store(workspace))
    if is_shared_behind(Snapshot.newest(workspace)):
        raise LorehouseError("behind: run `lorehouse sync`")
    return "up to date"


def _verify_files(store: SourceStore) -> int:
    manifests = filter(None, (store.published(), store.staged()))
    segments = {segment for manifest in manifests for segment in manifest.segments()}
    for segment in segments:
        verify_segment(store.data_dir, segment)
    return len(segments)


def _search_index(workspace: Workspace) -> str:
    published = {}
    for name in workspace.settings().sources:
        if manifest := SourceStore(workspace, name).published():
            published[name] = manifest.version
    if published and (problem := check_index(workspace)):
        raise LorehouseError(problem)
    indexed = indexed_versions(workspace)
    if behind := [name for name, version in published.items() if indexed.get(name) != version]:
        raise LorehouseError(f"behind for {', '.join(behind)}: run `lorehouse sync`")
    return "up to date"
