"""What a task needs, and a repository in brief: the graph joined to search, rules and memory."""

from collections.abc import Sequence

from msgspec.structs import replace

from lorehouse.memory.evidence import judging, readings_of
from lorehouse.memory.place import Place
from lorehouse.memory.recalling import recall
from lorehouse.memory.storage import notebook_of
from lorehouse.rules import query_place, rules_at
from warehouse.context.fitting import LEAST_BUDGET, fitted
from warehouse.context.gathering import Gathered, gather, memory_offers
from warehouse.context.items import Context
from warehouse.context.summary import MOST_LISTED, Summary, summarise
from warehouse.errors import InputError
from warehouse.graph.queries.graph import Graph
from warehouse.memory.conflicts import rivals_of
from warehouse.memory.overviews import judge_overview
from warehouse.memory.recall import Recall, recalled, recalled_overview
from warehouse.rules.kinds import Rule
from warehouse.search.question import read_question

DEFAULT_BUDGET = 4000
_PASSAGES = 60
_KINDS_OF_DOCUMENTS = ("docs", "drive", "github")


def gather_context(
    place: Place,
    task: str,
    *,
    paths: Sequence[str] = (),
    symbols: Sequence[str] = (),
    budget: int = DEFAULT_BUDGET,
    visible: Sequence[str] | None = None,
) -> Context:
    """Its `context_text` is within `budget`. `visible` is all that the asker may see."""
    from lorehouse.searching import find_passages

    if not task.strip():
        raise InputError("the task is empty: say what is to be done")
    if budget < LEAST_BUDGET:
        raise InputError(f"the budget must be at least {LEAST_BUDGET} tokens")
    task = read_question(task).text

    def from_code(graph: Graph) -> tuple[Gathered, str | None]:
        found = find_passages(place.workspace, task, _searched(place, graph), _PASSAGES)
        rules: Sequence[Rule] = ()
        try:
            rules = rules_at(place, graph) or ()
        except InputError as error:
            graph.notes.append(f"the team's rules are left out: {error}")
        files = [_from_root(place, each) for each in paths]
        gathered = gather(graph, place.repo, task, found, paths=files, symbols=symbols, rules=rules)
        return gathered, graph.snapshot.manifests[place.repo].commit

    gathered, commit = query_place(place, visible, from_code)
    remembered = _recall(place, task, gathered, budget, visible)
    notes = [*gathered.notes, *remembered.notes]
    if remembered.withheld:
        ids = ", ".join(remembered.withheld[:6])
        notes.append(
            f"facts about this code disagree, and are withheld until a person decides: {ids}"
        )
    if remembered.left_out:
        notes.append(f"{remembered.left_out} of the facts did not fit: `recall` has them all")
    empty = Context(repo=place.repo, commit=commit, budget=budget, notes=[*dict.fromkeys(notes)])
    return fitted(empty, [*memory_offers(remembered.facts), *gathered.offers])


def summarise_repository(place: Place, *, visible: Sequence[str] | None = None) -> Summary:
    summary = query_place(place, visible, lambda graph: summarise(graph, place.repo))
    notebook = notebook_of(place)
    kept = [x for x in notebook.facts() if x.kind == "decision" and x.status == "kept"]
    withheld = rivals_of(notebook, kept)
    agreed = [each for each in kept if each.id not in withheld]
    agreed.sort(key=lambda each: (bool(each.evidence), -each.created_at.timestamp(), each.id))
    overviews = sorted(notebook.overviews(), key=lambda x: (x.folder.count("/"), x.folder))
    if not kept and not overviews:
        return summary
    with judging(place, notebook) as judge:
        judged = judge.facts(agreed[:MOST_LISTED])
        folders = [judge_overview(judge, each) for each in overviews[:MOST_LISTED]]
    notes = [f"{len(withheld)} decisions are withheld, since other facts disagree"] * bool(withheld)
    return replace(
        summary,
        decisions=[recalled(place.repo, each, 0) for each in judged],
        overviews=[recalled_overview(place.repo, each) for each in folders],
        total_overviews=len(overviews),
        total_decisions=len(agreed),
        notes=summary.notes + notes,
    )


def _searched(place: Place, graph: Graph) -> list[str]:
    """The graph holds only what is visible."""
    manifests = graph.snapshot.manifests
    about = place.workspace.settings().services_about([place.repo, None])
    documents = [x for x in about if x in manifests and manifests[x].kind in _KINDS_OF_DOCUMENTS]
    return [place.repo, *documents]


def _from_root(place: Place, text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise InputError(f"{text!r} is not a path")
    readings = readings_of(place, text)
    existing = (x for x in readings if place.checkout and (place.checkout.root / x).exists())
    return next(existing, readings[0])


def _recall(
    place: Place, task: str, gathered: Gathered, budget: int, visible: Sequence[str] | None
) -> Recall:
    return recall(
        [place],
        task,
        paths=gathered.paths,
        symbols=[each.id for each in gathered.core],
        budget=max(LEAST_BUDGET, budget // 3),
        visible=visible,
    )
