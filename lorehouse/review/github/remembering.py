"""Records what the review of a merged pull request found, as one fact on that code."""

from collections.abc import Sequence
from hashlib import sha256

from connectors.git.repository import Repository
from connectors.github.conversation import PullRequest
from lorehouse.memory.changes import AUTHOR, lenient_anchors
from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of, writing
from lorehouse.memory.trees import History
from lorehouse.review.github.marks import Ruling, Seen, SummaryMark
from warehouse.memory.citing import link_of
from warehouse.memory.code import Code
from warehouse.memory.facts import Anchor, Fact
from warehouse.memory.notebook import Notebook
from warehouse.triage.fencing import defused

_MOST_FINDINGS = 8


def remember_review(
    place: Place,
    pull: PullRequest,
    repository: Repository,
    head: str,
    mark: SummaryMark,
    rulings: Sequence[Ruling],
) -> None:
    """Only a merged one: until then, anyone could write to memory by opening a pull request."""
    id = sha256(f"review {pull.number} {pull.merge_commit_sha}".encode()).hexdigest()[:10]
    outcomes = _outcomes(place.repo, mark, rulings)
    if not outcomes or not pull.merged_at or notebook_of(place).with_ids([id]):
        return
    lines = [f"- {x.rule}, {outcome}: {defused(x.title, 160)}" for x, outcome in outcomes]
    code = Code(lambda: repository.tree(head), head, History(place))
    with writing(place, AUTHOR, f"Record the review of pull request {pull.number}") as notebook:
        anchors = (x for seen, _ in outcomes for x in _anchors(place, notebook, code, seen))
        fact = Fact(
            id=id,
            text="\n".join([f"The review of pull request {pull.number} found:", *lines]),
            kind="review",
            status="kept",
            author=AUTHOR.name,
            authority=AUTHOR.authority,
            confidence=1.0,
            created_at=pull.merged_at,
            evidence=tuple({(x.path, x.symbol): x for x in anchors}.values()),
            origin=link_of(pull.html_url),
        )
        if fact.evidence:
            notebook.put([fact])


def _outcomes(repo: str, mark: SummaryMark, rulings: Sequence[Ruling]) -> list[tuple[Seen, str]]:
    """What a member judged comes first. What was only suppressed says nothing of the code."""
    judged = {x.about.id: (x.about, f"called {x.verb} by {x.author}") for x in rulings if x.about}
    suppressed = {each.rule for each in rulings if not each.about}
    rest = [
        (each, "still there at the merge" if at < mark.standing else "gone by the merge")
        for at, each in enumerate(mark.seen)
        if each.id not in judged and each.rule not in suppressed
    ]
    return [each for each in (*judged.values(), *rest) if each[0].repo == repo][:_MOST_FINDINGS]


def _anchors(place: Place, notebook: Notebook, code: Code, seen: Seen) -> list[Anchor]:
    """Its symbol, or else its file. Its lines may be those of an earlier push."""
    _, _, key = (seen.symbol or "").partition(f"{seen.path}#")
    on_symbol = list(lenient_anchors(place, notebook, code, [f"{seen.path}#{key}"] * bool(key)))
    return on_symbol or list(lenient_anchors(place, notebook, code, [seen.path]))
