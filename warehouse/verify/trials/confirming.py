"""Runs both versions on one input, and keeps a difference only if it is real."""

import math
from collections.abc import Hashable
from typing import NamedTuple

from warehouse.verify.interpreter.outcomes import Outcome, Scalar
from warehouse.verify.interpreter.running import Machine
from warehouse.verify.trials.comparing import Gap, gaps, is_identical
from warehouse.verify.trials.inputs import Inputs

_MOST_FORKS = 32
_NUDGES = 32
_MARGIN = 16  # A real gap is this many times wider than what rounding was seen to do.


class Witness(NamedTuple):
    inputs: Inputs
    old: Outcome
    new: Outcome
    gap: Gap

    @property
    def is_plain(self) -> bool:
        """Or else it lies in the last digits of a float, or the sign of a zero."""
        old, new = _plain(self.gap.old), _plain(self.gap.new)
        if isinstance(old, float) and isinstance(new, float):
            return not math.isclose(old, new, rel_tol=1e-5, abs_tol=1e-9)
        return True


class Pair:
    def __init__(self, old: Machine, new: Machine) -> None:
        self.old, self.new = old, new
        self.steps = 0  # Of all runs so far.
        self.ran_out = False  # In the last trial.

    def witness(self, inputs: Inputs, steps: int) -> Witness | None:
        """The difference must be there whichever way each branch on an Unknown goes."""
        forks: list[dict[Hashable, bool]] = [{}]
        first = None
        for _ in range(_MOST_FORKS):
            answers = forks.pop()
            if not (found := self._under(inputs, steps, answers)):
                return None
            first = first or found
            for term, events in (*found.old.guesses.items(), *found.new.guesses.items()):
                if events <= found.gap.events and term not in answers:
                    forks.append(answers | {term: True})
                    answers = answers | {term: False}
            if not forks:
                return first
        return None

    def _under(self, inputs: Inputs, steps: int, answers: dict[Hashable, bool]) -> Witness | None:
        if not (outcomes := self._run(inputs, steps, answers, 0)):
            return None
        found = list(gaps(*outcomes))
        if found and any(each.is_rounded for each in outcomes):
            sightings = {(gap.events, gap.path): [gap] for gap in found}
            for nudge in range(1, _NUDGES + 1):
                nudged = self._run(inputs, steps, answers, nudge)
                again = {(gap.events, gap.path): gap for gap in (gaps(*nudged) if nudged else ())}
                longer = ((key, [*x, again[key]]) for key, x in sightings.items() if key in again)
                if not (sightings := {key: x for key, x in longer if _is_beyond_rounding(x)}):
                    break
            found = [each[0] for each in sightings.values()]
        witnesses = (Witness(inputs, *outcomes, gap) for gap in found)
        return max(witnesses, key=lambda each: each.is_plain, default=None)

    def _run(
        self, inputs: Inputs, steps: int, answers: dict[Hashable, bool], nudge: int
    ) -> tuple[Outcome, Outcome] | None:
        outcomes: list[Outcome] = []
        for machine in (self.old, self.new):
            outcome = machine.run(inputs, steps, answers=answers, nudge=nudge)
            self.steps += outcome.steps
            self.ran_out = outcome.ran_out
            if outcome.ending == "gave up" or (outcome.ending == "undefined" and not outcomes):
                return None
            outcomes.append(outcome)
        return outcomes[0], outcomes[1]


def _is_beyond_rounding(sightings: list[Gap]) -> bool:
    """Each side stays as it was under every nudge, or moves far less than they are apart."""
    sides = [[_plain(gap.old) for gap in sightings], [_plain(gap.new) for gap in sightings]]
    spread = 0.0
    for side in sides:
        if not all(is_identical(side[0], each) for each in side):
            numbers = [each for each in side if isinstance(each, float) and math.isfinite(each)]
            if len(numbers) < len(side):
                return False
            spread += max(numbers) - min(numbers)
    old, new = (side[0] for side in sides)
    if spread and isinstance(old, float) and isinstance(new, float):
        return not abs(old - new) <= _MARGIN * spread
    return True


def _plain(value: object) -> object:
    return value.value if isinstance(value, Scalar) else value
