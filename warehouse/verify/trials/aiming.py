"""Steers inputs towards comparisons that have not yet come out every way."""

import math
from collections.abc import Generator, Hashable
from dataclasses import dataclass, field
from random import Random

from warehouse.verify.ir.types import Float, Int
from warehouse.verify.trials.drawing import MOST_LENGTH, fitted
from warehouse.verify.trials.inputs import Inputs, Length, Place

Compared = dict[Hashable, tuple[object, object]]  # By site.
# Yields a number for a place, and is sent what the run on it compared.
Aim = Generator[tuple[Place, int | float], Compared, None]

_MOST_AIMS = 10  # At one comparison.
_SECANT_STEPS = 4


@dataclass(slots=True)
class Target:
    site: Hashable
    nearest: Inputs
    distance: float  # Its left operand less its right, on that input.
    signs: set[int] = field(default_factory=set)
    aims: int = 0


class Targets:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._targets: dict[Hashable, Target] = {}

    def learn(self, inputs: Inputs, compared: Compared) -> bool:
        """Whether some comparison came out in a new way."""
        is_new = False
        for site, operands in compared.items():
            if (distance := _distance(operands)) is None:
                continue
            target = self._targets.get(site)
            if not target:
                target = self._targets[site] = Target(site, inputs, distance)
            elif abs(distance) <= abs(target.distance):
                target.nearest, target.distance = inputs, distance
            if (sign := (distance > 0) - (distance < 0)) not in target.signs:
                target.signs.add(sign)
                is_new = True
        return is_new

    def pick(self) -> Target | None:
        open_ = [x for x in self._targets.values() if len(x.signs) < 3 and x.aims < _MOST_AIMS]
        target = min(open_, key=lambda each: each.aims + self._random.random(), default=None)
        if target:
            target.aims += 1
        return target

    def aim(self, target: Target) -> Aim:
        """The secant method on one input, and then both neighbours of where it arrives."""
        inputs, distance = target.nearest, target.distance
        kinds = {x: kind for x, kind in inputs.types.items() if isinstance(kind, Int | Float)}
        if not kinds:
            return
        place = self._random.choice(list(kinds))
        kind, last = kinds[place], inputs.values[place]
        assert isinstance(last, int | float)
        guess = last + self._random.choice((1, -1))
        for _ in range(_SECANT_STEPS):
            number = fitted(guess, kind)
            if isinstance(place, Length) and not 0 <= number <= MOST_LENGTH:
                return
            now = _distance((yield place, number).get(target.site))
            if now is None or now == distance:
                return
            if now == 0:
                for step in (1, -1) if not isinstance(place, Length) else (1,):
                    yield place, fitted(number + step, kind)
                return
            try:
                shift, slope = now * (number - last), now - distance
                guess = number - (shift // slope if isinstance(kind, Int) else shift / slope)
            except OverflowError:
                return
            last, distance = number, now


def _distance(operands: tuple[object, object] | None) -> float | None:
    match operands:
        case (int() as left, int() as right) if abs(left - right).bit_length() < 500:
            return left - right
        case (float() as left, float() as right) if math.isfinite(left - right):
            return left - right
    return None
