"""Seeded programs with loops, a heap, calls and handlers, each against one changed choice."""

import os
import time
from collections import Counter
from random import Random

from tests.support.ir_programs import program, typed
from tests.support.samples import SEED
from warehouse.verify.ir import code
from warehouse.verify.ir.types import INT32, Array, Record
from warehouse.verify.solver.proving import prove
from warehouse.verify.trials.searching import find_difference

PROGRAMS = int(os.environ.get("LOREHOUSE_TEST_FUNCTIONS", "15"))
FIRST_SEED = int(SEED) * PROGRAMS
INTS, POINT = Array(INT32), Record("Point")
PARAMS = [INT32, INT32, INTS, POINT, POINT]


class Writer:
    """The choice numbered `changed` goes another way. No choice alters the program's shape."""

    def __init__(self, seed, changed=None):
        self.random, self.changed, self.choices = Random(seed), changed, 0

    def pick(self, options):
        self.choices += 1
        position = self.random.randrange(len(options)) + (self.choices == self.changed)
        return options[position % len(options)]

    def __call__(self, c, x, y, items, p, q):
        self.c, own = c, c.let("new_record", to=POINT)
        c.set(own, "x", 0)
        self.numbers = [x, y, c.let("copy", 1)]
        self.points = [p, q, own, c.let("copy", p)]
        self.arrays = [items, c.let("new_array", 3, 0, to=INTS)]
        self.block(2, is_in_loop=False)
        return self.number()

    def number(self):
        return self.pick([*self.numbers, typed(0), typed(2)])

    def test(self):
        return self.c.let(self.pick(["lt", "le", "eq"]), self.number(), self.number())

    def block(self, depth, is_in_loop):
        for _ in range(self.random.randint(1, 3)):
            if depth and self.random.random() < 0.6:
                self.compound(lambda inside=is_in_loop: self.block(depth - 1, inside))
            else:
                self.simple(is_in_loop)

    def compound(self, body):
        c = self.c
        match self.random.randrange(5):
            case 0:
                c.when(self.test(), body, body)
            case 1 | 2:
                c.count(
                    self.pick([0, 1]), self.pick([self.numbers[0], typed(3)]), lambda i: body(True)
                )
            case 3:
                c.catch(body, self.pick([(), ("A",), ("B",)]), body)
            case 4:
                c.emit(code.Try(c.written(body), (), c.written(body)))

    def simple(self, is_in_loop):
        c, target = self.c, self.pick(self.numbers[1:])
        match self.random.randrange(9):
            case 0 | 1:
                c.assign(
                    target, c.let(self.pick(["add", "sub", "xor"]), self.number(), self.number())
                )
            case 2:
                c.assign(target, c.get(self.pick(self.points), "x"))
            case 3:
                c.set(self.pick(self.points), "x", self.number())
            case 4:
                c.assign(self.points[-1], self.pick(self.points))
            case 5:
                c.assign(target, c.call(self.pick(["f", "g"]), self.number()))
            case 6:
                self.swap(target, self.pick(self.arrays), c.let("copy", self.number()))
            case _:
                raising = code.Raise(self.pick([("A",), ("B",)]))
                ways = [lambda: c.emit(raising), lambda: c.give(target)]
                c.when(self.test(), self.pick([*ways, *[c.break_, c.continue_] * is_in_loop]))

    def swap(self, target, array, index):
        c = self.c
        failure = self.pick([code.Raise(("A",)), code.Undefined("out of bounds")])
        c.fail_if(c.let("lt", index, 0), failure)
        c.fail_if(c.let("le", c.let("length", array, to=INT32), index), failure)
        held = c.let("at", array, index, to=INT32)
        c.emit(code.Store(array, index, target))
        c.assign(target, held)


def test_programs_that_the_interpreter_tells_apart_are_never_proved():
    seen = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + PROGRAMS):
        old = program(PARAMS, writer := Writer(seed))
        new = program(PARAMS, Writer(seed, Random(seed).randint(1, writer.choices)))
        difference = find_difference(old, new, time.monotonic() + 0.1)
        verdict = prove(old, new, time.monotonic() + 0.5).verdict
        assert not (difference and verdict == "proved"), (seed, difference)
        seen[verdict, bool(difference)] += 1
    print(seen)
    assert seen["proved", False] and seen["differs", True]
