"""Look-ups in one commit of an index, limited to the documents an asker may see."""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

from tantivy import DocAddress, Occur, Query, Searcher

from warehouse.search.chunks import Chunk
from warehouse.search.layout import (
    ENTRIES,
    SCHEMA,
    File,
    Stamp,
    all_of,
    among_files,
    entries,
    having,
    having_any,
    record_of,
)

_MOST_MATCHES = 2_000


Place = tuple[int, int]  # A chunk, by its file's key and its first line.


class Clue(NamedTuple):
    """A term, or several in a row, in one field of a chunk."""

    field: str
    terms: tuple[str, ...]

    def query(self) -> Query:
        if len(self.terms) == 1:
            return Query.term_query(SCHEMA, self.field, self.terms[0], "freq")
        return Query.phrase_query(SCHEMA, self.field, list(self.terms))


def rarity(matches: int, total: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (total - matches + 0.5) / (matches + 0.5))


def stamps(searcher: Searcher) -> dict[str, Stamp]:
    records = _records(searcher, having("entry", "source"))
    return {source: Stamp(*stamp) for source, *stamp in records}


def file_keys(searcher: Searcher, source: str) -> set[int]:
    return set(_integers(searcher, "file", _all(searcher, entries("file", source))))


def listed_files(
    searcher: Searcher, keys: Sequence[int], *filters: Query
) -> list[tuple[File, int]]:
    """Each file, with its number of chunks."""
    records = _records(searcher, all_of(having("entry", "file"), among_files(keys), *filters))
    return sorted((File(*file), int(chunks)) for *file, chunks in records)


class Reader:
    def __init__(
        self, searcher: Searcher, sources: Sequence[str], hidden_files: Sequence[int] = ()
    ) -> None:
        self._searcher = searcher
        self._visible = Query.boolean_query(
            [
                (Occur.Must, having_any("source", sources)),
                (Occur.MustNot, among_files(hidden_files)),
            ]
        )
        # Deleted documents included, as in tantivy's own statistics.
        self._documents = sum(searcher.doc_freq("entry", entry) for entry in ENTRIES)

    def count(self, clue: Clue) -> int:
        if not all(self._searcher.doc_freq(clue.field, term) for term in clue.terms):
            return 0
        return _count(self._searcher, all_of(clue.query(), self._visible))

    def best_files(self, query: Query, chunks: int) -> list[int]:
        """The files of the best `chunks` chunks, best first."""
        hits = self._searcher.search(all_of(query, self._visible), chunks, False).hits
        return list(dict.fromkeys(_integers(self._searcher, "file", [at for _, at in hits])))

    def strengths(self, clue: Clue, files: Query) -> dict[Place, float]:
        """BM25 without its rarity, so comparable between indexes: 1 for one ordinary mention."""
        counts = [self._searcher.doc_freq(clue.field, term) for term in clue.terms]
        if not all(counts):
            return {}
        scale = sum(rarity(count, self._documents) for count in counts)
        hits = self._searcher.search(all_of(clue.query(), files), _MOST_MATCHES, False).hits
        addresses = [at for _, at in hits]
        keys = _integers(self._searcher, "file", addresses)
        lines = _integers(self._searcher, "start_line", addresses)
        places = zip(keys, lines, strict=True)
        return {place: score / scale for place, (score, _) in zip(places, hits, strict=True)}

    def files(self, keys: Sequence[int]) -> list[tuple[File, int]]:
        """Those of `keys` that are visible, each with its number of chunks."""
        return listed_files(self._searcher, keys, self._visible)

    def first_place(self, file_key: int) -> Place:
        chunks = all_of(having("file", file_key), having("entry", "chunk"))
        return file_key, min(_integers(self._searcher, "start_line", _all(self._searcher, chunks)))

    def chunk(self, place: Place) -> tuple[Chunk, str]:
        """The chunk, with its text."""
        file_key, start_line = place
        query = all_of(having("file", file_key), having("start_line", start_line))
        [document] = map(self._searcher.doc, _all(self._searcher, query))
        _, end_line, kind, name, *_ = record_of(document)
        return Chunk(start_line, int(end_line), kind, name), document["text"][0].decode()


def _records(searcher: Searcher, query: Query) -> list[list[str]]:
    return [record_of(searcher.doc(at)) for at in _all(searcher, query)]


def _count(searcher: Searcher, query: Query) -> int:
    count: int = searcher.search(query, 1).count  # type: ignore[attr-defined]
    return count


def _all(searcher: Searcher, query: Query) -> list[DocAddress]:
    return [at for _, at in searcher.search(query, _count(searcher, query) or 1, False).hits]


def _integers(searcher: Searcher, field: str, addresses: list[DocAddress]) -> list[int]:
    return cast("list[int]", searcher.fast_field_values(field, addresses))
