"""Looking at facts as they are stored, the withheld and the rejected included."""

from collections.abc import Collection, Sequence

import msgspec

from lorehouse.memory.evidence import judge
from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of
from warehouse.memory.conflicts import disagreement, rivals_among, rivals_of
from warehouse.memory.facts import Fact, Kind, Status
from warehouse.memory.freshness import AnchorState, State
from warehouse.memory.recall import place_of


class ListedFact(msgspec.Struct, frozen=True):
    fact: Fact
    rivals: list[str]  # The ids that it disagrees with. With any, it is withheld.


class FactList(msgspec.Struct, frozen=True):
    repo: str
    facts: list[ListedFact]  # Newest first.
    total: int  # Before `offset` and `limit`.
    notes: list[str]


class Rival(msgspec.Struct, frozen=True):
    fact: Fact
    reason: str


class ShownFact(msgspec.Struct, frozen=True):
    repo: str
    fact: Fact
    state: State
    anchors: tuple[AnchorState, ...]
    rivals: list[Rival]


def list_facts(
    place: Place,
    *,
    statuses: Collection[Status] = (),
    kinds: Collection[Kind] = (),
    author: str | None = None,
    paths: Sequence[str] = (),
    words: str = "",
    waiting: bool = False,
    disputed: bool = False,
    offset: int = 0,
    limit: int | None = None,
) -> FactList:
    """Rejected facts only if asked for. `waiting` is the queue: suggestions and disagreements."""
    notebook = notebook_of(place)
    everything = notebook.facts()
    rivals = rivals_among(everything, everything)
    found = [
        fact
        for fact in everything
        if fact.status in (statuses or ("suggested", "kept"))
        and (not kinds or fact.kind in kinds)
        and (author is None or author in (fact.author, *fact.also_by))
        and (not paths or any(_is_under(x.path, path) for x in fact.evidence for path in paths))
        and all(word in fact.text.casefold() for word in words.casefold().split())
        and (not waiting or fact.status == "suggested" or fact.id in rivals)
        and (not disputed or fact.id in rivals)
    ]
    found.sort(key=lambda fact: (fact.created_at, fact.id), reverse=True)
    listed = [
        ListedFact(fact, [rival.id for rival in rivals.get(fact.id, ())])
        for fact in found[offset:][:limit]
    ]
    unread = "some notes could not be read in full: see `lorehouse memory status`"
    return FactList(place.repo, listed, len(found), [unread] if notebook.problems() else [])


def show_fact(place: Place, id_or_prefix: str) -> ShownFact:
    notebook = notebook_of(place)
    fact = notebook.fact(id_or_prefix)
    [judged] = judge(place, notebook, [fact])
    rivals = rivals_of(notebook, [fact]).get(fact.id, [])
    reasons = [Rival(rival, disagreement(fact, rival) or "") for rival in rivals]
    return ShownFact(place.repo, fact, judged.state, judged.anchors, reasons)


def list_text(found: FactList) -> str:
    entries = []
    for each in found.facts:
        fact = each.fact
        where = ", ".join(map(place_of, fact.evidence)) or "the whole repository"
        lines = [f"{fact.id}  {fact.status} {fact.kind} by {fact.author}, on {where}"]
        lines += _indented(fact.text)
        lines += [f"  ! withheld: it disagrees with {', '.join(each.rivals)}"] * bool(each.rivals)
        entries.append("\n".join(lines))
    return "\n".join(entries)


def shown_text(shown: ShownFact) -> str:
    fact = shown.fact
    decided = fact.reviewer and fact.reviewed_at and f"{fact.reviewer}, {fact.reviewed_at:%Y-%m-%d}"
    details = {
        "author": f"{fact.author} ({fact.authority}), {fact.created_at:%Y-%m-%d}",
        "also by": ", ".join(fact.also_by),
        f"{fact.status} by": decided,
        "confidence": f"{fact.confidence:g}",
        "claim": fact.subject and f"{fact.subject} = {fact.value}",
        "origin": fact.origin,
    }
    lines = [f"{fact.id}  {fact.status} {fact.kind}, {shown.state}", *_indented(fact.text), ""]
    lines += [f"{name:<12} {detail}" for name, detail in details.items() if detail]
    for each in shown.anchors:
        reason = f": {each.reason}" if each.reason else ""
        lines.append(f"{'evidence':<12} {place_of(each)} ({each.state}{reason})")
        lines += _indented(each.diff or "")
    for rival in shown.rivals:
        lines += ["", f"Withheld with {rival.fact.id} by {rival.fact.author}, as {rival.reason}:"]
        lines += _indented(rival.fact.text)
    return "\n".join(lines)


def _is_under(path: str, wanted: str) -> bool:
    return wanted in ("", ".") or f"{path}/".startswith(f"{wanted.rstrip('/')}/")


def _indented(text: str) -> list[str]:
    """So that a fact's own lines cannot pass for ours."""
    return [f"    {line}".rstrip() for line in text.splitlines()]
