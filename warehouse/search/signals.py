"""What to look for: a question's words, identifiers and phrases, each with its worth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from warehouse.search.question import Question, Stems, Word, is_function_word
from warehouse.search.reader import Clue, Reader, rarity
from warehouse.search.words import stems, symbol_key

_MOST_WORDS = 24
_MOST_PHRASES = 32
_MOST_SYMBOLS = 12
_SHORTEST_PART = 3

_ABBREVIATION = 0.5
_IDENTIFIER = 0.5
_PAIR = 0.25
_QUOTATION = 0.25
_DEFINITION = 1.0
_WORD_DEFINITION = 0.25


@dataclass(frozen=True, slots=True)
class Term:
    """One word of the question, and the ways in which a file might spell it."""

    word: Word
    spellings: dict[Stems, float]  # Each with its share of the weight.
    weight: float
    is_known: bool  # Whether anything in scope holds it.


@dataclass(frozen=True, slots=True)
class Signals:
    terms: list[Term]
    bonuses: dict[Clue, float]  # Phrases and definitions: evidence beyond single words.


@dataclass(slots=True)
class _Vocabulary:
    readers: Sequence[Reader]
    _counts: dict[Clue, int] = field(default_factory=dict)

    def count(self, clue: Clue) -> int:
        if clue not in self._counts:
            self._counts[clue] = sum(reader.count(clue) for reader in self.readers)
        return self._counts[clue]

    def mentions(self, spelling: Stems) -> int:
        return self.count(Clue("body", spelling))

    def rarity(self, matches: int) -> float:
        return rarity(matches, max(matches, self.count(Clue("entry", ("chunk",)))))


def signals_of(question: Question, readers: Sequence[Reader]) -> Signals:
    vocabulary = _Vocabulary(readers)
    joined = dict(_joined_spellings(question, vocabulary))
    terms = [_term(word, joined, vocabulary) for word in question.words]
    terms = sorted(terms, key=lambda term: (not term.is_known, -term.weight))[:_MOST_WORDS]
    bonuses = _heaviest(_phrases(question, vocabulary), _MOST_PHRASES)
    bonuses |= _heaviest(_definitions(question, vocabulary), _MOST_SYMBOLS)
    return Signals(terms, bonuses)


def _term(word: Word, joined: dict[Word, Stems], vocabulary: _Vocabulary) -> Term:
    equals = [word.stems, *_split_spellings(word, vocabulary)]
    if word in joined:
        equals.append(joined[word])
    matches = max(map(vocabulary.mentions, equals))
    spellings = dict.fromkeys(_abbreviations(word, vocabulary), _ABBREVIATION)
    weight = vocabulary.rarity(matches)
    for spelling in spellings:
        spellings[spelling] *= min(1, vocabulary.rarity(vocabulary.mentions(spelling)) / weight)
    is_known = bool(matches or vocabulary.count(Clue("path", word.stems[:1])))
    return Term(word, spellings | dict.fromkeys(equals, 1.0), weight, is_known)


def _joined_spellings(question: Question, vocabulary: _Vocabulary) -> Iterator[tuple[Word, Stems]]:
    """`checkbox`, for both words of "check box" or `CheckBox`."""
    for first, second in pairwise(question.sequence):
        if is_function_word(first) or is_function_word(second):
            continue
        joined = tuple(stems(first.text + second.text))
        if len(joined) == 1 and vocabulary.mentions(joined):
            yield from ((first, joined), (second, joined))


def _split_spellings(word: Word, vocabulary: _Vocabulary) -> Iterator[Stems]:
    """`CheckBox` and `check_box`, for "checkbox"."""
    for at in range(_SHORTEST_PART, len(word.text) - _SHORTEST_PART + 1):
        parts = tuple(stems(f"{word.text[:at]} {word.text[at:]}"))
        if len(parts) == 2 and vocabulary.mentions(parts):
            yield parts


def _abbreviations(word: Word, vocabulary: _Vocabulary) -> Iterator[Stems]:
    """`auth`, for "authentication", if something is named so."""
    for length in range(_SHORTEST_PART, len(word.text) - 2):
        start = (word.text[:length],)
        if vocabulary.count(Clue("name", start)):
            yield start


def _phrases(question: Question, vocabulary: _Vocabulary) -> Iterator[tuple[Clue, float]]:
    """Short runs, so that a message still matches on both sides of its variable parts."""

    def worth(phrase: Stems) -> float:
        return min(vocabulary.rarity(vocabulary.mentions((stem,))) for stem in phrase)

    words = [word for word in question.sequence if len(word.stems) == 1]
    for first, second in pairwise(words):
        if not is_function_word(first) and not is_function_word(second):
            pair = first.stems + second.stems
            yield Clue("body", pair), _PAIR * 2 * worth(pair)
    for run in zip(words, words[1:], words[2:], words[3:], strict=False):
        if not all(map(is_function_word, run)):
            clue = Clue("body", tuple(word.stems[0] for word in run))
            if matches := vocabulary.count(clue):
                yield clue, _QUOTATION * vocabulary.rarity(matches)
    for identifier in question.identifiers:
        if matches := vocabulary.mentions(identifier.stems):
            yield Clue("body", identifier.stems), _IDENTIFIER * vocabulary.rarity(matches)


def _definitions(question: Question, vocabulary: _Vocabulary) -> Iterator[tuple[Clue, float]]:
    share = _DEFINITION if len(question.words) == 1 else _WORD_DEFINITION
    candidates = [(symbol_key(word.text), word.stems, share) for word in question.words]
    candidates += [(name.symbol, name.stems, _DEFINITION) for name in question.identifiers]
    for symbol, spelling, share in candidates:
        if vocabulary.count(clue := Clue("symbol", (symbol,))):
            yield clue, share * vocabulary.rarity(vocabulary.mentions(spelling))


def _heaviest(clues: Iterator[tuple[Clue, float]], limit: int) -> dict[Clue, float]:
    lightest_first = dict(sorted(clues, key=lambda clue: clue[1]))
    return dict(sorted(lightest_first.items(), key=lambda clue: -clue[1])[:limit])
