import math

import pytest

from tests.support.ir import outside, program
from warehouse.verify.ir import code
from warehouse.verify.ir.code import Const, Var
from warehouse.verify.ir.types import ANY, BOOL, FLOAT64, INT32, INT64, Array, Opaque, Record, Text
from warehouse.verify.trials.inputs import Inputs, Param
from warehouse.verify.trials.searching import find_difference, replay

BOX, THING = Record("Box"), Opaque()


def int_(number):
    return Const(number, INT32)


def real(number):
    return Const(float(number), FLOAT64)


def shown(old, new, **params):
    found = find_difference(program(old, **params), program(new, **params), math.inf)
    return found and (found.input, found.old, found.new)


def giving(number):
    return lambda *_: int_(number)


def where(condition, number=1):
    return lambda b, *xs: b.choose(condition(b, *xs), giving(number), giving(0))


def unmodelled(b, name, *args, to=THING):
    return outside(b, name, *args, to=to, is_unmodelled=True)


def test_a_boundary_is_found_and_the_other_inputs_are_made_simple():
    old, new = (where(lambda b, x, _, op=op: b.let(op, x, int_(4096))) for op in ("lt", "le"))
    assert shown(old, new, x=INT32, y=INT32) == ({"x": "4096", "y": "0"}, "returns 0", "returns 1")


def test_an_input_that_no_constant_names_is_solved_for():
    def is_hit(b, x):
        return b.let("eq", b.let("add", b.let("mul", x, int_(37)), int_(11)), int_(37 * 9001 + 11))

    assert shown(where(is_hit), giving(0), x=INT32)[0] == {"x": "9001"}


def test_a_string_of_the_code_is_tried():
    is_admin = where(lambda b, role: b.let("eq", role, Const("admin", Text(16))))
    assert shown(is_admin, giving(0), role=Text(16))[0] == {"role": '"admin"'}


def test_nan_and_the_sign_of_zero_count():
    assert shown(where(lambda b, x: b.let("eq", x, x)), giving(1), x=FLOAT64)[0] == {"x": "NaN"}
    plus_zero = shown(lambda _, x: x, lambda b, x: b.let("add", x, real(0)), x=FLOAT64)
    assert plus_zero == ({"x": "-0.0"}, "returns -0.0", "returns 0.0")
    assert not shown(lambda _, x: x, lambda b, x: b.let("mul", x, real(1)), x=FLOAT64)


def test_results_that_read_alike_are_told_apart_by_type():
    assert shown(giving(1), lambda _: Const(1, INT64))[1:] == (
        "returns 1 (int32)",
        "returns 1 (int64)",
    )


def setting(*writes):
    def write(b, *boxes):
        for position, number in writes:
            b.emit(code.SetField(boxes[position], "size", int_(number)))

    return write


def test_writes_count_and_inputs_may_be_one_object():
    assert shown(setting((0, 1), (1, 2)), setting((1, 2), (0, 1)), a=BOX, b=BOX) == (
        {"a": "some Box", "b": "the same object as a", "a.size": "0"},
        "leaves a.size = 2, and returns",
        "leaves a.size = 1, and returns",
    )
    assert shown(setting((0, 0)), setting(), a=BOX)[0]["a.size"] == "1"


def test_writing_back_what_was_there_is_no_difference():
    def rewrite(b, box):
        b.emit(code.GetField(size := b.variable(INT32), box, "size"))
        b.emit(code.SetField(box, "size", size))

    assert not shown(rewrite, setting(), a=BOX)


def test_fresh_objects_compare_by_what_they_hold():
    def array(length):
        return lambda b: b.let("new_array", int_(length), int_(7), to=Array(INT32))

    assert not shown(array(2), array(2))
    assert shown(array(2), array(1))[1:] == ("returns [7, 7]", "returns [7]")


def calling(*names):
    def write(b, x):
        for name in names:
            outside(b, name, x)

    return write


def test_the_order_of_outside_calls_counts():
    assert shown(calling("open", "read", "close"), calling("open", "close", "read"), x=INT32)[
        1:
    ] == (
        "calls open(0), then calls read(0), then calls close(0), then returns",
        "calls open(0), then calls close(0), then calls read(0), then returns",
    )


