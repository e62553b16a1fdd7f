"""Trims a passage to the lines that bear on a question, keeping them verbatim."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warehouse.search.signals import Term
from warehouse.search.words import stems
from warehouse.text.notices import notice_of
from warehouse.text.redaction import MARK

# A quote reads best from its signature or heading, or else from the start of a paragraph.
_OPENING = 1.25
_PARAGRAPH = 1.1

_LONG_LINE = 400
_LEAD = 80  # What is kept of a long line before the word that matched.
_MOST_PLACES_PER_WORD = 8


class Excerpt(NamedTuple):
    start_line: int
    end_line: int
    text: str


class _Piece(NamedTuple):
    """A line, or part of one."""

    line: int
    text: str
    worth: dict[int, float]  # Of the terms that it holds, by their number.


def excerpt_of(
    text: str, start_line: int, terms: Sequence[Term], *, lines: int, characters: int
) -> Excerpt | None:
    """The run of lines that holds most of the question. None if all of the text is redacted."""
    text, start_line = _past_notice(text, start_line, terms)
    best: list[_Piece] = []
    best_worth = -1.0
    for run in _quotable_runs(text, start_line, terms):
        for first, piece in enumerate(run):
            if not piece.text.strip():
                continue
            window = _fitting(run[first : first + lines], characters)
            worth = _worth(window)
            if piece.line == start_line:
                worth *= _OPENING
            elif first and not run[first - 1].text.strip():
                worth *= _PARAGRAPH
            if worth > best_worth:
                best, best_worth = window, worth
    if not best:
        return None
    quote = "\n".join(piece.text for piece in best).rstrip()
    return Excerpt(best[0].line, best[0].line + quote.count("\n"), quote[:characters])


def _past_notice(text: str, start_line: int, terms: Sequence[Term]) -> tuple[str, int]:
    """A licence notice is quoted only for a word of the question that the rest lacks."""
    if start_line == 1 and (notice := notice_of(text)):
        rest = text.removeprefix(notice)
        if _piece(1, notice, terms).worth.keys() <= _piece(1, rest, terms).worth.keys():
            return rest, 1 + notice.count("\n")
    return text, start_line


def _fitting(pieces: list[_Piece], characters: int) -> list[_Piece]:
    for count, piece in enumerate(pieces):
        characters -= len(piece.text) + 1
        if characters < 0:
            return pieces[: max(1, count)]
    return pieces


def _worth(window: Sequence[_Piece]) -> float:
    """Each word counts once, and those of the richest line twice."""
    distinct = {term: worth for piece in window for term, worth in piece.worth.items()}
    return sum(distinct.values()) + max(sum(piece.worth.values()) for piece in window)


def _quotable_runs(text: str, start_line: int, terms: Sequence[Term]) -> Iterator[list[_Piece]]:
    """Runs of whole lines. A line that is redacted or very long yields its parts one by one."""
    run: list[_Piece] = []
    for number, line in enumerate(text.split("\n"), start_line):
        if MARK not in line and len(line) <= _LONG_LINE:
            run.append(_piece(number, line, terms))
            continue
        yield run
        run = []
        for part in _parts(line, terms):
            yield from ([_piece(number, clear, terms)] for clear in part.split(MARK))
    yield run


def _parts(line: str, terms: Sequence[Term]) -> Iterator[str]:
    starts = {0}
    if len(line) > _LONG_LINE:
        for term in terms:
            found = re.finditer(re.escape(term.word.text), line, re.IGNORECASE)
            for _, match in zip(range(_MOST_PLACES_PER_WORD), found, strict=False):
                earliest = max(0, match.start() - _LEAD)
                space = line.find(" ", earliest, match.start())
                starts.add(max(earliest, space + 1) if earliest else 0)
    for start in sorted(starts):
        yield line[_outside_mark(line, start) : _outside_mark(line, start + _LONG_LINE)]


def _outside_mark(line: str, at: int) -> int:
    mark = line.find(MARK, max(0, at - len(MARK) + 1), at + len(MARK) - 1)
    return at if mark < 0 else mark


def _piece(line: int, text: str, terms: Sequence[Term]) -> _Piece:
    present = set(stems(text))
    worth = {
        number: term.weight
        for number, term in enumerate(terms)
        if any(map(present.issuperset, term.spellings))
    }
    return _Piece(line, text, worth)
