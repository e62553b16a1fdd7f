"""The facts that matter to what is about to be edited."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import groupby

from msgspec.structs import replace

from lorehouse.memory.evidence import facts_on, judging
from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of
from lorehouse.memory.targets import near_targets
from lorehouse.memory.trees import code_of
from warehouse.batching import batched
from warehouse.errors import InputError
from warehouse.graph.queries.edges import Node
from warehouse.memory.code import Code
from warehouse.memory.conflicts import rivals_of
from warehouse.memory.facts import Fact
from warehouse.memory.freshness import Judged
from warehouse.memory.nearness import Distance, Nearness
from warehouse.memory.overviews import judge_overview
from warehouse.memory.recall import (
    Candidate,
    Recall,
    Recalled,
    as_history,
    cost_of,
    is_vouched_for,
    ranked,
    recalled,
    recalled_overview,
    room_for_facts,
    share_of,
)
from warehouse.search.question import read_question

LEAST_BUDGET = 100
_MOST_MATCHES, _MOST_MATCHES_SIFTED = 40, 1_000
_JUDGED_AT_ONCE = 12
_ROOM_FOR_A_SHORT_FACT, _MOST_PASSED_OVER = 100, 5  # One long text must not end the list.
_MOST_FILES_BESIDE = 8
_FAINT = 1e-9  # Puts the words of a fact that is not among the best matches below any that is.


def recall(
    places: Sequence[Place],
    question: str = "",
    *,
    paths: Sequence[str] = (),
    symbols: Sequence[str] = (),
    budget: int = 1500,
    visible: Sequence[str] | None = None,
) -> Recall:
    """Names are looked up in `places`. Facts one or two steps away may be of any `visible` one."""
    if budget < LEAST_BUDGET:
        raise InputError(f"the budget must be at least {LEAST_BUDGET} tokens")
    for place in places:
        if visible is not None and place.repo not in visible:
            raise InputError(f"no source is named {place.repo!r}")
    if not places:
        return Recall([], [], 0, ["there is no repository to recall from"])
    near, notes = near_targets(places, paths, symbols, visible)
    found = recall_near(places, near, question, budget)
    return replace(found, notes=[*notes, *found.notes])


def recall_near(
    places: Sequence[Place],
    near: Nearness,
    question: str,
    budget: int,
    is_wanted: Callable[[Candidate], bool] = lambda candidate: True,
    *,
    with_overviews: bool = True,
) -> Recall:
    """Reads the memory of `places`, and of every other repository that `near` reaches."""
    memories = {place.repo: _Memory(place, near) for place in places}
    for repo in sorted({node.repo for node in near.nodes} - memories.keys()):
        memories[repo] = _Memory(Place(places[0].workspace, repo), near, is_asked=False)
    candidates = [
        each
        for memory in memories.values()
        for each in memory.candidates(question)
        if each.fact.status != "rejected" and is_wanted(each)
    ]
    overviews = [x for memory in memories.values() if with_overviews for x in memory.overviews()]
    notes = [note for memory in memories.values() for note in memory.notes()]
    return _within(budget, ranked(candidates), overviews, memories, notes)


class _Memory:
    """One repository's part in a recall."""

    def __init__(self, place: Place, near: Nearness, *, is_asked: bool = True) -> None:
        self._place, self._near, self._is_asked = place, near, is_asked
        self._notebook = notebook_of(place)
        self._edited = [path for repo, path in near.files if repo == place.repo]
        self._judged: dict[str, Judged] = {}

    def candidates(self, question: str) -> list[Candidate]:
        notebook, repo = self._notebook, self._place.repo
        words = read_question(question).words if question.strip() else []
        facts = notebook.on_symbols([node[1:] for node in self._near.nodes if node.repo == repo])
        if self._edited:
            here = facts_on(self._place, notebook, [*self._edited, *self._beside()])
            self.judge(here)  # Only that says where each is after a move or a rename.
            facts += here
        if self._is_asked and (self._near.files or not words):
            facts += notebook.about([""])
        scores = {}
        if self._is_asked and words:
            matches = self._matching(" ".join(word.text for word in words))
            scores = {fact.id: score for fact, score in matches}
            facts += [fact for fact, _ in matches]
        return [
            Candidate(repo, fact, distance, scores.get(fact.id) or _FAINT * share_of(words, fact))
            for fact in {each.id: each for each in facts}.values()
            if (distance := self._distance(fact, bool(words))) is not None or fact.id in scores
        ]

    def overviews(self) -> list[Recalled]:
        """The nearest one above each edited file."""
        by_folder = {x.folder: x for x in self._notebook.overviews()} if self._edited else {}
        nearest = (next((x for x in _above(path) if x in by_folder), None) for path in self._edited)
        if not (folders := sorted({x for x in nearest if x is not None}, reverse=True)):
            return []
        with judging(self._place, self._notebook, self._code) as judge:
            judged = [judge_overview(judge, by_folder[each]) for each in folders]
        return [recalled_overview(self._place.repo, x) for x in judged if x.state != "invalid"]

    def notes(self) -> list[str]:
        count = len({each.note for each in self._notebook.problems()})
        unread = f"{count} of {self._place.repo}'s notes could not be read in full"
        return [f"{unread}: see `lorehouse memory status`"] if count else []

    def judge(self, facts: Collection[Fact]) -> list[Judged]:
        new = [x for x in facts if x.id not in self._judged and x.status != "rejected"]
        self._judged |= {x.id: Judged(x, "fresh", ()) for x in new if not x.evidence}
        if anchored := [each for each in new if each.evidence]:
            with judging(self._place, self._notebook, self._code) as judge:
                self._judged |= {x.fact.id: as_history(x) for x in judge.facts(anchored)}
        return [self._judged[each.id] for each in facts if each.id in self._judged]

    def withheld(self, facts: Sequence[Fact]) -> Collection[str]:
        return rivals_of(self._notebook, facts).keys()

    def _matching(self, text: str) -> list[tuple[Fact, float]]:
        """Suggestions and history are many, and must not crowd out what people have kept."""
        best = self._notebook.matching(text, _MOST_MATCHES)
        if len(best) < _MOST_MATCHES or 2 * sum(is_vouched_for(x) for x, _ in best) >= len(best):
            return best
        further = self._notebook.matching(text, _MOST_MATCHES_SIFTED)[_MOST_MATCHES:]
        return best + [each for each in further if is_vouched_for(each[0])][:_MOST_MATCHES]

    def _beside(self) -> list[str]:
        """Files of callers and callees, into which a fact's code may also have moved."""
        nodes = (x for x, far in self._near.nodes.items() if far == Distance.ONE_STEP)
        paths = {each.path for each in nodes if each.repo == self._place.repo} - {*self._edited}
        return sorted(paths)[:_MOST_FILES_BESIDE]

    @cached_property
    def _code(self) -> Code:
        return code_of(self._place)

    def _distance(self, fact: Fact, has_words: bool) -> int | None:
        if not fact.evidence:
            return Distance.REPOSITORY if self._near.files or not has_words else None
        repo, judged = self._place.repo, self._judged.get(fact.id)
        # The index may be on either side of a move.
        found = [self._near.of(Node(repo, x.path, x.symbol)) for x in fact.evidence]
        for each in judged.anchors if judged else ():
            found.append(self._near.of(Node(repo, each.path, each.symbol), each.lines))
        return min((each for each in found if each is not None), default=None)


