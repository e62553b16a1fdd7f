"""Facts that disagree, which are withheld until a person decides."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import product

from msgspec.structs import replace

from warehouse.memory.claims import clash, subject_of
from warehouse.memory.facts import Anchor, Fact
from warehouse.memory.notebook import Notebook

# In `contradicts`, before an id: a person has decided that this fact and that one both hold.
_SETTLED = "not:"


def rivals_of(notebook: Notebook, facts: Sequence[Fact]) -> dict[str, list[Fact]]:
    """By id, for those of `facts` that are withheld. Reads only the notes near them."""
    live = [fact for fact in facts if fact.status != "rejected"]
    if not live:
        return {}
    anchors = [fact.evidence or (Anchor(""),) for fact in live if subject_of(fact)]
    near = notebook.contradicting([fact.id for fact in live])
    if paths := {anchor.path for each in anchors for anchor in each}:
        near = [*near, *notebook.about(paths)]
    if named := {other for fact in live for other in contradicted_by(fact)}:
        near = [*near, *notebook.with_ids(named)]
    return rivals_among(live, near)


def rivals_among(facts: Iterable[Fact], others: Iterable[Fact]) -> dict[str, list[Fact]]:
    """`rivals_of`, for a caller who already holds every fact that could be a rival."""
    by_id = {other.id: other for other in others if other.status != "rejected"}
    naming, on_topic = defaultdict(set), defaultdict(set)
    for other in by_id.values():
        for named in contradicted_by(other):
            naming[named].add(other.id)
        for topic in _topics(other):
            on_topic[topic].add(other.id)
    rivals = {}
    for fact in facts:
        ids = naming[fact.id].union(fact.contradicts, *(on_topic[each] for each in _topics(fact)))
        candidates = (by_id[each] for each in sorted(ids) if each in by_id)
        if found := [other for other in candidates if disagreement(fact, other)]:
            rivals[fact.id] = found
    return rivals


def disagreement(one: Fact, other: Fact) -> str | None:
    """Why the two cannot both be recalled, if they cannot."""
    if one.id == other.id or "rejected" in (one.status, other.status) or both_hold(one, other):
        return None
    if (subject := clash(one, other)) and same_code(one.evidence, other.evidence):
        return f"they give different values for {subject}"
    if other.id in one.contradicts or one.id in other.contradicts:
        return "one is marked as contradicting the other"
    return None


def same_code(one: Sequence[Anchor], other: Sequence[Anchor]) -> bool:
    """Whether they share an anchor. Two facts without any are both about the whole repository."""
    return any(_same_anchor(*pair) for pair in product(one, other)) or not (one or other)


def contradicted_by(fact: Fact) -> list[str]:
    return [other for other in fact.contradicts if not other.startswith(_SETTLED)]


def both_hold(one: Fact, other: Fact) -> bool:
    """Both must say so, which lets an edit of either reopen the question."""
    return _SETTLED + other.id in one.contradicts and _SETTLED + one.id in other.contradicts


def holding_with(fact: Fact, ids: Collection[str]) -> Fact:
    marks = {*fact.contradicts, *(_SETTLED + other for other in ids)} - set(ids)
    return replace(fact, contradicts=tuple(sorted(marks)))


def reopened(fact: Fact) -> Fact:
    """Without what was decided about its earlier wording."""
    return replace(fact, contradicts=tuple(contradicted_by(fact)))


def _topics(fact: Fact) -> list[tuple[str, str, str]]:
    if not (subject := subject_of(fact)):
        return []
    return [(subject, anchor.path, anchor.symbol) for anchor in fact.evidence or (Anchor(""),)]


def _same_anchor(one: Anchor, other: Anchor) -> bool:
    if (one.path, one.symbol) != (other.path, other.symbol):
        return False
    if one.symbol or not one.lines or not other.lines:
        return True
    return one.lines[0] <= other.lines[1] and other.lines[0] <= one.lines[1]
