"""Tries inputs on both versions, the same ones each time, until they differ or the budget ends."""

import time
from random import Random

from warehouse.verify.interpreter.running import MOST_STEPS, Machine
from warehouse.verify.ir.code import Program
from warehouse.verify.trials.confirming import Pair, Witness
from warehouse.verify.trials.drawing import Drawer
from warehouse.verify.trials.inputs import Inputs
from warehouse.verify.trials.shrinking import shrunk
from warehouse.verify.trials.wording import worded
from warehouse.verify.verdicts import Difference

_LEAST_TRIALS = 200
_TRIALS_FOR_A_BRANCH = 40  # Each way that a branch is first seen to go earns more.
_MOST_TRIALS = 4000
_STEPS_IN_ALL = 4_000_000
_STEPS_OF_A_TRIAL = 10_000
_STEPS_OF_A_LONG_TRIAL = 300_000
_SECONDS_TO_SHRINK = 0.5


def find_difference(old: Program, new: Program, deadline: float) -> Difference | None:
    pair = Pair(Machine(old), Machine(new))
    return _shown(pair, _search(pair, deadline))


def replay(old: Program, new: Program, inputs: Inputs) -> Difference | None:
    """The difference that this input shows, if it is real, on an input made simpler."""
    pair = Pair(Machine(old), Machine(new))
    return _shown(pair, pair.witness(Inputs(dict(inputs.values), inputs.invent), MOST_STEPS))


def _shown(pair: Pair, witness: Witness | None) -> Difference | None:
    if not witness:
        return None
    witness = shrunk(pair, witness, time.monotonic() + _SECONDS_TO_SHRINK)
    return worded(witness, pair.old.program.entry, pair.new.program.entry)


def _search(pair: Pair, deadline: float) -> Witness | None:
    random = Random(0)
    drawer = Drawer((pair.old.program, pair.new.program), random)
    machines = (pair.old, pair.new)
    covered: tuple[set[int], set[int]] = set(), set()
    parents: list[tuple[Inputs, list[tuple[object, object]]]] = []
    inputs, finished = Inputs(), 0
    for trial in range(_MOST_TRIALS):
        # Most inputs that run long never end, unless no input has ended yet.
        is_long = trial % 100 == 99 or (not finished and trial % 4 == 3)
        steps = _STEPS_OF_A_LONG_TRIAL if is_long else _STEPS_OF_A_TRIAL
        if found := pair.witness(inputs, steps):
            return found
        finished += not pair.ran_out
        if any(not x.branches <= seen for x, seen in zip(machines, covered, strict=True)):
            parents.append((inputs, [each for x in machines for each in x.compared.values()]))
            for machine, seen in zip(machines, covered, strict=True):
                seen.update(machine.branches)
        earned = _LEAST_TRIALS + _TRIALS_FOR_A_BRANCH * max(map(len, covered))
        if trial > earned or pair.steps > _STEPS_IN_ALL or time.monotonic() > deadline:
            break
        if finished and not inputs.types:
            break
        is_bred = parents and trial > 50 and random.random() < 0.6
        inputs = drawer.mutated(*random.choice(parents)) if is_bred else drawer.inputs()
    return None
