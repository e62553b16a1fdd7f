"""One run's budget, and its dealings with code that we do not see."""

import math
import zlib
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from warehouse.verify.interpreter.heap import Heap, Object, RaisedError
from warehouse.verify.interpreter.outcomes import Event, GiveUpError, Unknown
from warehouse.verify.ir.code import UNKNOWN_PARENTS, Outside
from warehouse.verify.ir.types import BOOL, Opaque
from warehouse.verify.trials.inputs import Answer, Raises, Result

_MOST_EVENTS = 500
_MOST_ULPS = 4


@dataclass(slots=True)
class State:
    heap: Heap
    steps_left: int
    answers: Mapping[Hashable, bool]  # For branches on an Unknown. The rest are false.
    nudge: int  # Unless it is 0, it seeds errors in the last digits of inexact functions.
    depth: int = 0
    events: list[Event] = field(default_factory=list)
    guesses: dict[Hashable, int] = field(default_factory=dict)
    is_rounded: bool = False
    _calls: Counter[str] | None = None

    def guess(self, condition: Unknown) -> bool:
        self.guesses.setdefault(condition.term, len(self.events))
        return self.answers.get(condition.term, False)

    def rounded(self, result: float, call: object, bits: int) -> float:
        """What another platform might have given. Equal calls get equal errors."""
        self.is_rounded = True
        if not self.nudge or not result or not math.isfinite(result):
            return result
        ulps = zlib.crc32(repr((self.nudge, call)).encode()) % (2 * _MOST_ULPS + 1) - _MOST_ULPS
        return result + ulps * math.ulp(result) * (2**29 if bits == 32 else 1)

    def call(self, outside: Outside, args: list[Any]) -> list[Any]:
        if outside.if_null and args[0] is None:
            raise RaisedError(outside.if_null, ())
        event = self._record(outside, args)
        self._calls = calls = self._calls or Counter()
        earlier = calls[outside.name]
        calls[outside.name] += 1
        if self.heap.load(Raises(outside.name, earlier), BOOL):
            event.raised = ""
            raise RaisedError((), (), event)
        return [
            self.heap.load(Result(outside.name, earlier, position), target.type)
            for position, target in enumerate(outside.targets)
        ]

    def call_unmodelled(self, outside: Outside, args: list[Any], varying: list[Any]) -> list[Any]:
        """It is taken to succeed, which an input that we chose in full may well not let it do."""
        is_pristine = len(args) == 1 and isinstance(args[0], Object) and not args[0].is_touched
        for each in varying:
            if isinstance(each, Object) and each.ref and isinstance(each.type, Opaque):
                each.is_touched = True
            elif not isinstance(each, Unknown):
                raise GiveUpError(f"`{outside.name}` is not modelled")
        self._record(outside, args)
        if is_pristine and [target.type for target in outside.targets] == [BOOL]:
            # The first question about an input does not invent a result, it chooses the input.
            return [self.heap.load(Answer(args[0].ref, outside.name), BOOL)]
        return [Unknown((len(self.events), n)) for n in range(len(outside.targets))]

    def takes(self, kinds: tuple[str, ...], error: RaisedError) -> bool:
        """An outside call is taken to have raised the first class that a handler asks for."""
        if not kinds or not error.by:
            is_taken = not kinds or any(kind in error.kinds for kind in kinds)
            if not is_taken and UNKNOWN_PARENTS in error.kinds:
                raise GiveUpError(f"what {error.kinds[0]} inherits from is not known")
            return is_taken
        error.by.raised = error.by.raised or kinds[0]
        if error.by.raised not in kinds:
            raise GiveUpError(f"what `{error.by.name}` raises is not known")
        return True

    def _record(self, outside: Outside, args: list[Any]) -> Event:
        if len(self.events) >= _MOST_EVENTS:
            raise GiveUpError("it makes too many outside calls")
        seen = tuple(self.heap.seen(x, arg.type) for x, arg in zip(args, outside.args, strict=True))
        writes = self.heap.writes(args)
        self.events.append(
            Event(
                outside.name,
                seen,
                writes,
                outside.is_unmodelled,
                outside.variant,
                outside.is_replaceable,
            )
        )
        return self.events[-1]
