"""Ranks chunks: tantivy proposes files, then each chunk is scored together with its file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from math import sqrt
from pathlib import PurePosixPath

from warehouse.search.chunks import Chunk
from warehouse.search.layout import File, all_of, among_files, any_of, having_any
from warehouse.search.question import Question
from warehouse.search.reader import Clue, Place, Reader
from warehouse.search.signals import Signals, Term
from warehouse.search.words import stems

_ROLE_WEIGHTS = {
    "source": 1.0,
    "docs": 0.8,
    "example": 0.6,
    "config": 0.6,
    "test": 0.5,
    "changelog": 0.5,
    "vendored": 0.4,
    "translation": 0.3,
    "built": 0.3,
}
_ASKED_FOR = 1.0
_LOWEST_FAVOURED = 0.8

# What a word is worth in each place, against 1 in a chunk's text.
_NAME = 1.0
_FILE_TEXT = 0.5
_FILE_NAME = 1.0
_FOLDER = 0.5
_REPEAT = 0.7  # Applied for each better chunk of the same file, so that none fills the page.

_TYPICAL_FILE_CHUNKS = 10
_LEAST_CANDIDATES = 30
_CHUNKS_PER_CANDIDATE = 5


@dataclass(frozen=True, slots=True)
class Ranked:
    file: File
    chunk: Chunk
    text: str
    score: float
    coverage: float  # The share of the question's words, by weight, in the chunk or its path.


def rank(
    question: Question, signals: Signals, readers: Sequence[Reader], limit: int
) -> list[Ranked]:
    weights = _ROLE_WEIGHTS | dict.fromkeys(question.roles, _ASKED_FOR)
    ranked = [hit for reader in readers for hit in _rank_in(reader, signals, weights, limit)]
    return sorted(ranked, key=lambda hit: (-hit.score, hit.file, hit.chunk))[:limit]


def _rank_in(
    reader: Reader, signals: Signals, role_weights: dict[str, float], limit: int
) -> Iterator[Ranked]:
    keys = _candidates(reader, signals, role_weights, max(_LEAST_CANDIDATES, limit))
    evidence = _Evidence(reader, keys)
    for term in signals.terms:
        evidence.add_term(term)
    for clue, weight in signals.bonuses.items():
        evidence.add_bonus(clue, weight)
    for score, place in nlargest(limit, evidence.scores(role_weights), key=lambda hit: hit[0]):
        chunk, text = reader.chunk(place)
        yield Ranked(evidence.file(place), chunk, text, score, evidence.coverage(place))


def _candidates(
    reader: Reader, signals: Signals, role_weights: dict[str, float], limit: int
) -> list[int]:
    """Favoured roles are fetched apart, so that a crowd of tests cannot push them out."""
    clues = [
        Clue(field, spelling)
        for term in signals.terms
        for spelling in term.spellings
        for field in ("body", "name", "path")
    ]
    clues += signals.bonuses
    anything = any_of(*(clue.query() for clue in clues))
    favoured = [role for role, weight in role_weights.items() if weight >= _LOWEST_FAVOURED]
    keys = []
    for roles in (favoured, [role for role in role_weights if role not in favoured]):
        query = all_of(anything, having_any("role", roles))
        keys += reader.best_files(query, limit * _CHUNKS_PER_CANDIDATE)[:limit]
    return keys


class _Candidate:
    """A file, and the score that it lends to each of its chunks."""

    def __init__(self, file: File, chunks: int) -> None:
        path = PurePosixPath(file.path)
        self.file = file
        self.score = 0.0
        self._length = chunks / _TYPICAL_FILE_CHUNKS
        self._name = set(stems(path.stem))
        self._folders = set(stems(f"{path.parent} {path.suffix}"))

    def add_term(self, term: Term, mentions: float) -> None:
        # BM25's curve: further mentions count for less, and a long file needs more of them.
        strength = 2.2 * mentions / (mentions + 1.2 * (0.5 + 0.5 * self._length))
        self.score += _FILE_TEXT * term.weight * strength
        self.score += term.path_weight * self.path_strength(term)

    def path_strength(self, term: Term) -> float:
        if any(map(self._name.issuperset, term.spellings)):
            return _FILE_NAME / sqrt(len(self._name))
        return _FOLDER if any(map(self._folders.issuperset, term.spellings)) else 0.0


class _Evidence:
    """What some files and their chunks hold of a question."""

    def __init__(self, reader: Reader, keys: Sequence[int]) -> None:
        self._reader = reader
        self._among = among_files(keys)
        self._candidates = {file.key: _Candidate(file, size) for file, size in reader.files(keys)}
        self._scores: defaultdict[Place, float] = defaultdict(float)
        self._holders: list[tuple[Term, dict[Place, float]]] = []

    def add_term(self, term: Term) -> None:
        in_body = self._strengths("body", term)
        self._holders.append((term, in_body))
        mentions: defaultdict[int, float] = defaultdict(float)
        for place, strength in in_body.items():
            self._scores[place] += term.weight * strength
            mentions[place[0]] += strength
        for place, strength in self._strengths("name", term).items():
            self._scores[place] += _NAME * term.weight * strength
        for key, candidate in self._candidates.items():
            candidate.add_term(term, mentions[key])

    def add_bonus(self, clue: Clue, weight: float) -> None:
        for place in self._reader.strengths(clue, self._among):
            self._scores[place] += weight

    def scores(self, role_weights: dict[str, float]) -> Iterator[tuple[float, Place]]:
        in_file = defaultdict(list)
        for place in sorted(self._scores, key=lambda place: (-self._scores[place], place)):
            in_file[place[0]].append(place)
        for key, candidate in self._candidates.items():
            weight = role_weights[candidate.file.role]
            # A file that matches by its path alone is shown from the top.
            for place in in_file[key] or [self._reader.first_place(key)]:
                yield weight * (candidate.score + self._scores.get(place, 0)), place
                weight *= _REPEAT

    def file(self, place: Place) -> File:
        return self._candidates[place[0]].file

    def coverage(self, place: Place) -> float:
        candidate = self._candidates[place[0]]
        held = sum(
            term.weight
            for term, places in self._holders
            if place in places or candidate.path_strength(term)
        )
        return held / sum(term.weight for term, _ in self._holders)

    def _strengths(self, field: str, term: Term) -> dict[Place, float]:
        best: dict[Place, float] = {}
        for spelling in term.spellings:
            found = self._reader.strengths(Clue(field, spelling), self._among)
            best = found | {place: was for place, was in best.items() if was > found.get(place, 0)}
        return best