def _above(path: str) -> Iterator[str]:
    while path:
        path = posixpath.dirname(path)
        yield path


def _within(
    budget: int,
    candidates: Sequence[Candidate],
    overviews: Sequence[Recalled],
    memories: dict[str, _Memory],
    notes: list[str],
) -> Recall:
    """Facts are judged a few at a time, so that the cost follows the budget."""
    room = room_for_facts(budget)
    shown: list[Recalled] = []
    withheld: list[str] = []
    nearer = sum(
        x.distance is not None and x.distance < Distance.FOLDER and not x.fact.is_history
        for x in candidates
    )
    stream = (
        _showable(candidates[:nearer], memories, withheld),
        overviews,
        _showable(candidates[nearer:], memories, withheld),
    )
    unseen, too_long = len(candidates) + len(overviews), 0
    for each in (each for part in stream for each in part):
        unseen -= 1
        if each is None:
            continue
        if (cost := cost_of(each)) <= room:
            room -= cost
            shown.append(each)
            continue
        too_long += 1
        if room < _ROOM_FOR_A_SHORT_FACT or too_long == _MOST_PASSED_OVER:
            break
    return Recall(shown, withheld, unseen + too_long, notes)


def _showable(
    candidates: Sequence[Candidate], memories: dict[str, _Memory], withheld: list[str]
) -> Iterator[Recalled | None]:
    """One for each candidate: None if it is invalid, or is added to `withheld`."""
    for some in batched(candidates, _JUDGED_AT_ONCE):
        for repo, run in groupby(some, lambda x: x.repo):
            batch = list(run)
            facts = [each.fact for each in batch]
            disputed = memories[repo].withheld(facts)
            for each, judged in zip(batch, memories[repo].judge(facts), strict=True):
                is_valid = judged.state != "invalid"
                if is_valid and each.fact.id in disputed:
                    withheld.append(each.fact.id)
                is_shown = is_valid and each.fact.id not in disputed
                yield recalled(repo, judged, each.distance) if is_shown else None
