"""Ranks chunks: tantivy proposes files, then each chunk is scored together with its file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from math import sqrt
from pathlib import PurePosixPath

from warehouse.embeddings.neighbours import Neighbours
from warehouse.search.chunks import Chunk
from warehouse.search.fusion import fused, related
from warehouse.search.layout import File, all_of, among_files, any_of, having_any
from warehouse.search.question import Question
from warehouse.search.reader import Clue, Place, Reader
from warehouse.search.signals import Signals, Term
from warehouse.search.words import stems

ROLE_WEIGHTS = {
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
    similarity: float | None = None  # The cosine, if it is among the nearest by meaning.


def rank(
    question: Question,
    signals: Signals,
    neighbours: Neighbours,
    readers: Sequence[Reader],
    limit: int,
) -> list[Ranked]:
    weights = ROLE_WEIGHTS | dict.fromkeys(question.roles, _ASKED_FOR)
    most_files = max(_LEAST_CANDIDATES, limit)
    gathered = [_gather(reader, signals, neighbours, weights, most_files) for reader in readers]
    files = {key: file for evidence in gathered for key, file in evidence.files().items()}
    scores = {place: score for evidence in gathered for place, score in evidence.scores()}
    scores = fused(scores, neighbours, files)
    ranked = []
    for score, place in nlargest(limit, _weighted(scores, files, weights), key=lambda hit: hit[0]):
        evidence = next(each for each in gathered if each.holds(place))
        chunk, text = evidence.reader.chunk(place)
        coverage, similarity = evidence.coverage(place), neighbours.similarities.get(place)
        ranked.append(Ranked(files[place[0]], chunk, text, score, coverage, similarity))
    return sorted(ranked, key=lambda hit: (-hit.score, hit.file, hit.chunk))


def _gather(
    reader: Reader,
    signals: Signals,
    neighbours: Neighbours,
    role_weights: dict[str, float],
    most_files: int,
) -> "_Evidence":
    keys = _candidates(reader, signals, role_weights, most_files)
    near = related(neighbours)
    evidence = _Evidence(reader, list({*keys, *(key for key, _ in near)}))
    for term in signals.terms:
        evidence.add_term(term)
    for clue, weight in signals.bonuses.items():
        evidence.add_bonus(clue, weight)
    evidence.add_places(near)
    return evidence


def _weighted(
    scores: dict[Place, float], files: dict[int, File], role_weights: dict[str, float]
) -> Iterator[tuple[float, Place]]:
    weights = {key: role_weights[file.role] for key, file in files.items()}
    for place in sorted(scores, key=lambda place: (-scores[place], files[place[0]], place)):
        if scores[place] > 0:
            yield weights[place[0]] * scores[place], place
            weights[place[0]] *= _REPEAT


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
        self.reader = reader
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
        for place in self.reader.strengths(clue, self._among):
            self._scores[place] += weight

    def add_places(self, places: Iterable[Place]) -> None:
        for place in filter(self.holds, places):
            self._scores.setdefault(place, 0)

    def holds(self, place: Place) -> bool:
        return place[0] in self._candidates

    def files(self) -> dict[int, File]:
        return {key: candidate.file for key, candidate in self._candidates.items()}

    def scores(self) -> Iterator[tuple[Place, float]]:
        for place, score in self._scores.items():
            yield place, self._candidates[place[0]].score + score
        # A file that matches by its path alone is shown from the top.
        for key in self._candidates.keys() - {key for key, _ in self._scores}:
            yield self.reader.first_place(key), self._candidates[key].score

    def coverage(self, place: Place) -> float:
        candidate = self._candidates[place[0]]
        held = sum(
            term.weight
            for term, places in self._holders
            if place in places or candidate.path_strength(term)
        )
        return held and held / sum(term.weight for term, _ in self._holders)

    def _strengths(self, field: str, term: Term) -> dict[Place, float]:
        best: dict[Place, float] = {}
        for spelling in term.spellings:
            found = self.reader.strengths(Clue(field, spelling), self._among)
            best = found | {place: was for place, was in best.items() if was > found.get(place, 0)}
        return best
