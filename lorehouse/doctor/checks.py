"""Looks a workspace over and names each problem."""

import shutil
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

from lorehouse.doctor.origins import ask_origins
from lorehouse.doctor.state import check_state
from lorehouse.doctor.stores import verify_mirror, verify_store
from lorehouse.memory.health import check_memory, has_memory
from lorehouse.memory.pairings import read_pairings
from lorehouse.run_history import verify_run_history
from pipelines.cluster.probes import PROBES
from warehouse.aside import kept_aside
from warehouse.disk import try_writing
from warehouse.embeddings.status import embedding_status
from warehouse.embeddings.store import VectorStore, sources_with_vectors
from warehouse.errors import LorehouseError, one_line
from warehouse.findings.results import repos_with_results
from warehouse.findings.upkeep import check_findings
from warehouse.graph.extraction import extract
from warehouse.graph.languages import LANGUAGES
from warehouse.search.index import check_index, indexed_versions
from warehouse.settings import RepoSettings
from warehouse.settings.slack import EVERY_SOURCE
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
    slack = workspace.settings().slack
    if listed := {*slack.direct_messages, *chain(*slack.channels.values())} - {EVERY_SOURCE}:
        yield "slack", partial(_slack_sources, listed, sources)
    with_findings, origins = repos_with_results(workspace), ask_origins(workspace)
    for name in sources:
        yield f"{name}: origin", origins[name].result
        if workspace.mirror_dir(name).exists():
            yield f"{name}: mirror", partial(verify_mirror, workspace, name)
        yield f"{name}: store", partial(_stored, SourceStore(workspace, name))
        yield f"{name}: embeddings", partial(_embeddings, workspace, name)
        if isinstance(sources[name], RepoSettings) and has_memory(workspace, name):
            yield f"{name}: memory", partial(check_memory, workspace, name)
        if name in with_findings:
            yield f"{name}: findings", partial(check_findings, workspace, name)
    yield "links between repositories", partial(_links, workspace)
    yield "search index", partial(_search_index, workspace)
    if cluster := workspace.settings().cluster:
        yield from ((name, partial(probe, cluster)) for name, probe in PROBES.items())
    else:
        yield "run history", partial(verify_run_history, workspace)
    yield "state", partial(check_state, workspace)
    yield "worktrees", lambda: f"{len(read_pairings(workspace))} paired"
    if aside := kept_aside(workspace):
        yield (
            "set aside",
            lambda: f"{len(aside)} from repairs in {aside[0].parent}, yours to delete",
        )


def _git() -> str:
    if found := shutil.which("git"):
        return found
    raise LorehouseError("git is not on the PATH")


def _parsers() -> str:
    for language in LANGUAGES:
        extract(language, "")
    return ", ".join(dict.fromkeys(language.name for language in LANGUAGES))


def _room_to_write(workspace: Workspace) -> str:
    free = shutil.disk_usage(try_writing(workspace.home)).free
    if free < LEAST_FREE_BYTES:
        raise LorehouseError(f"only {free >> 20} MiB are free for {workspace.home}")
    return f"{workspace.home}, {free >> 30} GiB free"


def _settings(workspace: Workspace) -> str:
    if names := leftovers(workspace):
        raise LorehouseError(
            f"stored, but not in the settings: {', '.join(names)}. "
            "Add them again, or `lorehouse doctor --repair` takes their data out"
        )
    return ", ".join(workspace.settings().sources) or "no sources yet"


def _slack_sources(listed: set[str], sources: Collection[str]) -> str:
    if missing := sorted(listed.difference(sources)):
        raise LorehouseError(f"[slack] lists sources that do not exist: {', '.join(missing)}")
    return "every source that it lists exists"


def leftovers(workspace: Workspace) -> list[str]:
    stored = {path.name for path in workspace.store_dir.glob("*/")} | sources_with_vectors(
        workspace
    )
    stored |= repos_with_results(workspace)
    return sorted(stored - workspace.settings().sources.keys() - {SHARED})


def _stored(store: SourceStore) -> str:
    verified = verify_store(store)
    if failure := store.last_failure():
        raise LorehouseError(f"the last sync failed: {failure.message}")
    if not store.published():
        if store.workspace.settings().source(store.name).kind == "memory":
            return "not synced yet; its facts are read from the notes meanwhile"
        raise LorehouseError("never synced: run `lorehouse sync`")
    return f"{verified} Parquet files verified"


def _embeddings(workspace: Workspace, name: str) -> str:
    """Only damage is a problem: search works without them."""
    VectorStore(workspace, name).verify()
    return embedding_status(workspace, name).describe()


def _links(workspace: Workspace) -> str:
    verify_store(shared_store(workspace))
    if is_shared_behind(Snapshot.readable(workspace)):
        raise LorehouseError("behind: run `lorehouse sync`")
    return "up to date"


def _search_index(workspace: Workspace) -> str:
    manifests = Snapshot.readable(workspace).manifests
    published = {name: manifest.version for name, manifest in manifests.items()}
    if published and (problem := check_index(workspace)):
        raise LorehouseError(problem)
    indexed = indexed_versions(workspace)
    if behind := [name for name, version in published.items() if indexed.get(name) != version]:
        raise LorehouseError(f"behind for {', '.join(behind)}: run `lorehouse sync`")
    return "up to date"
