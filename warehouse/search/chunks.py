"""Cuts a file into the passages that search ranks: by symbol, by section or by window."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from warehouse.search.headings import Heading, headings_of

MAX_CHARACTERS = 2_400
_TINY_CHARACTERS = 300
_MAX_NAME_LENGTH = 300
_MOST_PROSE_LINES = 100_000  # Anything longer is data, whatever its suffix says.

SECTION = "section"
WINDOW = "text"
NAME_SEPARATOR = ", "  # Between the names of symbols that share a chunk.
HEADING_SEPARATOR = " > "

_CONTAINERS = frozenset({"class", "interface", "struct", "enum", "trait", "module"})
_COMMENT_OPENINGS = ("#", "//", "/*", "*", "@")


class Span(NamedTuple):
    """A definition. It starts at its decorators, below any comment about it."""

    qualified_name: str
    kind: str
    start_line: int
    end_line: int


class Chunk(NamedTuple):
    start_line: int
    end_line: int
    kind: str
    name: str


def chunk_file(path: str, text: str, outline: Sequence[Span]) -> list[Chunk]:
    """Chunks in order and without overlap, which together hold every non-blank line."""
    lines = _Lines(text)
    if outline:
        parts = _merge_tiny_neighbours(lines, _trimmed(lines, _symbols(lines, outline)))
    else:
        headings = headings_of(path, lines.texts) if lines.count <= _MOST_PROSE_LINES else []
        parts = list(_trimmed(lines, _sections(lines, headings)))
    return list(_trimmed(lines, (piece for part in parts for piece in _split(lines, part))))


class _Lines:
    """A text's lines, counted from 1."""

    def __init__(self, text: str) -> None:
        self.texts = text.split("\n")
        self.count = len(self.texts)
        self._ends = [0, *accumulate(len(line) + 1 for line in self.texts)]

    def is_blank(self, line: int) -> bool:
        return not self.texts[line - 1].strip()

    def is_comment(self, line: int) -> bool:
        return self.texts[line - 1].lstrip().startswith(_COMMENT_OPENINGS)

    def size(self, first: int, last: int) -> int:
        return self._ends[last] - self._ends[first - 1]

    def last_within(self, first: int, size: int) -> int:
        """The furthest line that keeps a run from `first` within `size`; at least `first`."""
        return max(first, bisect_right(self._ends, self._ends[first - 1] + size) - 1)


def _symbols(lines: _Lines, outline: Sequence[Span]) -> Iterator[Chunk]:
    """Give each line to the innermost definition that deserves a chunk of its own."""
    enclosing = [Span("", WINDOW, 1, lines.count)]
    free = 1  # The first line not yet given away.

    def give(owner: Span, last: int) -> Iterator[Chunk]:
        nonlocal free
        if last >= free:
            yield Chunk(free, last, owner.kind, owner.qualified_name[-_MAX_NAME_LENGTH:])
            free = last + 1

    for span in outline:
        if span.kind == "field" or not span.start_line <= span.end_line <= lines.count:
            continue
        while enclosing[-1].end_line < span.start_line:
            yield from give(enclosing[-1], enclosing.pop().end_line)
        parent = enclosing[-1]
        is_nested = len(enclosing) > 1
        if span.start_line < free or (is_nested and not _stands_apart(lines, span, parent)):
            continue
        first = span.start_line
        while first > free and lines.is_comment(first - 1):
            first -= 1
        yield from give(parent, first - 1)
        enclosing.append(span)
    for owner in reversed(enclosing):
        yield from give(owner, owner.end_line)


def _stands_apart(lines: _Lines, span: Span, parent: Span) -> bool:
    if span.start_line == parent.start_line or span.kind in ("variable", "constant"):
        return False
    is_huge = lines.size(parent.start_line, parent.end_line) > MAX_CHARACTERS
    return parent.kind in _CONTAINERS or is_huge


def _merge_tiny_neighbours(lines: _Lines, chunks: Iterable[Chunk]) -> list[Chunk]:
    merged: list[Chunk] = []
    for chunk in chunks:
        if merged and _belong_together(lines, merged[-1], chunk):
            chunk = _joined(merged.pop(), chunk)
        merged.append(chunk)
    return merged


def _belong_together(lines: _Lines, above: Chunk, below: Chunk) -> bool:
    is_closing_brackets = below.end_line - below.start_line < 3 and not any(
        line.strip(" \t)]};,") for line in lines.texts[below.start_line - 1 : below.end_line]
    )
    return is_closing_brackets or all(
        lines.size(chunk.start_line, chunk.end_line) < _TINY_CHARACTERS for chunk in (above, below)
    )


def _joined(above: Chunk, below: Chunk) -> Chunk:
    kind = above.kind if above.name else below.kind
    # What follows a nested definition is the tail of its parent, which is named where it starts.
    is_tail = f"{NAME_SEPARATOR}{below.name}." in f"{NAME_SEPARATOR}{above.name}"
    names = [*above.name.split(NAME_SEPARATOR), "" if is_tail else below.name]
    name = NAME_SEPARATOR.join(dict.fromkeys(filter(None, names)))
    return Chunk(above.start_line, below.end_line, kind, name)


def _sections(lines: _Lines, headings: Sequence[Heading]) -> Iterator[Chunk]:
    """One chunk for each heading, named with the heading above it too."""
    starts = [*(heading.line for heading in headings), lines.count + 1]
    yield Chunk(1, starts[0] - 1, WINDOW, "")
    trail: list[Heading] = []
    first = starts[0]
    for at, heading in enumerate(headings):
        trail = [*(outer for outer in trail if outer.level < heading.level), heading]
        last = starts[at + 1] - 1
        has_subsection = at + 1 < len(headings) and headings[at + 1].level > heading.level
        if has_subsection and _has_no_prose(lines, heading, last):
            continue
        name = HEADING_SEPARATOR.join(step.title for step in trail[-2:])
        yield Chunk(first, last, SECTION, name)
        first = last + 1


def _has_no_prose(lines: _Lines, heading: Heading, last: int) -> bool:
    return sum(any(map(str.isalnum, line)) for line in lines.texts[heading.line - 1 : last]) <= 1


def _split(lines: _Lines, chunk: Chunk) -> Iterator[Chunk]:
    """Cut a huge chunk into pieces of similar size, at blank lines where there are any."""
    first = chunk.start_line
    while first < chunk.end_line and (size := lines.size(first, chunk.end_line)) > MAX_CHARACTERS:
        pieces = -(-size // MAX_CHARACTERS)
        furthest = lines.last_within(first, size // pieces)
        later_half = range(furthest, (first + furthest) // 2, -1)
        last = next(filter(lines.is_blank, later_half), furthest)
        yield Chunk(first, last, chunk.kind, chunk.name)
        first = last + 1
    yield Chunk(first, chunk.end_line, chunk.kind, chunk.name)


def _trimmed(lines: _Lines, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Drop the blank lines at each chunk's ends, and chunks that hold nothing else."""
    for first, last, kind, name in chunks:
        while first <= last and lines.is_blank(first):
            first += 1
        while first <= last and lines.is_blank(last):
            last -= 1
        if first <= last:
            yield Chunk(first, last, kind, name)
