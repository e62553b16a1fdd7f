"""Takes what is damaged out of use, says what that cost, and syncs."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from lorehouse.doctor.checks import leftovers
from lorehouse.doctor.state import mend_state
from lorehouse.doctor.stores import drop_leftover, mend_mirror, mend_store
from lorehouse.formats import require_known_formats
from lorehouse.memory.health import discard_memory_cache, has_memory
from lorehouse.memory.mending import mend_history, mend_notes
from lorehouse.run_history import mend_run_history
from lorehouse.syncing import sync
from warehouse.disk import try_writing
from warehouse.embeddings.store import VectorStore
from warehouse.errors import DamagedError, LorehouseError, finds_damage, one_line
from warehouse.findings.results import ResultStore
from warehouse.progress import Progress
from warehouse.search.index import check_index, discard_index, update_index
from warehouse.store.shared import shared_store
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

_Step = Callable[[], str | None]  # Says what it did, if anything.


@dataclass(frozen=True, slots=True)
class Repair:
    name: str  # That of its check.
    done: bool
    detail: str


def repair(
    workspace: Workspace,
    watch: Callable[[str], Progress],
    report: Callable[[Repair], None] = lambda repair: None,
) -> list[Repair]:
    """`report` hears of each repair before the sync starts, since that can take long or fail."""
    settings = workspace.settings()
    require_known_formats(workspace)
    try_writing(workspace.home)  # Nothing is discarded while it could not be made again.
    repairs = []
    for name, step in _steps(workspace):
        if outcome := _run(name, step):
            repairs.append(outcome)
            report(outcome)
    sync(workspace, watch=watch)
    mended = {each.name for each in repairs if each.done}
    lost = [name for name in settings.sources if f"{name}: embeddings" in mended]
    if lost and settings.embeddings.enabled:
        sync(workspace, lost, watch, embed=True)
    return repairs


def _run(name: str, step: _Step) -> Repair | None:
    try:
        detail = step()
    except (LorehouseError, OSError) as error:
        return Repair(name, False, one_line(error))
    return Repair(name, True, detail) if detail else None


def _steps(workspace: Workspace) -> Iterator[tuple[str, _Step]]:
    settings = workspace.settings()
    yield "state", partial(mend_state, workspace)
    yield "run history", partial(mend_run_history, workspace)
    yield "links between repositories", partial(mend_store, shared_store(workspace))
    for name in settings.repos:
        if workspace.mirror_dir(name).exists():
            yield f"{name}: mirror", partial(mend_mirror, workspace, name)
        yield f"{name}: memory", partial(discard_memory_cache, workspace, name)
        if has_memory(workspace, name):
            yield f"{name}: memory", partial(mend_notes, workspace, name)
            yield f"{name}: memory", partial(mend_history, workspace, name)
        yield f"{name}: findings", partial(_mend_findings, ResultStore(workspace, name))
    for name in settings.sources:
        yield f"{name}: store", partial(mend_store, SourceStore(workspace, name))
        yield f"{name}: embeddings", partial(_mend_vectors, VectorStore(workspace, name))
    yield "search index", partial(_mend_index, workspace)
    for name in leftovers(workspace):
        yield f"{name}: store", partial(drop_leftover, SourceStore(workspace, name))


def _mend_index(workspace: Workspace) -> str | None:
    if not check_index(workspace):
        return None
    discard_index(workspace)
    for name in workspace.settings().sources:  # Sooner than a run of Dagster for each would.
        with suppress(DamagedError):  # Its own check reports that.
            update_index(workspace, name)
    return "built again from the tables"


def _mend_findings(results: ResultStore) -> str | None:
    if not finds_damage(results.verify):
        return None
    results.delete()
    return "discarded, to be computed again when they are next read"


def _mend_vectors(vectors: VectorStore) -> str | None:
    if not finds_damage(vectors.verify):
        return None
    with vectors.lock():
        vectors.delete()
    return "discarded, to be embedded again"
