"""Ranks chunks: tantivy proposes files, then each chunk is scored together with its file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from pathlib import PurePosixPath

from tantivy import Occur, Query

from warehouse.search.chunks import Chunk
from warehouse.search.layout import File, having_any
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

_NAME = 0.5
_FILE = 1.0
_FILE_NAME = 1.0
_FOLDER = 0.5
_REPEAT = 0.8  # Each further chunk of a file, so that one file does not fill the page.

_TYPICAL_CHUNKS = 10
_LENGTH = 0.5
_CANDIDATE_FILES = 40
_CHUNKS_PER_CANDIDATE = 5


@dataclass(frozen=True, slots=True)
class Ranked:
    file: File
    chunk: Chunk
    score: float
    coverage: float  # The share of the question's weight that the chunk or its path holds.


def rank(
    question: Question, signals: Signals, readers: Sequence[Reader], limit: int
) -> list[Ranked]:
    weights = _ROLE_WEIGHTS | dict.fromkeys(question.roles, _ASKED_FOR)
    ranked = [hit for reader in readers for hit in _rank_in(reader, signals, weights, limit)]
    return sorted(ranked, key=lambda hit: (-hit.score, hit.file, hit.chunk))[:limit]


def _rank_in(
    reader: Reader, signals: Signals, role_weights: dict[str, float], limit: int
) -> Iterator[Ranked]:
    keys = _candidates(reader, signals, role_weights, max(_CANDIDATE_FILES, limit))
    evidence = _Evidence(reader, keys)
    for term in signals.terms:
        evidence.add_term(term)
    for clue, weight in signals.bonuses.items():
        evidence.add_bonus(clue, weight)
    total = sum(term.weight for term in signals.terms)
    for score, place in nlargest(limit, evidence.scores(role_weights), key=lambda hit: hit[0]):
        coverage = evidence.covered[place] / total
        yield Ranked(evidence.files[place[0]], reader.chunk(*place), score, coverage)


def _candidates(
    reader: Reader, signals: Signals, role_weights: dict[str, float], limit: int
) -> list[int]:
    """Favoured roles are fetched apart, so that a crowd of tests cannot push them out."""
    clues = [*signals.bonuses]
    for term in signals.terms:
        for spelling, share in term.spellings.items():
            if share == 1:
                clues += [Clue(field, spelling) for field in ("body", "name", "path")]
    anything = Query.boolean_query([(Occur.Should, clue.query()) for clue in clues])
    favoured = [role for role, weight in role_weights.items() if weight >= _LOWEST_FAVOURED]
    others = [role for role in role_weights if role not in favoured]
    keys = []
    for roles, files in ((favoured, limit), (others, limit // 2 if limit <= 40 else limit)):
        query = anything.and_must_match(having_any("role", roles))
        keys += reader.best_files(query, files * _CHUNKS_PER_CANDIDATE)[:files]
    return keys


class _Evidence:
    """What the candidate files and their chunks hold of a question."""

    def __init__(self, reader: Reader, keys: Sequence[int]) -> None:
        self._reader = reader
        self._among = having_any("file", keys)
        lengths = reader.files(keys)
        self.files = {file.key: file for file in sorted(lengths)}
        self._lengths = {key: lengths[file] for key, file in self.files.items()}
        self._paths = {key: _path_stems(file.path) for key, file in self.files.items()}
        self._of_chunk: defaultdict[Place, float] = defaultdict(float)
        self._of_file: defaultdict[int, float] = defaultdict(float)
        self.covered: defaultdict[Place, float] = defaultdict(float)

    def add_term(self, term: Term) -> None:
        mentions: defaultdict[int, float] = defaultdict(float)
        for place, strength in self._strengths("body", term).items():
            self._of_chunk[place] += term.weight * strength
            self.covered[place] += term.weight
            mentions[place[0]] += strength
        for place, strength in self._strengths("name", term).items():
            self._of_chunk[place] += _NAME * term.weight * strength
        for key, (name, folders) in self._paths.items():
            strength = _FILE * _saturated(mentions[key], self._lengths[key])
            strength += max(
                share
                * (
                    _FILE_NAME / len(name) ** 0.5
                    if name.issuperset(spelling)
                    else _FOLDER * folders.issuperset(spelling)
                )
                for spelling, share in term.spellings.items()
            )
            self._of_file[key] += term.weight * strength

    def add_bonus(self, clue: Clue, weight: float) -> None:
        for place, strength in self._reader.strengths(clue, self._among).items():
            self._of_chunk[place] += weight * (1 if clue.field == "symbol" else strength)

    def scores(self, role_weights: dict[str, float]) -> Iterator[tuple[float, Place]]:
        in_file = defaultdict(list)
        for place, score in self._of_chunk.items():
            in_file[place[0]].append((-score, place))
        for key, file in self.files.items():
            # A file that matches by its path alone is shown from the top.
            chunks = sorted(in_file[key]) or [(0, self._reader.first_place(key))]
            for earlier, (score, place) in enumerate(chunks):
                weight = role_weights[file.role] * _REPEAT**earlier
                yield weight * (self._of_file[key] - score), place

    def _strengths(self, field: str, term: Term) -> dict[Place, float]:
        best: dict[Place, float] = {}
        for spelling, share in term.spellings.items():
            for place, found in self._reader.strengths(Clue(field, spelling), self._among).items():
                best[place] = max(share * found, best.get(place, 0))
        return best


def _saturated(mentions: float, chunks: int) -> float:
    """BM25's curve, for a whole file whose length is measured in chunks."""
    return 2.2 * mentions / (mentions + 1.2 * (1 - _LENGTH + _LENGTH * chunks / _TYPICAL_CHUNKS))


def _path_stems(path: str) -> tuple[set[str], set[str]]:
    file = PurePosixPath(path)
    return set(stems(file.stem)), set(stems(f"{file.parent} {file.suffix}"))
