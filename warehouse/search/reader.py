"""Look-ups in one commit of an index, limited to the documents an asker may see."""

import math
from collections.abc import Container, Sequence
from functools import lru_cache, partial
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
_FEW_MATCHES = 200  # Cheaper to fetch all of them than to build a filter by file.
_COUNTS_REMEMBERED = 20_000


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
    return set(_integers(searcher, "file", addresses(searcher, entries("file", source))))


def listed_files(
    searcher: Searcher, keys: Sequence[int], *filters: Query
) -> list[tuple[File, int]]:
    """Each file, with its number of chunks."""
    records = _records(searcher, all_of(having("entry", "file"), among_files(keys), *filters))
    return sorted((File(*file), int(chunks)) for *file, chunks in records)


class Reader:
    """What it sees never changes, so it remembers what it has read, and threads may share it."""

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
        self._count_visible = lru_cache(_COUNTS_REMEMBERED)(
            partial(_count_among, searcher, self._visible)
        )
        self._listed: dict[int, tuple[File, int]] = {}

    def count(self, clue: Clue) -> int:
        if not all(self._searcher.doc_freq(clue.field, term) for term in clue.terms):
            return 0
        return self._count_visible(clue)

    def best_files(self, query: Query, chunks: int) -> list[int]:
        """The files of the best `chunks` chunks, best first."""
        hits = self._searcher.search(all_of(query, self._visible), chunks, False).hits
        return list(dict.fromkeys(_integers(self._searcher, "file", [at for _, at in hits])))

    def strengths(self, clue: Clue, files: Container[int], among: Query) -> dict[Place, float]:
        """BM25 without its rarity, so comparable between indexes: 1 for one ordinary mention.

        `files` and `among` name the same visible files, as keys and as a filter.
        """
        counts = [self._searcher.doc_freq(clue.field, term) for term in clue.terms]
        if not all(counts):
            return {}
        scale = sum(rarity(count, self._documents) for count in counts)
        query = clue.query() if min(counts) <= _FEW_MATCHES else all_of(clue.query(), among)
        hits = self._searcher.search(query, min(_MOST_MATCHES, *counts), False).hits
        matches = [at for _, at in hits]
        keys = _integers(self._searcher, "file", matches)
        lines = _integers(self._searcher, "start_line", matches)
        found = zip(keys, lines, hits, strict=True)
        return {(key, line): score / scale for key, line, (score, _) in found if key in files}

    def files(self, keys: Sequence[int]) -> dict[int, tuple[File, int]]:
        """Those of `keys` that are visible, each with its number of chunks."""
        if unread := [key for key in keys if key not in self._listed]:
            for file, chunks in listed_files(self._searcher, unread, self._visible):
                self._listed[file.key] = file, chunks
        return {key: self._listed[key] for key in keys if key in self._listed}

    def first_place(self, file_key: int) -> Place:
        chunks = all_of(having("file", file_key), having("entry", "chunk"))
        return file_key, min(
            _integers(self._searcher, "start_line", addresses(self._searcher, chunks))
        )

    def chunk(self, place: Place) -> tuple[Chunk, str]:
        """The chunk, with its text."""
        file_key, start_line = place
        query = all_of(having("file", file_key), having("start_line", start_line))
        [(_, address)] = self._searcher.search(query, 1, False).hits
        document = self._searcher.doc(address)
        _, end_line, kind, name, *_ = record_of(document)
        return Chunk(start_line, int(end_line), kind, name), document["text"][0].decode()


def _records(searcher: Searcher, query: Query) -> list[list[str]]:
    return [record_of(searcher.doc(at)) for at in addresses(searcher, query)]


def _count(searcher: Searcher, query: Query) -> int:
    count: int = searcher.search(query, 1).count  # type: ignore[attr-defined]
    return count


def _count_among(searcher: Searcher, visible: Query, clue: Clue) -> int:
    return _count(searcher, all_of(clue.query(), visible))


def addresses(searcher: Searcher, query: Query) -> list[DocAddress]:
    return [at for _, at in searcher.search(query, _count(searcher, query) or 1, False).hits]


def keys_at(searcher: Searcher, found: list[DocAddress]) -> list[int | None]:
    """The file of each document, deleted or not. A source's stamp has none."""
    return cast("list[int | None]", searcher.fast_field_values("file", found))


def _integers(searcher: Searcher, field: str, found: list[DocAddress]) -> list[int]:
    return cast("list[int]", searcher.fast_field_values(field, found))
