"""Reads a question as plain words. Nothing in it is query syntax."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from warehouse.errors import InputError
from warehouse.search.words import spaced, stems

Stems = tuple[str, ...]

_MOST_CHARACTERS = 2_000
_QUOTATION_WORDS = 4

_FUNCTION_WORDS = frozenset(
    """
    a an the this that these those some any such there here
    i me my we us our you your he she it its they them their
    anyone anybody anything someone somebody something
    am is are was were be been being do does did doing have has had having
    can could may might must shall should will would
    what which who whom whose when where why how whether whats wheres hows im ive
    and or but if so than then because as also just still really very too even ever
    of to in on at by for from with without into onto about via per vs etc
    no not don doesn didn isn aren wasn won dont doesnt didnt isnt cant wont s t m d ll re ve
    hi hey hello please pls thanks
    """.split()  # noqa: SIM905
)

# Words that ask for a kind of file which would otherwise rank low.
_ROLE_WORDS = {
    "test": "test spec fixture pytest unittest benchmark",
    "docs": "docs documentation readme guide tutorial",
    "example": "example sample demo",
    "config": "dependency version ci lint package dockerfile makefile json yaml yml toml",
    "changelog": "changelog release version deprecated",
    "discussion": "pr pull review discussion",
    "error": "error exception crash fail failing sentry",
    "translation": "translation locale",
    "vendored": "vendor vendored",
    "built": "generated minified dist lockfile",
}


class Word(NamedTuple):
    text: str
    stems: Stems  # Several for an identifier, or for a pair of characters of an unspaced script.


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    words: list[Word]  # Those that carry meaning, each once.
    pairs: list[tuple[Word, Word]]  # Such words that stand side by side.
    identifiers: list[Word]  # Tokens of several words, such as `parseURL` or `max_age`.
    quotations: list[Stems]  # Short runs, to match a message on both sides of a variable part.
    roles: frozenset[str]  # The kinds of file that it asks for.


def read_question(text: str) -> Question:
    if not text.strip():
        raise InputError("the question is empty: say what to look for")
    # An argument that was not UTF-8 arrives with surrogates, which no tokenizer takes.
    text = unicodedata.normalize("NFC", _shortened(text.strip())).encode(errors="replace").decode()
    tokens = _tokens(text)
    sequence = [word for token in tokens for word in _words(token)]
    meaningful = list(filter(_carries_meaning, sequence)) or sequence
    wholes = (Word(token, tuple(stems(token))) for token in tokens if not _is_unspaced(token[0]))
    asked = {stem for word in sequence for stem in word.stems}
    return Question(
        text=text,
        words=list({word.stems: word for word in meaningful}.values()),
        pairs=list(dict.fromkeys(_pairs(sequence))),
        identifiers=[whole for whole in dict.fromkeys(wholes) if len(whole.stems) > 1],
        quotations=list(dict.fromkeys(_quotations(sequence))),
        roles=frozenset(role for role, words in _ROLE_WORDS.items() if asked & set(stems(words))),
    )


def _carries_meaning(word: Word) -> bool:
    return word.text not in _FUNCTION_WORDS


def _pairs(sequence: Sequence[Word]) -> Iterator[tuple[Word, Word]]:
    for pair in pairwise(sequence):
        if all(_carries_meaning(word) and len(word.stems) == 1 for word in pair):
            yield pair


def _quotations(sequence: Sequence[Word]) -> Iterator[Stems]:
    for at in range(len(sequence) - _QUOTATION_WORDS + 1):
        run = sequence[at : at + _QUOTATION_WORDS]
        if any(map(_carries_meaning, run)):
            yield tuple(word.stems[0] for word in run)


def _shortened(text: str) -> str:
    """A pasted trace has its message at one end or the other."""
    half = _MOST_CHARACTERS // 2
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:half]} {text[-half:]}"


def _tokens(text: str) -> list[str]:
    """Runs of letters, digits and underscores, with their vowel signs, each in one script."""
    tokens = [""]
    for character in text:
        if character != "_" and unicodedata.category(character)[0] not in "LNM":
            tokens.append("")
        elif tokens[-1] and _is_unspaced(character) != _is_unspaced(tokens[-1][-1]):
            tokens.append(character)
        else:
            tokens[-1] += character
    return [token for token in tokens if token]


def _is_unspaced(character: str) -> bool:
    return not character.isascii() and " " in spaced(character)


def _words(token: str) -> Iterator[Word]:
    if len(token) > 1 and _is_unspaced(token[0]):
        parts = ["".join(pair) for pair in pairwise(token)]
    else:
        parts = re.split("[ _]+", spaced(token).lower())
    return (Word(part, tuple(found)) for part in parts if (found := stems(part)))
