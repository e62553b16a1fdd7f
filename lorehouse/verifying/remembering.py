"""Keeps each function's latest verdict as a fact on that function."""

from datetime import UTC, datetime
from hashlib import sha256

from lorehouse.memory.changes import lenient_anchors
from lorehouse.memory.storage import writing
from lorehouse.memory.trees import History
from lorehouse.review.changes import GitChange
from lorehouse.verifying.text import difference_lines
from warehouse.memory.code import Code
from warehouse.memory.facts import Author, Fact
from warehouse.triage.fencing import defused
from warehouse.verify.results import Checked, Verification

_AUTHOR = Author("verify", "agent")
_MOST_FACTS = 50
_MOST_CHARACTERS = 1_200


def remember_verdicts(change: GitChange, found: Verification) -> None:
    """Not where memory is in the code, since that would write to the user's checkout."""
    place = change.place
    known = [each for each in found.functions if each.verdict != "unknown"][:_MOST_FACTS]
    if not known or place.workspace.settings().memory.of(place.repo).folder:
        return
    code = Code(lambda: change.head_tree, change.head, History(place))
    with writing(place, _AUTHOR, f"Record verdicts against {change.base[:7]}") as notebook:
        for each in known:
            fact = Fact(
                id=sha256(f"verdict {each.path!a} {each.key!a}".encode()).hexdigest()[:10],
                text=_text(each, change.base),
                kind="verdict",
                status="kept",
                author=_AUTHOR.name,
                authority=_AUTHOR.authority,
                confidence=1.0,
                created_at=datetime.now(UTC),
                evidence=tuple(lenient_anchors(place, notebook, code, [f"{each.path}#{each.key}"])),
            )
            said = [(x.text, x.evidence) for x in notebook.with_ids([fact.id])]
            if fact.evidence and said != [(fact.text, fact.evidence)]:
                notebook.put([fact])


def _text(checked: Checked, base: str) -> str:
    then = f"at {base[:7]}"
    said = {
        "proved": f"is proved to behave as it did {then}",
        "bounded": f"behaves as it did {then}, for up to {checked.bound} rounds of each loop",
        "differs": f"behaves differently than {then}",
    }[checked.verdict]
    details = [*difference_lines(checked), *(f"assuming {each}" for each in checked.assumptions)]
    text = "; ".join([f"{checked.name} {said}", *details])
    return " ".join(defused(text, _MOST_CHARACTERS).split()) + "."
