"""Whether the code under a fact is still what it was."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal

import msgspec
from msgspec.structs import replace

from warehouse.errors import InputError
from warehouse.memory import prints
from warehouse.memory.code import Code
from warehouse.memory.facts import Anchor, Fact
from warehouse.memory.note_names import note_name
from warehouse.memory.notebook import Notebook
from warehouse.memory.notes import read_note
from warehouse.memory.verdicts import Cache

State = Literal["fresh", "stale", "invalid"]
# "unknown" is for what cannot be checked, such as a file that does not parse.
Cause = Literal["changed", "callee", "deleted", "unknown"]

_STATES: tuple[State, ...] = ("fresh", "stale", "invalid")


class AnchorState(msgspec.Struct, frozen=True):
    anchor: Anchor  # As it was verified.
    state: State
    path: str  # Where it is now, after any move or rename.
    symbol: str
    lines: tuple[int, int] | None
    reason: str | None = None
    diff: str | None = None
    cause: Cause | None = None

    @property
    def where(self) -> str:
        return prints.label_of(self.path, self.symbol, self.lines)


class Judged(msgspec.Struct, frozen=True):
    fact: Fact
    state: State
    anchors: tuple[AnchorState, ...]

    @property
    def reason(self) -> str | None:
        return reason_of(self.anchors)


class _Verdict(msgspec.Struct, array_like=True):
    state: AnchorState
    blobs: dict[str, str | None]  # Of the files that it rests on.
    stamp: str | None  # Of all files, if it rests on something being nowhere.
    lacks_history: bool  # Then a fetch may bring a better one.


def severity(state: State) -> int:
    return _STATES.index(state)


def worst(states: Iterable[AnchorState]) -> State:
    return _STATES[max((severity(each.state) for each in states), default=0)]


def reason_of(states: Iterable[AnchorState]) -> str | None:
    reasons = (each.reason for each in states if each.reason and each.state != "fresh")
    return "; ".join(dict.fromkeys(reasons)) or None


class Judge:
    def __init__(self, code: Code, notebook: Notebook, cache: Cache) -> None:
        self.code = code
        self._notebook, self._cache = notebook, cache
        self._verified: dict[str, str | None] = {}

    def facts(self, facts: Sequence[Fact]) -> list[Judged]:
        states = (tuple(map(self.anchor, self._dated(fact))) for fact in facts)
        return [Judged(fact, worst(each), each) for fact, each in zip(facts, states, strict=True)]

    def anchor(self, anchor: Anchor) -> AnchorState:
        blob = self.code.blob(anchor.path)
        if blob == anchor.blob and all(
            (self.code.blob(each.path) or "").startswith(each.blob)
            for each in prints.callees_of(anchor)
        ):
            return AnchorState(anchor, "fresh", anchor.path, anchor.symbol, anchor.lines)
        key = msgspec.msgpack.encode((anchor, blob))
        known = self._cache.get(key, _Verdict)
        if known and self._holds(known):
            return known.state

        from warehouse.memory.comparing import Comparison  # It needs the parsers.

        comparison = Comparison(self.code, self._notebook.excerpt)
        state = comparison.judge(anchor)
        blobs = {path: self.code.blob(path) for path in comparison.read}
        stamp = self.code.stamp if comparison.searched else None
        lacks_history = state.state != "fresh" and not self._has_history(anchor)
        self._cache.put(key, _Verdict(state, blobs, stamp, lacks_history))
        return state

    def _dated(self, fact: Fact) -> list[Anchor]:
        """What was written by hand has only its note's header to say when it held."""
        return [
            each
            if each.commit or each.prints
            else replace(each, commit=self._last_verified(fact.evidence[0].path))
            for each in fact.evidence
        ]

    def _last_verified(self, path: str) -> str | None:
        if path not in self._verified:
            self._verified[path] = None
            with suppress(InputError):
                if content := self._notebook.folder.read(name := note_name(path)):
                    self._verified[path] = read_note(name, content).header.get("verified")
        return self._verified[path]

    def _has_history(self, anchor: Anchor) -> bool:
        return bool(anchor.commit and self.code.past.at(anchor.commit))

    def _holds(self, verdict: _Verdict) -> bool:
        if verdict.lacks_history and self._has_history(verdict.state.anchor):
            return False
        if any(self.code.blob(path) != blob for path, blob in verdict.blobs.items()):
            return False
        return verdict.stamp is None or verdict.stamp == self.code.stamp
