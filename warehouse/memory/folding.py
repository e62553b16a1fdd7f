"""Folds duplicates into one fact, by rule alone, with the same result in any order."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from warehouse.memory.claims import stated_claim
from warehouse.memory.facts import Anchor, Fact

_ID_CHARACTERS = 10
_NEVER = datetime.min.replace(tzinfo=UTC)

_QUOTED_OR_SPACE = re.compile(r"""(```.*?```|`[^`]*`|"[^"]*"|(?<!\w)'[^']*'(?!\w))|\s+""", re.S)
# Only what cannot be an English word loses its backticks: `not` differs from not.
_MARKED_NAME = re.compile(r"(?<![\w`])`(?=[\w.]*(?:_|\w\.\w|[a-z][A-Z]))([\w.]+)`(?![\w`])")
_APOSTROPHE = re.compile(r"(?<=\w)\u2019(?=\w)")
_FULL_STOP = re.compile(r"""(?<=[\w`"')%])\.$""")
# Any other first word may be a name, whose case matters: `Order` is not `order`.
_OPENING = re.compile(r"(?:Always|An|Avoid|Do|Don't|Every|It|Never|Our|Prefer|The|This|Use|We) ")


def wording(text: str) -> str:
    """`text` without the differences that cannot change its meaning."""
    text = _APOSTROPHE.sub("'", unicodedata.normalize("NFC", text.strip()))
    text = _QUOTED_OR_SPACE.sub(lambda found: found[1] or " ", text)
    if _OPENING.match(text):
        text = text[0].lower() + text[1:]
    return _FULL_STOP.sub("", _MARKED_NAME.sub(r"\1", text))


def identity(fact: Fact) -> bytes:
    """Equal for duplicates: the same wording, subject and value, about the same code."""
    places = sorted({_place(anchor) for anchor in fact.evidence})
    return msgspec.json.encode([wording(fact.text), stated_claim(fact), places])


def id_for(fact: Fact, attempt: int = 0) -> str:
    """Duplicates that are saved in different clones get the same id, and so meet in a merge."""
    return hashlib.sha256(identity(fact) + b"+" * attempt).hexdigest()[:_ID_CHARACTERS]


def combined(duplicates: Sequence[Fact]) -> Fact:
    """The first wording, the last decision and the newest evidence.

    Once a person has decided on one of them, a suggestion adds only its author's name. Each part is
    a maximum or a union, which is why order and repeats cannot matter.
    """
    if all(fact == duplicates[0] for fact in duplicates):
        return duplicates[0]
    counted = [fact for fact in duplicates if fact.status != "suggested"] or duplicates
    first = min(counted, key=_by_origin)
    decided = max(counted, key=_by_decision)
    verified = max(counted, key=_by_verification)
    authors = {name for fact in duplicates for name in (fact.author, *fact.also_by)}
    return replace(
        first,
        status=decided.status,
        reviewer=decided.reviewer,
        reviewed_at=decided.reviewed_at,
        evidence=verified.evidence,
        verified_at=verified.verified_at,
        contradicts=tuple(sorted({other for fact in counted for other in fact.contradicts})),
        also_by=tuple(sorted(authors - {first.author})),
    )


def _place(anchor: Anchor) -> tuple[str, str, tuple[int, ...]]:
    return anchor.path, anchor.symbol, () if anchor.symbol else anchor.lines or ()


def _by_origin(fact: Fact) -> tuple[datetime, bytes]:
    said = (fact.id, fact.text, fact.kind, fact.subject, fact.value, fact.confidence)
    return fact.created_at, msgspec.json.encode([*said, fact.author, fact.authority, fact.origin])


def _by_decision(fact: Fact) -> tuple[datetime, bool, str]:
    return fact.reviewed_at or _NEVER, fact.status == "rejected", fact.reviewer or ""


def _by_verification(fact: Fact) -> tuple[datetime, bytes]:
    return fact.verified_at or _NEVER, msgspec.json.encode(fact.evidence, order="sorted")
