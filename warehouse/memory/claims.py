"""What a fact says that another could deny: a subject and its value.

They are stated with the fact, or else read from a text that says nothing more than "the timeout is
30 s". A false alarm withholds two good facts, so whatever is in doubt is not read.
"""

import re
from fractions import Fraction
from typing import NamedTuple

from warehouse.memory.facts import Fact

_SECONDS = {
    spelling: seconds
    for spellings, seconds in {
        "ms msec millisecond milliseconds": Fraction(1, 1000),
        "s sec secs second seconds": Fraction(1),
        "min mins minute minutes": Fraction(60),
        "h hr hrs hour hours": Fraction(3_600),
        "day days": Fraction(86_400),
        "week weeks": Fraction(604_800),
    }.items()
    for spelling in spellings.split()
}
# Each is compared only with itself, since people mean either 1,000 or 1,024 by a kilobyte.
_OTHER_UNITS = "%|bytes|[kKMGT]i?B|characters|items|lines|px|rows|tokens"
_AMOUNT = re.compile(
    r"(?P<number>-?(?:[1-9]\d{0,2}(?:[,_]\d{3}){1,5}|0|[1-9]\d{0,17})(?:\.\d{1,9})?)"
    rf" ?(?P<unit>{'|'.join(_SECONDS)}|{_OTHER_UNITS})?"
)
_SWITCH = {"true": 1, "false": 0, "enabled": 1, "disabled": 0}
_SENTENCE = re.compile(
    r"(?P<subject>(?:[\w.-]+ ){1,5}?)(?P<verb>is set to|is|are|=|defaults? to) (?P<value>.+?)\.?"
)
# With one of these, a subject is one of several, a condition, or what was said before.
_VAGUE = re.compile(
    r"\b(?:a|accepted|after|allowed|also|an|and|another|any|assumes?|because|before|both|but|"
    r"checks?|each|either|example|here|if|it|its|maybe|means|never|no|not|often|once|one|or|other|"
    r"possible|since|so|some|sometimes|supported|that|the|their|there|these|they|this|those|"
    r"typical|unless|until|usually|valid|what|when|whenever|where|whether|which|while)\b",
    re.IGNORECASE,
)


class Claim(NamedTuple):
    subject: str
    value: str


class _Amount(NamedTuple):
    size: Fraction
    unit: str


def stated_claim(fact: Fact) -> Claim | None:
    """In a normal form, so that "30 seconds" equals "30s"."""
    if not fact.subject or not fact.value:
        return None
    value = " ".join(fact.value.split())
    amount = _amount(value)
    if amount and not amount.unit and "." in value:
        amount = None  # It may be a version, and 3.1 is not 3.10.
    return Claim(_subject(fact.subject), f"{amount.size} {amount.unit}" if amount else value)


def clash(one: Fact, other: Fact) -> str | None:
    """The subject to which they give different values, wherever they are anchored."""
    stated, other_stated = stated_claim(one), stated_claim(other)
    if stated and other_stated:
        differs = stated.subject == other_stated.subject and stated.value != other_stated.value
        return stated.subject if differs else None
    first, second = _measured(one), _measured(other)
    if first and second and first[0] == second[0] and first[1].unit == second[1].unit:
        return first[0] if first[1].size != second[1].size else None
    return None


def subject_of(fact: Fact) -> str | None:
    """Only facts with the same one can clash."""
    claim = stated_claim(fact) or _measured(fact)
    return claim[0] if claim else None


def _measured(fact: Fact) -> tuple[str, _Amount] | None:
    if fact.subject and fact.value:
        amount = _amount(" ".join(fact.value.split()))
        return (_subject(fact.subject), amount) if amount else None
    found = _SENTENCE.fullmatch(" ".join(fact.text.replace("`", "").split()))
    if not found or not (amount := _amount(found["value"])):
        return None
    subject = _subject(found["subject"])
    if _VAGUE.search(subject) or ". " in found["subject"]:
        return None
    is_default = found["verb"].startswith("default")
    return f"default {subject}" if is_default else subject, amount


def _subject(text: str) -> str:
    """A capital that only starts a word is dropped. `MAX_SIZE` and `maxSize` stay as they are."""
    words = text.replace("`", "").split()
    plain = (word.lower() if word.isalpha() and word.istitle() else word for word in words)
    return " ".join(plain).removeprefix("the ")


def _amount(value: str) -> _Amount | None:
    if value.lower() in _SWITCH:
        return _Amount(Fraction(_SWITCH[value.lower()]), "switch")
    if not (found := _AMOUNT.fullmatch(value)):
        return None
    number, unit = found["number"], found["unit"] or ""
    size = Fraction(number.replace(",", ""))
    return _Amount(size * _SECONDS[unit], "s") if unit in _SECONDS else _Amount(size, unit)
