"""Ties facts to the code of a place, and judges them against it."""

from collections.abc import Sequence

from lorehouse.memory.place import Place
from warehouse.memory.facts import Anchor, Fact
from warehouse.memory.freshness import Judged
from warehouse.memory.notebook import Notebook


def anchors_for(place: Place, notebook: Notebook, sources: Sequence[str]) -> tuple[Anchor, ...]:
    """Each source is PATH, PATH:LINE, PATH:FIRST-LAST, PATH#SYMBOL or a symbol's name.

    Call it while `writing`, since it may keep an excerpt.
    """
    raise NotImplementedError


def judge(place: Place, notebook: Notebook, facts: Sequence[Fact]) -> list[Judged]:
    """In the order given. Its cost follows `facts`, not the whole notebook."""
    raise NotImplementedError


def facts_on(place: Place, notebook: Notebook, paths: Sequence[str]) -> list[Fact]:
    """Like `Notebook.about`, with those whose code has since moved into `paths`."""
    raise NotImplementedError
