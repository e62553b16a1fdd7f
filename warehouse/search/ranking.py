"""Ranks chunks: tantivy proposes files, then each chunk is scored together with its file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from heapq import heappush, heappushpop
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
    "discussion": 0.6,
    "error": 0.6,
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
_PATHS_REMEMBERED = 10_000


@dataclass(frozen=True, slots=True)
class Ranked:
    file: File
    chunk: Chunk
    text: str
    score: float
    coverage: float  # The share of the question's words, by weight, in the chunk or its path.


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
    holders = {key: evidence for evidence in gathered for key in evidence.files()}
    if neighbours.similarities and files:
        # Meaning makes up for what words miss. An identifier or a message found whole needs none.
        leader = _best(scores, files, weights, 1)
        found = sum(holders[place[0]].coverage(place) for _, place in leader)
        scores = fused(scores, neighbours, files, 1 - found)
    ranked = []
    for score, place in _best(scores, files, weights, limit):
        evidence = holders[place[0]]
        chunk, text = evidence.reader.chunk(place)
        ranked.append(Ranked(files[place[0]], chunk, text, score, evidence.coverage(place)))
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
    keys += list(dict.fromkeys(key for key, _ in near))[: most_files // 2]
    evidence = _Evidence(reader, list(set(keys)))
    for term in signals.terms:
        evidence.add_term(term)
    for clue, weight in signals.bonuses.items():
        evidence.add_bonus(clue, weight)
    evidence.add_places(near)
    return evidence


def _best(
    scores: dict[Place, float], files: dict[int, File], role_weights: dict[str, float], limit: int
) -> list[tuple[float, Place]]:
    weights = {key: role_weights[file.role] for key, file in files.items()}
    best: list[tuple[float, Place]] = []
    for place in sorted(sorted(scores), key=scores.__getitem__, reverse=True):
        is_full = len(best) == limit
        if scores[place] <= (best[0][0] if is_full else 0):
            break  # No weight is above 1.
        (heappushpop if is_full else heappush)(best, (weights[place[0]] * scores[place], place))
        weights[place[0]] *= _REPEAT
    return best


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


@lru_cache(maxsize=_PATHS_REMEMBERED)
def _path_stems(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """Those of the file's name, and those of the rest."""
    path = PurePosixPath(text)
    return frozenset(stems(path.stem)), frozenset(stems(f"{path.parent} {path.suffix}"))


class _Candidate:
    """A file, and the score that it lends to each of its chunks."""

    def __init__(self, file: File, chunks: int) -> None:
        self.file = file
        self.score = 0.0
        self._length = chunks / _TYPICAL_FILE_CHUNKS
        self._name, self._folders = _path_stems(file.path)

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
        self._candidates = {key: _Candidate(*listed) for key, listed in reader.files(keys).items()}
        self._among = among_files(list(self._candidates))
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
        for place in self._matches(clue):
            self._scores[place] += weight

    def add_places(self, places: Iterable[Place]) -> None:
        for place in places:
            if place[0] in self._candidates:
                self._scores.setdefault(place, 0)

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

    def _matches(self, clue: Clue) -> dict[Place, float]:
        return self.reader.strengths(clue, self._candidates.keys(), self._among)

    def _strengths(self, field: str, term: Term) -> dict[Place, float]:
        best: dict[Place, float] = {}
        for spelling in term.spellings:
            found = self._matches(Clue(field, spelling))
            best = found | {place: was for place, was in best.items() if was > found.get(place, 0)}
        return best
