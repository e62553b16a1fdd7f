import math

import pytest

from tests.support.ir import outside, program
from warehouse.verify.interpreter.outcomes import Scalar
from warehouse.verify.interpreter.running import Machine
from warehouse.verify.ir import code
from warehouse.verify.ir.code import Const, Var
from warehouse.verify.ir.types import (
    ANY,
    FLOAT32,
    FLOAT64,
    INT8,
    INT32,
    INT64,
    INTEGER,
    UINT8,
    Array,
    Record,
    Text,
)
from warehouse.verify.trials.inputs import Field, Inputs, Length, Param, Ref

ZERO, ONE = Const(0, INT32), Const(1, INT32)


def run(program, inputs, **limits):
    return Machine(program).run(inputs, **limits)


def computed(op, kind, *values, to=None):
    return run(program(lambda b: b.let(op, *(Const(x, kind) for x in values), to=to)), Inputs())


@pytest.mark.parametrize(
    ("op", "kind", "values", "to", "expected"),
    [
        ("add", INT8, (127, 1), None, -128),
        ("not", UINT8, (1,), None, 254),
        ("mul_overflows", INT8, (-128, -1), None, True),
        ("quot", INT8, (-128, -1), None, -128),
        ("quot", INTEGER, (-7, 2), None, -3),
        ("rem", INTEGER, (-7, 2), None, -1),
        ("floor_div", INTEGER, (-7, 2), None, -4),
        ("mod", INTEGER, (7, -2), None, -1),
        ("shr", INTEGER, (-5, 10**30), None, -1),
        ("div", FLOAT64, (1.0, -0.0), None, -math.inf),
        ("div", FLOAT64, (0.0, 0.0), None, math.nan),
        ("add", FLOAT32, (2.0**24, 1.0), None, 2.0**24),
        ("mul", FLOAT32, (2.0**127, -2.0), None, -math.inf),
        # By way of a double, this would be a tie, and go down.
        ("convert", INT64, (2**60 + 2**36 + 1,), FLOAT32, 2.0**60 + 2.0**37),
        ("convert", INTEGER, (-(10**400),), FLOAT64, -math.inf),
        ("convert", FLOAT64, (-0.9,), UINT8, 0),
    ],
)
def test_numbers_are_exact_at_their_edges(op, kind, values, to, expected):
    assert repr(computed(op, kind, *values, to=to).values[0].value) == repr(expected)


@pytest.mark.parametrize(
    ("op", "kind", "values", "to"),
    [
        ("quot", INT32, (1, 0), None),
        ("shl", INT32, (1, 32), None),
        ("convert", FLOAT64, (300.0,), UINT8),
        ("convert", FLOAT64, (math.nan,), INT32),
        ("shl", INTEGER, (1, 10**12), None),
    ],
)
def test_an_operation_outside_its_domain_has_no_made_up_result(op, kind, values, to):
    assert computed(op, kind, *values, to=to).ending == "gave up"


def growing(op, first):
    def write(b):
        value = b.let("copy", first)
        b.loop(1, None, lambda: b.assign(value, b.let(op, value, value)))

    return program(write)


RECURSIVE = code.Function("g", (), (code.Call((), "g", ()),))


@pytest.mark.parametrize(
    ("endless", "why"),
    [
        (growing("add", ZERO), "steps"),
        (growing("mul", Const(3, INTEGER)), "integer"),
        (growing("concat", Const("a", Text(8))), "string"),
        (
            program(lambda b: b.let("new_array", Const(2**30, INT32), ZERO, to=Array(INT32))),
            "array",
        ),
        (program(lambda b: b.emit(RECURSIVE.body[0]), [RECURSIVE]), "nested"),
        (program(lambda b: b.loop(1, None, lambda: outside(b, "log"))), "outside calls"),
    ],
)
def test_a_run_is_limited_in_time_and_size(endless, why):
    outcome = run(endless, Inputs(), steps=5000)
    assert outcome.ending == "gave up"
    assert why in outcome.detail


def test_cleanup_runs_on_every_way_out_and_may_replace_it():
    raising, returning = (code.Raise(("Inner", "Base")),), (code.Return((ZERO,)),)
    noting = (code.Outside((), "note", ()),)

    def ended(*parts):
        outcome = run(program(lambda b: b.emit(code.Try(*parts))), Inputs())
        return outcome.detail or outcome.values[0].value, len(outcome.events)

    caught = Var("error", ANY)
    assert ended(raising, (), noting) == ("Inner", 1)
    assert ended(returning, (), noting) == (0, 1)
    assert ended(raising, (), (code.Return((ONE,)),)) == (1, 0)
    assert ended(raising, (code.Handler(("Base",), caught, returning),), noting) == (0, 1)
    assert ended(raising, (code.Handler(("Other",), caught, returning),)) == ("Inner", 0)
    assert ended(raising, (code.Handler((), caught, (code.Rethrow(caught),)),)) == ("Inner", 0)


def test_inputs_are_one_object_only_where_the_language_allows_it():
    def write(b, xs, ys):
        b.emit(code.Store(xs, ZERO, ONE))
        return b.let("at", ys, ZERO, to=INT32)

    inputs = Inputs({Param(0): Ref(1), Param(1): Ref(1), Length(Ref(1)): 1})
    arrays = {"xs": Array(INT32), "ys": Array(INT32)}
    assert run(program(write, **arrays), inputs).values == (Scalar(INT32, 1),)
    assert run(program(write, may_alias=False, **arrays), inputs).ending == "gave up"


@pytest.mark.parametrize(
    ("kind", "datum"),
    [(INT8, 128), (INT8, True), (FLOAT32, 0.1), (Text(8), "Ā"), (Record("Box"), None)],
)
def test_an_input_that_its_type_cannot_hold_is_refused(kind, datum):
    assert run(program(lambda _, x: x, x=kind), Inputs({Param(0): datum})).ending == "gave up"


def test_a_field_that_was_null_can_be_set():
    def write(b):
        b.emit(code.GetField(b.variable(Text(8, may_be_null=True)), None, "name"))
        b.emit(code.SetField(None, "name", Const("a", Text(8))))

    [written] = run(program(write), Inputs({Field(None, "name"): None})).writes.values()
    assert (written.before, written.after.value) == (None, "a")
