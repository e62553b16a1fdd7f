"""What becomes of one fact that two sides have changed. Which side is which makes no difference."""

from datetime import datetime

import msgspec
from msgspec.structs import asdict, replace

from warehouse.memory.facts import Fact
from warehouse.memory.folding import combined, identity
from warehouse.memory.note_names import digest


def reconcile(base: Fact | None, ours: Fact | None, theirs: Fact | None) -> list[Fact]:
    """None is a side that lacks the fact. Two results contradict each other."""
    if ours is None or theirs is None:
        survivor = ours or theirs  # An edit outweighs a deletion.
        return [survivor] if survivor and survivor != base else []
    if theirs in (ours, base):
        return [ours]
    if ours == base:
        return [theirs]
    if base is None and identity(ours) == identity(theirs):
        return [combined((ours, theirs))]  # Saved apart, in two clones.
    older, newer = sorted((ours, theirs), key=last_touched)
    if _claim(older) != _claim(newer) and _has_say(base, older) and _has_say(base, newer):
        return [newer, rival_copy(older)]
    return [_field_by_field(base, older, newer)]


def last_touched(fact: Fact) -> tuple[datetime, bytes]:
    moments = (fact.created_at, fact.reviewed_at, fact.verified_at)
    return max(filter(None, moments)), msgspec.json.encode(fact, order="deterministic")


def rival_copy(fact: Fact) -> Fact:
    """Under an id of its own, which every machine works out alike."""
    new_id = digest(f"{fact.id}\0{_claim(fact)!a}", 12)
    return replace(fact, id=new_id, contradicts=tuple(sorted({*fact.contradicts, fact.id})))


def _claim(fact: Fact) -> tuple[str, str | None, str | None]:
    return fact.text, fact.subject, fact.value


def _has_say(base: Fact | None, fact: Fact) -> bool:
    """A verdict on one wording is not carried over to another."""
    return base is None or (_claim(fact), fact.status) != (_claim(base), base.status)


def _field_by_field(base: Fact | None, older: Fact, newer: Fact) -> Fact:
    def chosen(fields: tuple[str, ...], winner: Fact) -> dict[str, object]:
        loser = older if winner is newer else newer
        is_unchanged = base and all(getattr(winner, f) == getattr(base, f) for f in fields)
        return {each: getattr(loser if is_unchanged else winner, each) for each in fields}

    both = (newer, older)
    judge = max(both, key=lambda f: (f.status != "suggested", f.reviewed_at or f.created_at))
    checker = max(both, key=lambda f: f.verified_at or f.created_at)
    fields = asdict(newer)
    for name in fields:
        fields |= chosen((name,), newer)
    fields |= chosen(("status", "reviewer", "reviewed_at"), judge)
    fields |= chosen(("evidence", "verified_at"), checker)
    for name in ("contradicts", "also_by"):
        was, one, other = (set(getattr(each, name, ())) for each in (base, older, newer))
        fields[name] = tuple(sorted((one & other) | ((one | other) - was)))
    return Fact(**fields)
