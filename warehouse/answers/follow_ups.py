"""Carries a conversation's topic into a search, and says what an answer was about."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from warehouse.answers.answer import Answer, Turn
from warehouse.answers.exact.reading import MOST_TURNS
from warehouse.answers.exact.words import FILLER, LOADED, is_continuation
from warehouse.answers.passages import name_meant
from warehouse.search.chunks import SECTION
from warehouse.search.retrieval import Passage, Retrieval
from warehouse.search.words import stems

_POINTERS = frozenset({"it", "its", "that", "this", "them", "they", "those", "these"})
_EMPTY = FILLER | LOADED | {"more", "explain", "work", "works", "mean", "details", "same", "t"}
_MOST_OWN_WORDS = 3  # A question with more stands on its own.
_MOST_TOPIC_WORDS = 12


def search_in_context(
    search: Callable[[str], Retrieval], question: str, earlier: Sequence[Turn]
) -> Retrieval:
    if not earlier or not _leans_on_earlier(question):
        return search(question)
    found = search(" ".join([question, *_topic(earlier)]))
    # The old topic alone would find the old answer again.
    own = set(stems(" ".join(_own_words(question))))
    if fresh := [each for each in found.passages if _mentions(each, own)]:
        return replace(found, passages=fresh)
    return search(question) if own and not _points_back(question) else found


def with_subject(answer: Answer, found: Retrieval) -> Answer:
    """The first source's symbol, or else its file."""
    first = next((each for each in answer.sources if each.kind != "memory"), None)
    if answer.subject or not first:
        return answer
    if first.kind == "error":
        return replace(answer, subject=f"{first.source}:{first.place}")
    headings = {x.ranked.chunk.name for x in found.passages if x.ranked.chunk.kind == SECTION}
    name = "" if first.name in headings else name_meant(first, found)
    key = f"#{name}" if name else ""
    return replace(answer, subject=f"{first.source}:{first.path}{key}")


def _words(question: str) -> list[str]:
    return re.findall(r"\w+", question.lower())


def _own_words(question: str) -> list[str]:
    return [word for word in re.findall(r"\w+", question) if word.lower() not in _EMPTY]


def _points_back(question: str) -> bool:
    """A pronoun after the question's own subject means that subject."""
    for word in _words(question):
        if word in _POINTERS:
            return True
        if word in ("a", "an", "the"):
            return False
    return False


def _leans_on_earlier(question: str) -> bool:
    count = len(_own_words(question))
    if count > _MOST_OWN_WORDS or not question.strip():
        return False
    return not count or is_continuation(question) or _points_back(question)


def _topic(earlier: Sequence[Turn]) -> list[str]:
    words = []
    if subject := earlier[-1].subject:
        place, _, key = subject.partition("#")
        words.append(key.partition("~")[0] or PurePosixPath(place.rpartition(":")[2]).stem)
    for turn in reversed(earlier[-MOST_TURNS:]):
        words += _own_words(turn.question)
        if not _leans_on_earlier(turn.question):
            break
    return list(dict.fromkeys(words))[:_MOST_TOPIC_WORDS]


def _mentions(passage: Passage, wanted: set[str]) -> bool:
    return not wanted.isdisjoint(stems(f"{passage.ranked.file.path} {passage.ranked.text}"))
