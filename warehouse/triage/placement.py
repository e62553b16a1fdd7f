"""An event's stack in the code that ran, and in today's."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.selection.leads import FileChange
from warehouse.triage.frames import PlacedFrame, place_frames
from warehouse.triage.model import Event
from warehouse.triage.moves import Spot, has_changed, line_after, successor
from warehouse.triage.outlines import outline_of

State = Literal["unchanged", "changed", "removed", "unknown"]


class Place(msgspec.Struct, frozen=True):
    path: str
    line: int | None
    symbol: Symbol
    url: str | None


class FollowedFrame(msgspec.Struct, frozen=True):
    exception: int  # Its position among the event's.
    then: Place  # At the release's commit. If that is unknown, the same as `now`.
    now: Place | None  # None if it has been removed.
    state: State  # Of its symbol since the release. Moving or renaming it is no change.
    raised_here: bool  # Whether no other frame, a library's included, came after it.


class PlacedEvent(msgspec.Struct, frozen=True, kw_only=True):
    repo: str
    commit: str | None  # Today's: the indexed one.
    release_commit: str | None
    frames: list[FollowedFrame]  # By exception, and oldest first in each.
    notes: list[str] = []

    @property
    def stack(self) -> list[FollowedFrame]:
        """Of the first exception that passed through our code."""
        return [each for each in self.frames if each.exception == self.frames[0].exception]

    @property
    def failing(self) -> FollowedFrame | None:
        return self.stack[-1] if self.frames else None


def follow_frames(
    event: Event, repo: str, then: Graph | None, now: Graph, changes: Sequence[FileChange]
) -> list[FollowedFrame]:
    """`changes` lead from `then`, the release's graph if it is known, to `now`."""
    followed, seen = [], dict[tuple[Node, int | None], tuple[Place | None, State]]()
    for position, raised in enumerate(event.exceptions):
        for placed in place_frames(then or now, repo, raised.frames):
            place = _place(then or now, placed.symbol, placed.line)
            key = placed.symbol.node, placed.line
            if key not in seen:
                seen[key] = _today(placed, now, changes) if then else (place, "unknown")
            is_last = placed.frame == raised.frames[-1]
            followed.append(FollowedFrame(position, place, *seen[key], is_last))
    return followed


def _today(
    placed: PlacedFrame, now: Graph, changes: Sequence[FileChange]
) -> tuple[Place | None, State]:
    node, line = placed.symbol.node, placed.line
    state: State = "unchanged"
    if change := next((each for each in changes if each.path == placed.path), None):
        old = Spot(outline_of(placed.path, change.old or ""), node.key)
        new = successor(old, changes) if old.file.has(old.key) else None
        if not new:
            return None, "removed"
        node, line = Node(node.repo, new.file.path, new.key), line and line_after(old, new, line)
        state = "changed" if has_changed(old, new) else "unchanged"
    return _place(now, now.symbols([node])[node], line), state


def _place(graph: Graph, symbol: Symbol, line: int | None) -> Place:
    return Place(
        symbol.path, line, symbol, graph.url(symbol.repo, symbol.path, line or symbol.line)
    )
