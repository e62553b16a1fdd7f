"""Whether the index, the sources and the facts about some code can be relied on."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from connectors.freshness import is_behind
from connectors.git.urls import is_url
from lorehouse.graphs import version_of
from lorehouse.here import Here, drift_note
from lorehouse.memory.evidence import facts_on, judge
from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of
from lorehouse.rules import query_place
from lorehouse.tasks.model import Doubt, Task, Trust
from lorehouse.tasks.text import abridged
from warehouse.errors import DamagedError, LorehouseError, one_line
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.graph.queries.lookup import UnknownSymbolError, find_symbols
from warehouse.memory.conflicts import rivals_of
from warehouse.memory.facts import Fact
from warehouse.search.index import indexed_versions
from warehouse.settings import RepoSettings
from warehouse.store.source import SourceStore

_SYNC = "run `lorehouse sync`"
_QUIET = timedelta(days=7)
_FACTS_BY_WORDS = 20


def check_trust(place: Place, task: Task, visible: Sequence[str] | None, notes: list[str]) -> Trust:
    """Never waits for the network."""
    doubts = [x for name in sources_about(place, visible) for x in _of_source(place, name, notes)]
    if not any(doubt.source == place.repo for doubt in doubts):
        doubts += _of_checkout(place)
    try:
        doubts += _of_memory(place, task, notes)
    except LorehouseError as error:
        problem = f"its facts could not be checked: {one_line(error)}"
        doubts.append(Doubt(place.repo, problem, "run `lorehouse doctor`"))
    return Trust(datetime.now(UTC).replace(microsecond=0), tuple(doubts))


def sources_about(place: Place, visible: Sequence[str] | None) -> list[str]:
    names = [place.repo, *place.workspace.settings().services_about([place.repo, None])]
    return [name for name in names if visible is None or name in visible]


def known_symbols(graph: Graph, names: Sequence[str], notes: list[str]) -> dict[str, list[Symbol]]:
    """One that is unknown only gets a note, since it may be what the task is to add."""
    known = {}
    for name in names:
        try:
            known[name] = find_symbols(graph, name)
        except UnknownSymbolError as error:
            notes.append(str(error))
    return known


def _of_source(place: Place, name: str, notes: list[str]) -> Iterator[Doubt]:
    store, settings = SourceStore(place.workspace, name), place.workspace.settings().source(name)
    try:
        manifest = store.published()
    except DamagedError:
        yield Doubt(name, "its store is damaged", "run `lorehouse doctor --repair`")
        return
    if store.last_failure():
        yield Doubt(name, "its last sync failed", f"`lorehouse status` says why; then {_SYNC}")
    elif not manifest:
        yield Doubt(name, "it has never been synced", _SYNC)
    elif indexed_versions(place.workspace).get(name) != manifest.version:
        yield Doubt(name, "the search index is behind it", _SYNC)
    elif isinstance(settings, RepoSettings) and not is_url(settings.location):
        if is_behind(store, settings):
            yield Doubt(name, f"the index is behind {manifest.branch or 'its branch'}", _SYNC)
    elif (age := datetime.now(UTC) - manifest.synced_at) > _QUIET:
        notes.append(f"{name} last changed {age.days} days ago, so it may lag: {_SYNC}")


def _of_checkout(place: Place) -> Iterator[Doubt]:
    if not place.checkout or version_of(place).working_tree:
        return
    if note := drift_note(place.workspace, Here(place.checkout, place.repo)):
        problem, is_for_sync, _ = note.partition(f": {_SYNC}")
        pairing = "add --worktree to graph commands, or work in a `lorehouse worktree`"
        yield Doubt(place.repo, problem, _SYNC if is_for_sync else pairing)


def _of_memory(place: Place, task: Task, notes: list[str]) -> list[Doubt]:
    notebook, doubts = notebook_of(place), []
    if paths := [*task.paths, *_paths_of_symbols(place, task.symbols, notes)]:
        folders = tuple(f"{path}/" for path in paths)
        inside = [path for path in notebook.anchored_paths() if path.startswith(folders)]
        facts = facts_on(place, notebook, [*dict.fromkeys([*paths, *inside])])
    else:
        facts = [fact for fact, _ in notebook.matching(task.request, _FACTS_BY_WORDS)]
    # That a pull request once changed some code stays true when the code changes again.
    facts = [fact for fact in facts if fact.status != "rejected" and not fact.is_history]
    disputed = rivals_of(notebook, facts)
    for judged in judge(place, notebook, facts):
        fact = judged.fact
        if rivals := disputed.get(fact.id):
            problem = f"{_named(fact)} is disputed by {', '.join(each.id for each in rivals)}"
            remedy = f"if it holds, a person runs `lorehouse memory decide {fact.id}`"
            doubts.append(Doubt(place.repo, problem, remedy))
        elif judged.state != "fresh":
            remedy = f"see `lorehouse memory status`, then confirm or reject {fact.id}"
            doubts.append(Doubt(place.repo, f"{_named(fact)} is {judged.state}", remedy))
    for broken in notebook.problems():
        problem = f"{broken.note}:{broken.line} cannot be read as written: {broken.message}"
        doubts.append(Doubt(place.repo, problem, "mend the note"))
    return doubts


def _paths_of_symbols(place: Place, names: Sequence[str], notes: list[str]) -> list[str]:
    if not names:
        return []
    known = query_place(place, [place.repo], lambda graph: known_symbols(graph, names, notes))
    return [each.path for symbols in known.values() for each in symbols]


def _named(fact: Fact) -> str:
    return f"fact {fact.id} ({abridged(fact.text)})"
