"""Writes headings, prose and tables, whichever format they came from."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

_MARKUP = re.compile(r"^([ \t]*)(?=#{1,6}[ \t]|```|~~~|[-=]{2,}[ \t]*$)", re.MULTILINE)
_NUMBER = re.compile(r"[-+(]?[$€£]?[\d.,:/ -]+[%)]?")
_ROWS_SAMPLED = 50
_LONGEST_LABEL = 80


def heading(level: int, title: str) -> str:
    return f"{'#' * min(level, 6)} {' '.join(title.split())}\n"


def prose(text: str) -> str:
    """A line that only looks like a heading or a fence must not cut the document."""
    return _MARKUP.sub(r"\1\\", "\n".join(text.splitlines()))


def table(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """A line for each row, with its columns' names, so that a row found alone makes sense."""
    trimmed = ([" ".join(cell.split()) for cell in row] for row in rows)
    filled = (row for row in trimmed if any(row))
    sample = list(islice(filled, _ROWS_SAMPLED))
    start = _header_index(sample)
    header = [] if start is None else sample[start]
    for title in sample[: start or 0]:
        yield _record([], title)
    for row in chain(sample if start is None else sample[start + 1 :], filled):
        if row != header:  # Printed reports repeat theirs.
            yield _record(header, row)


def _header_index(rows: list[list[str]]) -> int | None:
    """Titles and notes above a header fill fewer cells than the rows below it."""
    widths = [sum(map(bool, row)) for row in rows]
    common = Counter(width for width in widths if width > 1)
    usual = max(common, key=lambda width: (common[width], width), default=2)
    for index, row in enumerate(rows[:-1]):
        if widths[index] >= usual - (not row[0]) and widths[index] > 1:
            labels = [cell for cell in row if cell]
            are_names = not any(
                _NUMBER.fullmatch(cell) or len(cell) > _LONGEST_LABEL for cell in labels
            )
            return index if are_names and row not in rows[index + 1 : index + 2] else None
    return None


def _record(header: Sequence[str], row: Sequence[str]) -> str:
    cells = (
        f"{header[at]}: {cell}" if at < len(header) and header[at] else cell
        for at, cell in enumerate(row)
        if cell
    )
    return prose(" | ".join(cells))
