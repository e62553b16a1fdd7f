"""What answers, search and briefs take from memory: kept facts, as they stand at this moment."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from lorehouse.memory.evidence import judge
from lorehouse.memory.place import Place
from lorehouse.memory.recalling import recall_near
from lorehouse.memory.storage import notebook_of
from warehouse.errors import LorehouseError
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.memory.citing import fact_id_of
from warehouse.memory.conflicts import rivals_of
from warehouse.memory.nearness import Distance, Nearness, nearness
from warehouse.memory.recall import Candidate, Recall, answers, is_vouched_for, recalled
from warehouse.memory.sources import memory_sources
from warehouse.search.question import read_question
from warehouse.search.retrieval import Passage
from warehouse.store.source import SourceStore
from warehouse.text.redaction import redact
from warehouse.triage.fencing import defused
from warehouse.workspace import Workspace

_ANSWER_TOKENS = 900
_BRIEF_TOKENS = 1_200
_MOST_IN_AN_ANSWER = 3


def facts_for_answer(
    workspace: Workspace, repos: Sequence[str], question: str, code: Sequence[Node]
) -> Recall:
    """Those that hold most of the question's words, or are on `code` itself."""
    words = read_question(question).words if question.strip() else []
    near = Nearness(dict.fromkeys((x for x in code if x.repo in repos), Distance.ITSELF))
    near.files = {(each.repo, each.path): Distance.TWO_STEPS for each in near.nodes}

    def is_wanted(each: Candidate) -> bool:
        is_relevant = each.distance == Distance.ITSELF or answers(words, each.fact)
        return is_vouched_for(each.fact) and is_relevant

    # Facts cannot be judged without their code, and the answer says what is not indexed.
    places = [Place(workspace, x) for x in repos if SourceStore(workspace, x).published()]
    found = _consulted(places, near, question, _ANSWER_TOKENS, is_wanted)
    return Recall(found.facts[:_MOST_IN_AN_ANSWER], found.withheld, 0, found.notes)


def facts_for_brief(graph: Graph, stack: Sequence[Symbol]) -> Recall:
    """The last of `stack` failed. A brief may be published, so no other repository has a say."""
    failing = stack[-1]
    near = nearness(graph, [failing] if failing.key else [], [(failing.repo, failing.path)])
    near.reach((each.node for each in stack), Distance.ONE_STEP)
    near.nodes = {node: far for node, far in near.nodes.items() if node.repo == failing.repo}
    places = [Place(graph.snapshot.workspace, failing.repo)]
    return _consulted(places, near, "", _BRIEF_TOKENS, lambda each: is_vouched_for(each.fact))


def _consulted(
    places: Sequence[Place],
    near: Nearness,
    question: str,
    budget: int,
    is_wanted: Callable[[Candidate], bool],
) -> Recall:
    """The rest of an answer or brief is still worth having if memory fails."""
    try:
        return recall_near(places, near, question, budget, is_wanted, with_overviews=False)
    except LorehouseError:  # Its message may name what the asker cannot see.
        return Recall([], [], 0, ["memory could not be read: `lorehouse recall` says why"])


def still_standing(workspace: Workspace, passages: Sequence[Passage]) -> list[Passage]:
    """The index is as of the last sync, so each fact in it is checked against its note."""
    settings = workspace.settings()
    memories = memory_sources(settings)
    labels: dict[tuple[object, ...], str] = {}
    for source, repo in memories.items():
        found = [each for each in passages if each.ranked.file.source == source]
        if found and repo in settings.repos:
            labels |= _labels(Place(workspace, repo), found)
    return [
        _labelled(each, labels[_key(each)]) if _key(each) in labels else each
        for each in passages
        if each.ranked.file.source not in memories or _key(each) in labels
    ]


def _labels(place: Place, passages: Sequence[Passage]) -> dict[tuple[object, ...], str]:
    """Only for those that may still be shown."""
    notebook = notebook_of(place)
    ids = {fact_id_of(each.ranked.file.path) for each in passages}
    facts = [each for each in notebook.with_ids(ids) if is_vouched_for(each)]
    withheld = rivals_of(notebook, facts)
    judged = judge(place, notebook, [each for each in facts if each.id not in withheld])
    standing = {x.fact.id: recalled(place.repo, x, None) for x in judged if x.state != "invalid"}
    return {
        _key(each): "" if fact.state == "fresh" else f" (stale: {defused(fact.reason or '', 160)})"
        for each in passages
        if (fact := standing.get(fact_id_of(each.ranked.file.path)))
        and each.ranked.text.strip() in redact(fact.text)[0]  # Else it has been edited.
    }


def _key(passage: Passage) -> tuple[object, ...]:
    return passage.ranked.file, passage.ranked.chunk


def _labelled(passage: Passage, label: str) -> Passage:
    chunk = passage.ranked.chunk
    ranked = replace(passage.ranked, chunk=chunk._replace(name=chunk.name + label))
    return replace(passage, ranked=ranked)
