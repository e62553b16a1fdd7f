"""Saving a fact. What a person saves is kept, and what an agent saves is a suggestion."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from textwrap import shorten
from typing import Literal

import msgspec
from msgspec.structs import replace

from lorehouse.memory.evidence import anchors_for, facts_on, judge
from lorehouse.memory.place import Place
from lorehouse.memory.storage import writing
from warehouse.errors import InputError
from warehouse.memory.checking import MOST_SOURCES, checked
from warehouse.memory.claims import clash
from warehouse.memory.conflicts import disagreement, rivals_of, same_code
from warehouse.memory.facts import Author, Fact, Kind
from warehouse.memory.folding import combined, id_for, identity, wording
from warehouse.memory.notebook import Notebook
from warehouse.text.redaction import MARK

_CONFIDENCE = {"person": 1.0, "agent": 0.7}


class Learned(msgspec.Struct, frozen=True):
    repo: str
    fact: Fact  # As it now stands. A repeat of a rejected fact is still rejected.
    outcome: Literal["saved", "folded"]  # Folded into a duplicate that was there already.
    rivals: list[Fact]  # It is withheld, with these, until a person decides.
    notes: list[str]


def learn(
    place: Place,
    author: Author,
    text: str,
    sources: Sequence[str],
    *,
    kind: Kind = "finding",
    subject: str | None = None,
    value: str | None = None,
    confidence: float | None = None,
    contradicts: Sequence[str] = (),
    origin: str | None = None,
) -> Learned:
    """Save what the code at `sources` shows."""
    if not sources:
        raise InputError(
            "a finding needs evidence, such as PATH:FIRST-LAST; `remember` saves a decision without"
        )
    return remember(
        place,
        author,
        text,
        sources,
        kind=kind,
        subject=subject,
        value=value,
        confidence=confidence,
        contradicts=contradicts,
        origin=origin,
    )


def remember(
    place: Place,
    author: Author,
    text: str,
    sources: Sequence[str] = (),
    *,
    kind: Kind = "decision",
    subject: str | None = None,
    value: str | None = None,
    confidence: float | None = None,
    contradicts: Sequence[str] = (),
    origin: str | None = None,
) -> Learned:
    """Save what was decided. Without `sources`, it is about the whole repository."""
    if kind == "finding" and not sources:
        raise InputError("a finding needs evidence, such as PATH:FIRST-LAST")
    if len(sources) > MOST_SOURCES:
        raise InputError(f"a fact has at most {MOST_SOURCES} sources")
    now, is_person = datetime.now(UTC), author.authority == "person"
    given = Fact(
        id="",
        text=text,
        kind=kind,
        status="kept" if is_person else "suggested",
        author=author.name,
        authority=author.authority,
        confidence=_CONFIDENCE[author.authority] if confidence is None else confidence,
        created_at=now,
        subject=subject,
        value=value,
        reviewer=author.name if is_person else None,
        reviewed_at=now if is_person else None,
        verified_at=now if sources else None,
        origin=origin,
    )
    draft = checked(given)
    message = f"{'Keep' if is_person else 'Suggest'}: {shorten(draft.text, 60, placeholder='…')}"
    with writing(place, author, message) as notebook:
        denied = {notebook.fact(other).id for other in contradicts}
        evidence = anchors_for(place, notebook, sources) if sources else ()
        draft = replace(draft, evidence=evidence, contradicts=tuple(sorted(denied)))
        fact, known = _placed(place, notebook, draft)
        if fact.id in denied:
            raise InputError(f"that repeats {fact.id}, so it cannot also contradict it")
        if fact != known:
            notebook.put([fact])
        rivals = rivals_of(notebook, [fact]).get(fact.id, [])
    outcome: Literal["saved", "folded"] = "folded" if known else "saved"
    return Learned(place.repo, fact, outcome, rivals, _notes(given, draft, fact))


def learned_text(learned: Learned) -> str:
    fact = learned.fact
    if fact.status == "rejected":
        return f"Not saved: {fact.reviewer or 'a person'} rejected this as {fact.id}."
    if learned.outcome == "folded":
        lines = [f"Already known as {fact.id}, which is {fact.status}."]
    elif fact.status == "kept":
        lines = [f"Kept as {fact.id}."]
    else:
        lines = [f"Suggested as {fact.id}, for a person to keep, edit or reject."]
    if learned.rivals:
        lines.append("It is withheld until a person decides, as is what it disagrees with:")
        lines += [f"  {rival.id}  {' '.join(rival.text.split())}" for rival in learned.rivals]
    return "\n".join(lines)


def _placed(place: Place, notebook: Notebook, draft: Fact) -> tuple[Fact, Fact | None]:
    """The fact to store, and the one that it repeats."""
    related = _related(place, notebook, draft)
    if known := _repeated(draft, related):
        return _folded(known, draft), known
    ids = (id_for(draft, attempt) for attempt in count())
    fact = replace(draft, id=next(each for each in ids if not notebook.with_ids([each])))
    # Readers compare anchors as they were saved, so a rival whose code has moved must be named.
    moved = [x.id for x, now in related if disagreement(fact, now) and not disagreement(fact, x)]
    return replace(fact, contradicts=tuple(sorted({*fact.contradicts, *moved}))), None


def _related(place: Place, notebook: Notebook, draft: Fact) -> list[tuple[Fact, Fact]]:
    """Those that it may repeat or deny: as stored, and anchored where their code is now."""
    paths = [anchor.path for anchor in draft.evidence]
    near = facts_on(place, notebook, paths) if paths else notebook.about([""])
    words, own_id = wording(draft.text), id_for(draft)
    related = [x for x in near if x.id == own_id or wording(x.text) == words or clash(x, draft)]
    if not (paths and related):
        return [(fact, fact) for fact in related]
    pairs = []
    for judged in judge(place, notebook, related):
        evidence = tuple(
            replace(each.anchor, path=each.path, symbol=each.symbol, lines=each.lines)
            for each in judged.anchors
        )
        pairs.append((judged.fact, replace(judged.fact, evidence=evidence)))
    return pairs


def _repeated(draft: Fact, related: Sequence[tuple[Fact, Fact]]) -> Fact | None:
    found = [stored for stored, now in related if identity(now) == identity(draft)]
    if draft.authority == "agent":
        # Nor does a person see again what they have reworded, or rejected with other details.
        found += [
            stored
            for stored, now in related
            if stored.status != "suggested"
            and same_code(now.evidence, draft.evidence)
            and (stored.id == id_for(draft) or _adds_nothing(now, draft))
        ]
    return min(found, key=lambda fact: fact.status == "suggested", default=None)


def _adds_nothing(known: Fact, draft: Fact) -> bool:
    if known.status == "rejected":
        return wording(known.text) == wording(draft.text) and not clash(known, draft)
    return identity(replace(known, subject=None, value=None)) == identity(draft)


def _folded(known: Fact, draft: Fact) -> Fact:
    draft = replace(draft, id=known.id)
    if draft.status == "suggested":
        return known if known.status == "rejected" else combined([known, draft])
    # Saying it again keeps it, even if another machine's clock ran ahead, and settles nothing.
    kept = replace(known, status="kept", reviewer=draft.reviewer, reviewed_at=draft.reviewed_at)
    return combined([kept, draft])


def _notes(given: Fact, draft: Fact, fact: Fact) -> list[str]:
    notes = []
    said, saved = (f"{each.text} {each.value}".count(MARK) for each in (given, draft))
    if saved > said:
        notes.append("what looked like a secret was redacted")
    if fact.status == "kept" and wording(fact.text) != wording(draft.text):
        notes.append(f"{fact.reviewer or 'a person'} reworded it: {fact.text}")
    if draft.status == "kept" and (fact.kind, fact.confidence) != (draft.kind, draft.confidence):
        notes.append(f"its kind and confidence stay as they were: see `memory edit {fact.id}`")
    if fact.status == "kept" and set(draft.contradicts) - set(fact.contradicts):
        notes.append("a repeat cannot change a kept fact, so the contradiction was not recorded")
    return notes
