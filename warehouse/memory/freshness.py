"""Whether the code under a fact is still what it was."""

from typing import Literal

import msgspec

from warehouse.memory.facts import Anchor, Fact

State = Literal["fresh", "stale", "invalid"]


class AnchorState(msgspec.Struct, frozen=True):
    anchor: Anchor  # As it was verified.
    state: State
    path: str  # Where it is now, after any move or rename.
    symbol: str
    lines: tuple[int, int] | None
    reason: str | None = None
    diff: str | None = None


class Judged(msgspec.Struct, frozen=True):
    fact: Fact
    state: State
    anchors: tuple[AnchorState, ...]
