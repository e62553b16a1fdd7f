"""Ranks facts by their distance in the graph, then by their words."""

import msgspec

from warehouse.memory.facts import Authority, Kind, Status
from warehouse.memory.freshness import State


class Recalled(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    repo: str
    text: str
    kind: Kind
    status: Status
    author: str
    authority: Authority
    state: State
    reason: str | None  # Why it is not fresh.
    where: tuple[str, ...]  # PATH#SYMBOL or PATH:FIRST-LAST, as the code is now.
    distance: int | None  # None if only its words match.


class Recall(msgspec.Struct, frozen=True):
    facts: list[Recalled]
    withheld: list[str]  # The ids of relevant facts that disagree.
    left_out: int  # For lack of budget.
    notes: list[str]
