"""A kind of question: how people phrase it, and what answers it."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from warehouse.answers.answer import Answer

if TYPE_CHECKING:
    from warehouse.answers.exact.periods import Period
    from warehouse.graph.queries.graph import Graph


class Name(NamedTuple):
    """What a question is about, as it was written. Only a handler knows whether it exists."""

    text: str
    is_code: bool = True  # False for a word that may just be English.
    within: str | None = None  # As in "total in orders.py".
    choice: int | None = None  # As in "the second one", counting from 0.
    is_recalled: bool = False  # It is the subject of an earlier answer.


class Asked(NamedTuple):
    kind: "Kind"
    names: tuple[Name, ...]  # For X and Y, in the order of the question.
    words: frozenset[str]  # The rest of it.
    period: "Period | None" = None


class Kind:
    """A question is of this kind if it contains a phrasing, and all its other words are filler.

    A phrasing is a regular expression of whole lower-case words. `X` and `Y` stand for names,
    and `…` for any filler. `words` are more filler, for this kind alone. The handler returns None
    to pass the question on, and imports what is slow itself: every question loads every kind.
    """

    def __init__(
        self,
        handler: "Callable[[Graph, Asked], Answer | None]",
        *phrasings: str,
        words: str = "",
        dated: bool = False,  # Whether it may say "this week" or "since May".
    ) -> None:
        self.handler = handler
        self.dated = dated
        self.vocabulary = frozenset(re.findall("[a-z]+", " ".join([*phrasings, words])))
        self._phrasings = phrasings

    def matches(self, skeleton: str) -> list[re.Match[str]]:
        slots = ("X" in skeleton, "Y" in skeleton)
        fitting = (each for each in self._phrasings if ("X" in each, "Y" in each) == slots)
        patterns = (each.replace(" … ", r" (?:\S+ )*?") for each in fitting)
        return [found for each in patterns if (found := re.search(rf"\b(?:{each})\b", skeleton))]
