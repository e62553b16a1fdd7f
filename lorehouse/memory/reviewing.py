"""What only a person may do: keep, edit or reject a fact, and decide a disagreement.

Each takes `seen`, the `stamp_of` the facts as they were shown. If they have changed since, nothing
is decided.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

import msgspec
from msgspec.structs import asdict, replace

from lorehouse.memory.evidence import anchors_for
from lorehouse.memory.place import Place
from lorehouse.memory.storage import writing
from warehouse.errors import InputError
from warehouse.memory.checking import MOST_SOURCES, checked, require_person
from warehouse.memory.conflicts import holding_with, reopened, rivals_of
from warehouse.memory.facts import Author, Fact, Kind, Status
from warehouse.memory.folding import combined, identity
from warehouse.memory.notebook import Notebook


class OvertakenError(InputError):
    def __init__(self) -> None:
        super().__init__("that has changed since it was shown, so nothing was decided")


class FactEdit(msgspec.Struct, frozen=True, kw_only=True):
    """None leaves a part as it is. An empty subject and value remove them."""

    text: str | None = None
    kind: Kind | None = None
    subject: str | None = None
    value: str | None = None
    confidence: float | None = None
    sources: Sequence[str] | None = None  # In place of all its evidence.


class Reviewed(msgspec.Struct, frozen=True):
    repo: str
    facts: list[Fact]  # As they now stand.
    withheld: dict[str, list[str]]  # Those of them that still disagree, and with which.


def keep(place: Place, author: Author, ids: Sequence[str], *, seen: str | None = None) -> Reviewed:
    """It does not settle a disagreement: `decide` does."""
    with _reviewing(place, author, "keep", ids, seen) as (notebook, facts):
        return _store(place, notebook, [_marked(fact, "kept", author) for fact in facts])


def reject(
    place: Place, author: Author, ids: Sequence[str], *, seen: str | None = None
) -> Reviewed:
    """A rejected fact stays in its note, so that it is not suggested again."""
    with _reviewing(place, author, "reject", ids, seen) as (notebook, facts):
        return _store(place, notebook, [_marked(fact, "rejected", author) for fact in facts])


def edit(
    place: Place, author: Author, ids: Sequence[str], change: FactEdit, *, seen: str | None = None
) -> Reviewed:
    """Change facts and keep them."""
    with _reviewing(place, author, "edit", ids, seen) as (notebook, facts):
        if change == FactEdit():
            raise InputError("say what to change")
        if change.text is not None and len(facts) > 1:
            raise InputError("a new text is for one fact at a time")
        edited = [_marked(_edited(place, notebook, x, change), "kept", author) for x in facts]
        together = [fact.id for fact in edited]
        return _store(place, notebook, [_absorbing(notebook, fact, together) for fact in edited])


def decide(
    place: Place,
    author: Author,
    chosen: str,
    *,
    against: Sequence[str] = (),
    both: bool = False,
    seen: str | None = None,
) -> Reviewed:
    """Keep `chosen`, and reject its rivals, or keep them too if `both`. `against` picks some."""
    with _reviewing(place, author, "decide on", [chosen, *against], seen) as (notebook, facts):
        fact, *named = facts
        rivals = rivals_of(notebook, [fact]).get(fact.id, [])
        if against and not named:
            raise InputError(f"{fact.id} cannot disagree with itself")
        for other in named:
            if other.id not in {rival.id for rival in rivals}:
                raise InputError(f"{fact.id} does not disagree with {other.id}")
        if not (others := named or rivals):
            raise InputError(f"nothing disagrees with {fact.id}")
        if both:
            fact = holding_with(fact, [other.id for other in others])
            others = [holding_with(other, [fact.id]) for other in others]
        decided = [_marked(other, "kept" if both else "rejected", author) for other in others]
        return _store(place, notebook, [_marked(fact, "kept", author), *decided])


def stamp_of(facts: Iterable[Fact]) -> str:
    said = sorted((x.id, x.status, x.text, x.subject or "", x.value or "") for x in facts)
    return hashlib.sha256(msgspec.json.encode(said)).hexdigest()[:16]


def reviewed_text(reviewed: Reviewed) -> str:
    lines = []
    for fact in reviewed.facts:
        lines.append(f"{fact.status.capitalize()} {fact.id}.")
        if rivals := reviewed.withheld.get(fact.id):
            lines[-1] += f" It is still withheld, as it disagrees with {', '.join(rivals)}."
    return "\n".join(lines)


@contextmanager
def _reviewing(
    place: Place, author: Author, verb: str, ids: Sequence[str], seen: str | None
) -> Iterator[tuple[Notebook, list[Fact]]]:
    """Every decision passes through here, whichever door it came by."""
    require_person(author, f"{verb} a fact")
    if not ids:
        raise InputError("name at least one fact")
    what = ", ".join(ids) if len(ids) < 4 else f"{len(ids)} facts"
    with writing(place, author, f"{verb.capitalize()} {what}") as notebook:
        facts = list({fact.id: fact for fact in map(notebook.fact, ids)}.values())
        if seen is not None and seen != stamp_of(facts):
            raise OvertakenError
        yield notebook, facts


def _marked(fact: Fact, status: Status, author: Author) -> Fact:
    return replace(fact, status=status, reviewer=author.name, reviewed_at=datetime.now(UTC))


def _store(place: Place, notebook: Notebook, facts: list[Fact]) -> Reviewed:
    notebook.put(facts)
    rivals = rivals_of(notebook, facts)
    return Reviewed(place.repo, facts, {key: [x.id for x in rivals[key]] for key in rivals})


def _edited(place: Place, notebook: Notebook, fact: Fact, change: FactEdit) -> Fact:
    if fact.kind == "verdict":
        raise InputError(f"{fact.id} is a verdict, which only `lorehouse verify` can change")
    given = {name: part for name, part in asdict(change).items() if part is not None}
    sources = given.pop("sources", None)
    edited = checked(replace(fact, **given))
    if sources is not None:
        if not 0 < len(sources) <= MOST_SOURCES:
            raise InputError(f"give 1 to {MOST_SOURCES} sources")
        evidence = anchors_for(place, notebook, sources)
        edited = replace(edited, evidence=evidence, verified_at=datetime.now(UTC))
    if change.kind == "finding" and not edited.evidence:
        raise InputError("a finding needs evidence, such as PATH:FIRST-LAST")
    return edited if identity(edited) == identity(fact) else reopened(edited)


def _absorbing(notebook: Notebook, fact: Fact, spared: Sequence[str]) -> Fact:
    """An edit can make a duplicate of another fact, which then folds into it."""
    near = notebook.about([anchor.path for anchor in fact.evidence] or [""])
    twins = [x for x in near if x.id not in spared and identity(x) == identity(fact)]
    if not (gone := {twin.id for twin in twins}):
        return fact
    notebook.put(
        replace(other, contradicts=tuple(sorted({*other.contradicts, fact.id} - gone)))
        for other in notebook.contradicting(gone)
        if other.id not in {fact.id, *gone}
    )
    notebook.drop(gone)
    folded = combined([fact, *twins])
    return replace(
        fact,
        also_by=tuple(sorted({folded.author, *folded.also_by} - {fact.author})),
        contradicts=tuple(sorted(set(folded.contradicts) - {fact.id, *gone})),
    )
