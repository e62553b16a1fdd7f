"""Every operation's encoding against the interpreter's, on seeded and boundary operands."""

import math
import os
from random import Random

import pytest
import z3

from warehouse.verify.interpreter.operations import fitting, operation
from warehouse.verify.ir import types
from warehouse.verify.ir.types import BOOL, FLOAT32, FLOAT64, INT32, INTEGER, Float, Int, Text
from warehouse.verify.library import lookup
from warehouse.verify.solver.terms import Precision, Theory
from warehouse.verify.solver.values import Typed, Values

SAMPLES = int(os.environ.get("LOREHOUSE_TEST_SAMPLES", "6"))
TEXT = Text(16)
INTS = [types.INT8, types.UINT8, INT32, types.UINT64, INTEGER]
NUMBERS = [*INTS, FLOAT32, FLOAT64]
FLOATS = [0.0, -0.0, 1.0, -1.0, 2.0, -0.5, 0.1, 2.5, 5e-324, 1e-45, 3e38, 1.7e308, 2.0**31]
FLOATS += [-128.5, 255.5, math.inf, -math.inf, math.nan]
TESTS = ["eq", "lt", "le"]
ARITHMETIC = ["add", "sub", "mul"]
OF_INTS = [*ARITHMETIC, "quot", "rem", "floor_div", "mod", "and", "or", "xor", "shl", "shr"]
EXACT_FUNCTIONS = ["abs", "sqrt", "trunc", "floor", "ceil", "rint", "round"]


def signatures(kind):
    if kind == BOOL:
        yield from ((op, [BOOL] * 2, BOOL) for op in ("and", "or", "xor", "eq"))
        yield from [("not", [BOOL], BOOL), ("convert", [BOOL], INT32)]
        return
    yield from ((op, [kind] * 2, BOOL) for op in TESTS)
    if kind == TEXT:
        yield from [("concat", [TEXT] * 2, TEXT), ("length", [TEXT], INT32)]
        yield from [("at", [TEXT, INT32], INT32), ("slice", [TEXT, INT32, INT32], TEXT)]
        return
    yield from (("convert", [kind], to) for to in NUMBERS)
    is_float = isinstance(kind, Float)
    yield from (
        (op, [kind], kind) for op in ["neg", *(EXACT_FUNCTIONS if is_float else ["not", "abs"])]
    )
    yield from ((op, [kind] * 2, kind) for op in ([*ARITHMETIC, "div"] if is_float else OF_INTS))
    if isinstance(kind, Int) and kind.bits:
        yield from ((f"{op}_overflows", [kind] * 2, BOOL) for op in ARITHMETIC)


def drawn(random, kind):
    if isinstance(kind, Int):
        top = 1 << (kind.bits or 7) - 1
        return kind.wrap(
            random.choice([0, 1, 1, 2, 3, -1, -7, top, top - 1, random.randrange(top)])
        )
    if isinstance(kind, Float):
        return fitting(kind)(random.choice(FLOATS))
    return random.choice([True, False] if kind == BOOL else ["", "a", "b", "ab", "abc", "\uffff"])


def expected(op, kinds, to, operands):
    compute = lookup(op).compute if op in EXACT_FUNCTIONS else operation(op, kinds[0], to)
    try:
        return fitting(to)(compute(*operands))
    except (ArithmeticError, ValueError, IndexError):
        return None


@pytest.mark.parametrize("precision", Precision, ids=lambda x: x.name)
@pytest.mark.parametrize("kind", [BOOL, *NUMBERS, TEXT], ids=str)
def test_no_encoding_or_law_contradicts_the_interpreter(kind, precision):
    """One model must give every result at once, whether operands are constants or symbols."""
    random, values = Random(0), Values(Theory(precision), INT32)
    claims, bindings = [], []
    for op, kinds, to in signatures(kind):
        for _ in range(SAMPLES):
            operands = [drawn(random, each) for each in kinds]
            args = []
            for operand, its in zip(operands, kinds, strict=True):
                term = values.constant(operand, its)
                if random.random() < 0.6:
                    bindings.append((values.theory.fresh(term.sort()), term))
                    term = bindings[-1][0]
                args.append(Typed(term, its))
            if op in EXACT_FUNCTIONS:
                term, domain = values.pure(op, args, to), z3.BoolVal(True)
            else:
                term, domain = values.operate(op, args, to)
            result = expected(op, kinds, to, operands)
            claim = z3.Not(domain) if result is None else term == values.constant(result, to)
            claims.append((claim if result is None else z3.And(domain, claim), (op, operands, to)))
    solver = z3.Solver()
    solver.add(z3.substitute(z3.And(values.theory.facts), *bindings))
    bound = z3.substitute(z3.And([claim for claim, _ in claims]), *bindings).children()
    for number, claim in enumerate(bound):
        solver.assert_and_track(claim, f"{number} {claims[number][1]!a}")
    assert solver.check() == z3.sat, solver.unsat_core()