def test_an_outside_call_may_raise_what_is_handled():
    def guarded(number):
        handler = code.Handler(("Timeout",), Var("error", ANY), (code.Return((int_(number),)),))
        return lambda b: b.emit(code.Try((code.Outside((), "fetch", ()),), (handler,)))

    assert shown(guarded(1), guarded(2)) == (
        {"fetch()": "raises Timeout"},
        "returns 1",
        "returns 2",
    )


def stopping(statement):
    def write(b, x):
        b.when(b.let("eq", x, int_(3)), lambda: b.emit(statement))
        return int_(0)

    return write


@pytest.mark.parametrize("stop", [code.Unsupported("goto", 1), code.Loop(())])
def test_a_run_that_is_not_finished_shows_nothing(stop):
    assert not shown(stopping(stop), giving(0), x=INT32)
    assert not shown(giving(0), stopping(stop), x=INT32)


def test_undefined_behaviour_counts_only_against_the_new_version():
    undefined = stopping(code.Undefined("signed overflow"))
    assert not shown(undefined, giving(0), x=INT32)
    assert shown(giving(0), undefined, x=INT32)[2] == "has undefined behaviour: signed overflow"


def test_different_unmodelled_code_is_no_known_difference():
    def is_empty(b, x):
        return b.let("eq", unmodelled(b, "len", x, to=INT32), int_(0))

    def is_false(b, x):
        return b.let("not", unmodelled(b, "truth", x, to=BOOL))

    assert not shown(where(is_empty), where(is_false), x=THING)
    assert not shown(calling("log"), lambda b, x: unmodelled(b, "apply", x, to=None), x=THING)


def test_a_difference_past_unmodelled_code_must_hold_whatever_that_gives():
    def by_sign(negative, other):
        def write(b, x):
            is_negative = b.let("lt", unmodelled(b, "len", x, to=INT32), int_(0))
            return b.choose(is_negative, giving(negative), giving(other))

        return write

    assert not shown(by_sign(1, 0), by_sign(2, 0), x=THING)
    assert not shown(by_sign(0, 1), by_sign(0, 2), x=THING)
    assert "`len`" in shown(by_sign(1, 3), by_sign(2, 4), x=THING)[0].values()


def test_only_the_first_question_about_an_input_may_be_answered_freely():
    def asking(*questions):
        def holds(b, x):
            answers = [unmodelled(b, each, x, to=BOOL) for each in questions]
            return b.let("and", answers[0], answers[-1])

        return where(holds, 1), where(holds, 2)

    assert shown(*asking("truth"), x=THING)[0]["truth(x)"] == "true"
    assert not shown(*asking("is text", "is number"), x=THING)


def test_unmodelled_code_is_not_taken_to_succeed_on_a_value_that_was_chosen():
    def parsing(number):
        return lambda b, text: unmodelled(b, "int", text) and int_(number)

    assert not shown(parsing(1), parsing(2), text=Text(21))


def test_rounding_in_library_functions_is_no_difference():
    def by_exp(b, x):
        return b.pure("exp", b.pure("log", clamped(b, x)))

    def clamped(b, x):
        return b.choose(b.let("lt", real(1), x), lambda: x, lambda: real(1))

    def floored(write):
        return lambda b, x: b.pure("floor", write(b, x))

    assert not shown(by_exp, clamped, x=FLOAT64)
    assert not shown(floored(by_exp), floored(clamped), x=FLOAT64)
    assert shown(by_exp, lambda b, x: b.let("add", clamped(b, x), real(1e-6)), x=FLOAT64)


def test_a_function_with_no_implementation_shows_nothing():
    assert not shown(lambda b, x: b.pure("mystery", x), giving(0), x=INT32)


def test_a_replay_believes_only_what_it_sees():
    old = program(where(lambda b, x: b.let("lt", int_(1000), x)), x=INT32)
    new = program(giving(0), x=INT32)
    assert not replay(old, new, Inputs({Param(0): 5}))
    assert replay(old, new, Inputs({Param(0): 2_000_000_011})).input == {"x": "1001"}
