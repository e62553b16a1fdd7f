"""Tries inputs on both versions, the same ones each time, until they differ or the budget ends."""

import time
from collections.abc import Iterator
from contextlib import suppress
from random import Random

from warehouse.verify.interpreter.running import MOST_STEPS, Machine
from warehouse.verify.ir.code import Program
from warehouse.verify.trials.aiming import Compared, Targets
from warehouse.verify.trials.confirming import Pair, Witness
from warehouse.verify.trials.drawing import Drawer
from warehouse.verify.trials.inputs import Inputs
from warehouse.verify.trials.shrinking import shrunk
from warehouse.verify.trials.wording import worded
from warehouse.verify.verdicts import Difference

_BLIND_TRIALS = 40
_TRIALS_FOR_A_PLAINER_ONE = 100
_LEAST_TRIALS = 200
_TRIALS_FOR_A_BRANCH = 40  # Each way that a branch is first seen to go earns more.
_MOST_TRIALS = 4000
_STEPS_IN_ALL = 4_000_000
_STEPS_OF_A_TRIAL = 10_000
_STEPS_OF_A_LONG_TRIAL = 300_000
_SECONDS_TO_SHRINK = 0.5


def find_difference(old: Program, new: Program, deadline: float) -> Difference | None:
    pair = Pair(Machine(old), Machine(new))
    return _shown(pair, _Search(pair).run(deadline))


def replay(old: Program, new: Program, inputs: Inputs) -> Difference | None:
    """The difference that this input shows, if it is real, on an input made simpler."""
    pair = Pair(Machine(old), Machine(new))
    return _shown(pair, pair.witness(Inputs(dict(inputs.values), inputs.invent), MOST_STEPS))


def _shown(pair: Pair, witness: Witness | None) -> Difference | None:
    if not witness:
        return None
    witness = shrunk(pair, witness, time.monotonic() + _SECONDS_TO_SHRINK)
    return worded(witness, pair.old.program.entry, pair.new.program.entry)


class _Search:
    def __init__(self, pair: Pair) -> None:
        self._pair, self._random = pair, Random(0)
        self._drawer = Drawer((pair.old.program, pair.new.program), self._random)
        self._targets = Targets(self._random)
        self._covered: tuple[set[int], set[int]] = set(), set()
        self._parents: list[tuple[Inputs, list[tuple[object, object]]]] = []
        self._compared: Compared = {}  # By the last trial.

    def run(self, deadline: float) -> Witness | None:
        pair, faint, last, finished = self._pair, None, _MOST_TRIALS, 0
        for trial, inputs in enumerate(self._candidates()):
            # Most inputs that run long never end, unless no input has ended yet.
            is_long = trial % 100 == 99 or (not finished and trial % 4 == 3)
            found = pair.witness(inputs, _STEPS_OF_A_LONG_TRIAL if is_long else _STEPS_OF_A_TRIAL)
            if found and found.is_plain:
                return found
            if found and not faint:
                faint, last = found, trial + _TRIALS_FOR_A_PLAINER_ONE
            finished += not pair.ran_out
            self._learn(inputs)
            earned = _LEAST_TRIALS + _TRIALS_FOR_A_BRANCH * max(map(len, self._covered))
            is_spent = trial >= min(earned, last) or pair.steps > _STEPS_IN_ALL
            if is_spent or (finished and not inputs.types) or time.monotonic() > deadline:
                break
        return faint

    def _learn(self, inputs: Inputs) -> None:
        machines = (self._pair.old, self._pair.new)
        self._compared = {
            (side, site): operands
            for side, machine in enumerate(machines)
            for site, operands in machine.compared.items()
        }
        is_new = self._targets.learn(inputs, self._compared)
        for machine, covered in zip(machines, self._covered, strict=True):
            is_new |= not machine.branches <= covered
            covered.update(machine.branches)
        if is_new:
            self._parents.append((inputs, list(self._compared.values())))

    def _candidates(self) -> Iterator[Inputs]:
        random, drawer = self._random, self._drawer
        yield Inputs()
        for _ in range(_BLIND_TRIALS):
            yield drawer.inputs()
        while True:
            way = random.random()
            if way < 0.15 and (target := self._targets.pick()):
                values, aim = target.nearest.values, self._targets.aim(target)
                with suppress(StopIteration):
                    place, number = next(aim)
                    while True:
                        yield drawer.inputs(values | {place: number})
                        place, number = aim.send(self._compared)
            elif way < 0.6 and self._parents:
                yield drawer.mutated(*random.choice(self._parents))
            else:
                yield drawer.inputs()
