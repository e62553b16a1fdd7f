"""Turns places in a snapshot into citations, whose quotes are verbatim and hold no redaction."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from warehouse.answers.answer import Citation
from warehouse.documents.origins import origins_of
from warehouse.store.snapshot import Snapshot, literals

_MOST_CHARACTERS = 1_000


class Span(NamedTuple):
    source: str
    path: str
    first: int
    last: int
    name: str = ""


def citations(
    snapshot: Snapshot, spans: Sequence[Span], characters: int = _MOST_CHARACTERS
) -> list[Citation | None]:
    """One for each span; None where nothing can be quoted."""
    files = lines_of(snapshot, [span.path for span in spans])
    origins = origins_of(snapshot, {span[:2] for span in spans})
    found: list[Citation | None] = []
    for source, path, first, last, name in spans:
        lines = files.get((source, path), [])
        while first <= len(lines) and not lines[first - 1].strip():
            first += 1
        quote = quotable(lines[first - 1 : max(first, last)], characters)
        last = first + quote.count("\n")
        origin = origins[source, path]
        url = origin.url(first, last)
        cited = Citation(source, path, first, last, name, quote, url, origin.commit, origin.as_of)
        found.append(cited if quote else None)
    return found


def lines_of(snapshot: Snapshot, paths: Sequence[str]) -> dict[tuple[str, str], list[str]]:
    sql = f"select source, path, text from stored_files where path in ({literals(set(paths))})"
    rows = snapshot.rows(sql) if paths else []
    return {(source, path): text.split("\n") for source, path, text in rows}


def quotable(lines: Sequence[str], characters: int) -> str:
    """The lines up to the first redaction. If that is in the first line, its longest clear part."""
    from warehouse.text.redaction import MARK

    clear = "\n".join(takewhile(lambda line: MARK not in line, lines))
    return (clear or max("".join(lines[:1]).split(MARK), key=len))[:characters].rstrip()
