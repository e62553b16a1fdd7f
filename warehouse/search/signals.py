"""What to look for: a question's words, identifiers and phrases, each with its worth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from warehouse.search.question import Question, Stems, Word
from warehouse.search.reader import Clue, Reader, rarity
from warehouse.search.words import stems, symbol_key

_MOST_WORDS = 24
_MOST_BONUSES = 32
_LEAST_CHUNKS = 100  # Among just a handful, every known word would seem common.
_SHORTEST_PART = 3
_CORRECTABLE_LENGTHS = range(6, 20)

# Shares of a word's worth.
_PAIR = 0.5
_QUOTATION = 1.0
_IDENTIFIER = 1.0
_DEFINITION = 1.0
_PLAIN_WORD_DEFINITION = 0.25


@dataclass(frozen=True, slots=True)
class Term:
    """One word of the question."""

    word: Word
    spellings: list[Stems]  # Those found in scope; none if the word is unknown there.
    weight: float
    path_weight: float  # A word can be all over the text, and still name just one file.


@dataclass(frozen=True, slots=True)
class Signals:
    terms: list[Term]
    bonuses: dict[Clue, float]  # Phrases and definitions: evidence beyond single words.


class _Vocabulary:
    """How many chunks in scope hold a clue."""

    def __init__(self, readers: Sequence[Reader]) -> None:
        self._readers = readers
        self._counts: dict[Clue, int] = {}

    def count(self, field: str, terms: Stems) -> int:
        clue = Clue(field, terms)
        if clue not in self._counts:
            self._counts[clue] = sum(reader.count(clue) for reader in self._readers)
        return self._counts[clue]

    def knows(self, spelling: Stems) -> bool:
        return bool(self.count("body", spelling) or self.count("path", spelling))

    def rarity(self, field: str, terms: Stems) -> float:
        chunks = max(_LEAST_CHUNKS, self.count("entry", ("chunk",)))
        return rarity(self.count(field, terms), chunks)


def signals_of(question: Question, readers: Sequence[Reader]) -> Signals:
    vocabulary = _Vocabulary(readers)
    terms = [_term(word, question, vocabulary) for word in question.words]
    if len(terms) > _MOST_WORDS:
        terms = sorted(terms, key=lambda term: (not term.spellings, -term.weight))[:_MOST_WORDS]
    found = [*_phrases(question, vocabulary), *_definitions(question, vocabulary)]
    return Signals(terms, dict(sorted(found, key=lambda bonus: bonus[1])[-_MOST_BONUSES:]))


def _term(word: Word, question: Question, vocabulary: _Vocabulary) -> Term:
    candidates = dict.fromkeys([word.stems, *_split(word), *_joined(word, question)])
    spellings = list(filter(vocabulary.knows, candidates))
    spellings = spellings or _corrected(word, vocabulary)
    if not spellings and any(map(str.isdigit, word.text)):
        return Term(word, [], 0, 0)  # A value in a pasted message, which no file was going to hold.
    weight, path_weight = (
        min(vocabulary.rarity(field, spelling) for spelling in spellings or [word.stems])
        for field in ("body", "path")
    )
    return Term(word, spellings, weight, path_weight)


def _split(word: Word) -> Iterator[Stems]:
    """`CheckBox` and `check_box`, for "checkbox"."""
    for at in range(_SHORTEST_PART, len(word.text) - _SHORTEST_PART + 1):
        if len(parts := stems(f"{word.text[:at]} {word.text[at:]}")) == 2:
            yield tuple(parts)


def _joined(word: Word, question: Question) -> Iterator[Stems]:
    """`checkbox`, for either word of "check box" or `CheckBox`."""
    for first, second in question.pairs:
        if word in (first, second) and (joined := stems(first.text + second.text)):
            yield tuple(joined)


def _corrected(word: Word, vocabulary: _Vocabulary) -> list[Stems]:
    """The commonest word in scope that differs by a dropped, extra or swapped inner letter."""
    text = word.text
    if len(text) not in _CORRECTABLE_LENGTHS or not (text.isascii() and text.isalpha()):
        return []
    edits = []
    for head, tail in ((text[:at], text[at:]) for at in range(1, len(text) - 1)):
        edits += [head + tail[1:], head + tail[1] + tail[0] + tail[2:]]
        edits += [head + letter + tail for letter in ascii_lowercase]
    counts = {(stem,): vocabulary.count("body", (stem,)) for stem in stems(" ".join(edits).lower())}
    best = max(counts, key=counts.__getitem__)
    return [best] if counts[best] else []


def _phrases(question: Question, vocabulary: _Vocabulary) -> Iterator[tuple[Clue, float]]:
    for first, second in question.pairs:
        if vocabulary.knows(first.stems) and vocabulary.knows(second.stems):
            worth = min(vocabulary.rarity("body", word.stems) for word in (first, second))
            yield Clue("body", first.stems + second.stems), _PAIR * worth
    wholes = [(quotation, _QUOTATION) for quotation in question.quotations]
    wholes += [(identifier.stems, _IDENTIFIER) for identifier in question.identifiers]
    for phrase, share in wholes:
        if vocabulary.count("body", phrase):
            yield Clue("body", phrase), share * vocabulary.rarity("body", phrase)


def _definitions(question: Question, vocabulary: _Vocabulary) -> Iterator[tuple[Clue, float]]:
    """Symbols that the question names. One plain word among many may well be a coincidence."""
    plain = _DEFINITION if len(question.words) == 1 else _PLAIN_WORD_DEFINITION
    names = [(word.text, word.stems, plain) for word in question.words]
    names += [(a.text + b.text, a.stems + b.stems, _DEFINITION) for a, b in question.pairs]
    names += [(name.text, name.stems, _DEFINITION) for name in question.identifiers]
    for name, spelling, share in names:
        symbol = (symbol_key(name),)
        if vocabulary.count("symbol", symbol):
            yield Clue("symbol", symbol), share * vocabulary.rarity("body", spelling)
