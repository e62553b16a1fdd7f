"""What may be saved as a fact, whoever wrote it and by whichever door."""

import re
from typing import Literal, get_args

from msgspec.structs import replace

from warehouse.errors import InputError
from warehouse.memory.facts import Author, Fact, Kind, redacted

WrittenKind = Literal["decision", "convention", "gotcha", "finding"]  # Others are recorded.

MOST_CHARACTERS = 2_000
MOST_SOURCES = 20
MOST_CLAIM_CHARACTERS = 200
# With those that reorder or hide text, since a person must see all that they are asked to keep.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)


class NotAPersonError(InputError):
    """An agent asked for what only a person may do."""


def require_person(author: Author, action: str) -> None:
    if author.authority != "person":
        raise NotAPersonError(f"only a person may {action}, and {author.name} is an agent")


def checked(fact: Fact) -> Fact:
    """`fact` tidied, and with its secrets redacted. Raises InputError."""
    if fact.kind not in get_args(Kind):
        raise InputError(f"a fact's kind is one of {', '.join(get_args(Kind))}")
    if not 0 <= fact.confidence <= 1:
        raise InputError("confidence is a number from 0 to 1")
    text, subject, value = checked_words(fact.text, fact.subject, fact.value)
    return redacted(replace(fact, text=text, subject=subject, value=value))


def checked_words(
    text: str, subject: str | None, value: str | None
) -> tuple[str, str | None, str | None]:
    if not (text := _clean("text", text, MOST_CHARACTERS)):
        raise InputError("a fact needs some text")
    subject, value = (
        " ".join(_clean(name, given or "", MOST_CLAIM_CHARACTERS).split())
        for name, given in (("subject", subject), ("value", value))
    )
    if bool(subject) != bool(value):
        raise InputError("give both a subject and its value, or neither")
    return text, subject or None, value or None


def _clean(name: str, text: str, most: int) -> str:
    text = text.replace("\r\n", "\n").strip()
    if len(text) > most:
        raise InputError(f"a fact's {name} has at most {most:,} characters, not {len(text):,}")
    if _UNSEEN.search(text):
        raise InputError(f"a fact's {name} must be text, without control characters")
    return text
