"""Small words for building statements."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from warehouse.context.reading import first_sentence
from warehouse.text.wording import short_line
from warehouse.wiki.model import Cited, Label, Span, Statement, WikiSection

Part = str | Span | Sequence[Span]

_MOST_QUOTED = 240
_CODE = re.compile(r"(?::[\w:]{1,20}:)?`{1,2}~?([^`]+)`{1,2}")  # With any role of reStructuredText.


def verified(source: Cited, *parts: Part, details: Iterable[Statement] = ()) -> Statement:
    return Statement(spans(*parts), "Verified", (source,), details=tuple(details))


def inferred(source: Cited, why: str, *parts: Part) -> Statement:
    return Statement(spans(*parts), "Inferred", (source,), why)


def label_for(is_stale: bool) -> Label:
    """For what a person or a model wrote."""
    return "Needs review" if is_stale else "Inferred"


def described(source: Cited, comment: str) -> list[Statement]:
    """The first sentence of a comment, unless that is a banner or a lone word."""
    sentence = first_sentence(comment)
    if len(re.findall(r"\w+", sentence)) < 2 or re.search(r"([/=*#-])\1{3}", sentence):
        return []
    return [inferred(source, "from its comment", prose(sentence))]


def spans(*parts: Part) -> tuple[Span, ...]:
    """Neighbours of one kind are joined."""
    joined: list[Span] = []
    for each in (each for part in parts for each in _spans_of(part) if each.text):
        if joined and replace(joined[-1], text=each.text) == each:
            joined[-1] = replace(each, text=joined[-1].text + each.text)
        else:
            joined.append(each)
    return tuple(joined)


def _spans_of(part: Part) -> Sequence[Span]:
    if isinstance(part, str):
        return [Span(part)]
    return [part] if isinstance(part, Span) else part


def code(text: str, *, page: str | None = None, symbol: str | None = None) -> Span:
    return Span(short_line(text, _MOST_QUOTED), True, page, symbol)


def prose(text: str, most: int = _MOST_QUOTED) -> list[Span]:
    """Someone's words, as one line. Of their markup, only `code` is kept."""
    pieces = _CODE.split(short_line(text, most))
    return [Span(piece, at % 2 == 1) for at, piece in enumerate(pieces)]


def series(items: Sequence[Span], most: int) -> list[Span]:
    """As in "a, b and 3 more"."""
    shown = [*items[:most], *[Span(f"{len(items) - most:,} more")] * (len(items) > most)]
    return list(_joined(shown))


def _joined(items: Sequence[Span]) -> Iterator[Span]:
    for at, item in enumerate(items):
        if at:
            yield Span(" and " if at == len(items) - 1 else ", ")
        yield item


def section(title: str, statements: Sequence[Statement], most: int | None = None) -> WikiSection:
    shown = statements[:most]
    return WikiSection(title, tuple(shown), left_out=len(statements) - len(shown))


def filled(sections: Iterable[WikiSection]) -> tuple[WikiSection, ...]:
    return tuple(each for each in sections if each.statements or each.diagram)
