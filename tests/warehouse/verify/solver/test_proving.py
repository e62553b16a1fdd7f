"""Pairs of programs written in the IR itself, so that no lowering stands in between."""

import math
import time

import pytest

from tests.support.ir_programs import program, typed
from tests.support.verifying import PATIENT_SECONDS
from warehouse.verify.ir import code
from warehouse.verify.ir.builder import TRUE
from warehouse.verify.ir.code import Const
from warehouse.verify.ir.types import (
    BOOL,
    FLOAT64,
    INT32,
    INTEGER,
    Array,
    Record,
    Text,
)
from warehouse.verify.solver.proving import prove

INTS, POINT, TEXT = Array(INT32), Record("Point"), Text(16)


def check(kinds, old, new, **options):
    programs = (program(kinds, each, **options) for each in (old, new))
    return prove(*programs, time.monotonic() + PATIENT_SECONDS)


def kind_of(*args, **options):
    return check(*args, **options).verdict


def test_a_difference_on_one_input_in_billions_is_found_and_replayed():
    found = check(
        [INT32], lambda c, x: c.let("eq", c.let("mul", x, 3), 7), lambda c, x: c.let("lt", x, x)
    )
    assert found.difference.input == {"p0": "-1431655763"}


@pytest.mark.parametrize(("kind", "expected"), [(INT32, "differs"), (INTEGER, "proved")])
def test_only_bounded_integers_wrap(kind, expected):
    grows = lambda c, x: c.let("lt", x, c.let("add", x, 1))  # noqa: E731
    assert kind_of([kind], grows, lambda c, x: TRUE) == expected


FLOAT_PAIRS = {
    "a sum commutes": (
        lambda c, x, y: c.let("add", x, y),
        lambda c, x, y: c.let("add", y, x),
        "proved",
    ),
    "a sign moves through a product": (
        lambda c, x, y: c.let("mul", c.let("neg", x), y),
        lambda c, x, y: c.let("neg", c.let("mul", y, x)),
        "proved",
    ),
    "halving": (
        lambda c, x, y: c.let("div", x, 2.0),
        lambda c, x, y: c.let("mul", x, 0.5),
        "proved",
    ),
    "sums round": (
        lambda c, x, y: c.let("sub", c.let("add", x, 1.0), 1.0),
        lambda c, x, y: x,
        "differs",
    ),
    "adding 0 to -0": (lambda c, x, y: c.let("add", x, 0.0), lambda c, x, y: x, "differs"),
    "NaN is unordered": (
        lambda c, x, y: c.let("lt", x, y),
        lambda c, x, y: c.let("not", c.let("le", y, x)),
        "differs",
    ),
    "a difference of equals is not -0": (
        lambda c, x, y: c.let("sub", x, x),
        lambda c, x, y: c.let("neg", c.let("sub", x, x)),
        "differs",
    ),
    "NaN is one value": (
        lambda c, x, y: c.let("add", x, math.nan),
        lambda c, x, y: Const(math.nan, FLOAT64),
        "proved",
    ),
}


@pytest.mark.parametrize("name", FLOAT_PAIRS)
def test_floats_have_only_the_laws_of_ieee_754(name):
    old, new, expected = FLOAT_PAIRS[name]
    assert kind_of([FLOAT64, FLOAT64], old, new) == expected


def test_texts_are_joined_in_any_grouping_but_in_one_order():
    def joined(c, a, b):
        return c.let("concat", c.let("concat", a, b), "!")

    assert (
        kind_of([TEXT] * 2, joined, lambda c, a, b: c.let("concat", a, c.let("concat", b, "!")))
        == "proved"
    )
    assert kind_of([TEXT] * 2, joined, lambda c, a, b: joined(c, b, a)) == "differs"


@pytest.mark.parametrize(("may_alias", "expected"), [(True, "differs"), (False, "proved")])
def test_two_inputs_may_be_one_object(may_alias, expected):
    def write(c, p, q):
        c.set(p, "x", 1)
        c.set(q, "x", 2)

    reordered = lambda c, p, q: (c.set(q, "x", 2), c.set(p, "x", 1))[0]  # noqa: E731
    assert kind_of([POINT] * 2, write, reordered, inputs_may_alias=may_alias) == expected


def test_an_object_that_never_escapes_makes_no_difference():
    def through_a_point(c, x):
        point = c.let("new_record", to=POINT)
        c.set(point, "x", x)
        c.call("log", 1)
        return c.get(point, "x")

    assert kind_of([INT32], through_a_point, lambda c, x: (c.call("log", 1), x)[1]) == "proved"


def test_what_a_new_array_holds_is_compared():
    def filled(value):
        return lambda c: c.let("new_array", 2, value, to=INTS)

    assert kind_of([], filled(1), filled(1)) == "proved"
    assert kind_of([], filled(1), filled(2)) == "differs"


def test_a_new_object_is_not_one_that_was_given():
    def is_given(c, p):
        return c.let("eq", c.let("new_record", to=POINT), c.get(p, "next", POINT))

    assert kind_of([POINT], is_given, lambda c, p: c.let("not", TRUE)) == "proved"


def calls(*names):
    def write(c):
        for name in names:
            c.call(name)

    return write


def test_outside_calls_keep_their_order():
    assert kind_of([], calls("a", "b"), calls("a", "b")) == "proved"
    assert kind_of([], calls("a", "b"), calls("b", "a")) == "differs"
    assert kind_of([], calls("a", "a"), calls("a")) == "differs"


def test_an_outside_call_may_read_and_write_fields():
    def read_first(c, p):
        x = c.get(p, "x")
        c.call("touch", p)
        return x

    def write_first(c, p):
        c.set(p, "x", 1)
        c.call("touch", p)
        c.set(p, "x", 2)

    assert (
        kind_of([POINT], read_first, lambda c, p: (c.call("touch", p), c.get(p, "x"))[1])
        != "proved"
    )
    assert (
        kind_of([POINT], write_first, lambda c, p: (c.call("touch", p), c.set(p, "x", 2))[1])
        != "proved"
    )


def test_a_handler_takes_its_own_kinds_and_perhaps_what_outside_code_raises():
    def handled(kinds, body):
        return lambda c: c.catch(lambda: body(c), kinds, lambda: c.give(1))

    def fail(c):
        c.emit(code.Raise(("KeyError", "LookupError")))

    assert kind_of([], handled(("LookupError",), fail), lambda c: 1) == "proved"
    assert kind_of([], handled(("OSError",), fail), fail) == "proved"
    assert kind_of([], handled(("OSError",), fail), lambda c: 1) == "differs"
    run = lambda c: c.call("run")  # noqa: E731
    assert kind_of([], handled(("OSError",), run), handled(("KeyError",), run)) != "proved"


def test_cleanup_runs_when_a_call_raises():
    def cleaned(c):
        c.emit(code.Try(c.written(lambda: c.call("run")), (), c.written(lambda: c.call("close"))))

    assert kind_of([], cleaned, cleaned) == "proved"
    assert kind_of([], cleaned, calls("run", "close")) == "differs"


def stopping(failure, test="eq"):
    return lambda c, x: (c.fail_if(c.let(test, x, x if test != "eq" else 5), failure), x)[1]


def test_inputs_that_were_undefined_are_left_out_and_said_to_be():
    undefined, plain = code.Undefined("five"), lambda c, x: x
    left_out = check([INT32], stopping(undefined), plain)
    assert left_out.verdict == "proved"
    assert "five" in left_out.assumptions[0]
    assert check([INT32], stopping(undefined, "lt"), plain).assumptions == ()
    assert kind_of([INT32], plain, stopping(undefined)) == "differs"
    assert kind_of([INT32], stopping(undefined, "le"), plain) == "unknown"


def test_what_is_not_modelled_must_be_out_of_reach():
    gap = code.Unsupported("a lambda", 7)
    assert check([INT32], stopping(gap), stopping(gap)).reason == "not modelled: a lambda on line 7"
    assert kind_of([INT32], stopping(gap, "lt"), lambda c, x: x) == "proved"


def test_an_unguarded_operation_is_no_proof():
    divide = lambda c, x: c.let("quot", x, x)  # noqa: E731
    assert kind_of([INT32], divide, divide) == "unknown"


def test_other_parameters_or_a_field_of_two_types_are_no_proof():
    one, other = (program([kind], lambda c, x: 1) for kind in (INT32, INTEGER))
    assert prove(one, other, time.monotonic() + PATIENT_SECONDS).reason == "the parameters differ"
    confused = lambda c, p: (c.set(p, "x", 1), c.get(p, "x", BOOL))[1]  # noqa: E731
    assert "two types" in check([POINT], confused, confused).reason


def summing(term, start=0, test="lt"):
    def write(c, n):
        total = c.let("copy", 0)
        c.count(start, n, lambda i: c.add_to(total, term(c, i)), test)
        return total

    return write


def test_loops_are_proved_for_any_number_of_rounds():
    found = check(
        [INT32], summing(lambda c, i: c.let("mul", i, 2)), summing(lambda c, i: c.let("add", i, i))
    )
    assert (found.verdict, found.bound) == ("proved", None)


def test_counters_may_be_a_constant_apart():
    def shifted(c, n):
        total, i = c.let("copy", 0), c.let("copy", 10)
        test = lambda: c.let("lt", c.let("sub", i, 10), n)  # noqa: E731
        c.loop(1, test, lambda: c.add_to(total, c.let("sub", i, 10)), lambda: c.add_to(i, 1))
        return total

    assert kind_of([INT32], summing(lambda c, i: i), shifted) == "proved"


def test_one_loop_may_start_a_round_later():
    assert kind_of([INT32], summing(lambda c, i: i), summing(lambda c, i: i, start=1)) == "proved"
    assert kind_of([INT32], summing(lambda c, i: 1), summing(lambda c, i: 1, start=1)) == "differs"


def test_loops_in_two_branches_may_change_places_or_become_one():
    def logging(c, n, name):
        return lambda: c.count(0, n, lambda i: c.call(name, i))

    def branched(c, n, flag):
        c.when(flag, logging(c, n, "a"), logging(c, n, "b"))

    def inverted(c, n, flag):
        c.when(c.let("not", flag), logging(c, n, "b"), logging(c, n, "a"))

    def joined(c, n, flag):
        c.count(0, n, lambda i: c.when(flag, lambda: c.call("a", i), lambda: c.call("b", i)))

    assert kind_of([INT32, BOOL], branched, inverted) == "proved"
    assert kind_of([INT32, BOOL], branched, joined) == "proved"
    assert (
        kind_of([INT32, BOOL], branched, lambda c, n, x: joined(c, n, c.let("not", x))) == "differs"
    )


def test_nested_loops_over_an_array_keep_in_step_through_calls_and_early_exits():
    def scan(is_swapped):
        def write(c, items):
            def visit(i, j):
                pair = [c.let("at", items, each, to=INT32) for each in (i, j)]
                total = c.let("add", *(reversed(pair) if is_swapped else pair))
                c.when(c.let("eq", c.call("weigh", i), total), lambda: c.give(j))

            def row(i):
                c.count(0, i, lambda j: c.when(c.let("lt", i, size()), lambda: visit(i, j)))

            def size():
                return c.let("length", items, to=INT32)

            c.count(0, size(), row)
            return -1

        return write

    assert kind_of([INTS], scan(False), scan(True)) == "proved"


def test_a_difference_in_a_late_round_is_bounded_and_never_proved():
    def odd_one(c, i):
        return c.choose(c.let("eq", i, 1000), lambda: typed(0), lambda: typed(1))

    found = check([INT32], summing(lambda c, i: 1), summing(odd_one))
    assert found.verdict == "bounded"
    assert 2 <= found.bound < 1000


def test_a_loop_that_may_never_end_is_not_the_same_as_none():
    def spin(c, x):
        c.loop(1, lambda: c.let("eq", x, 5), lambda: None)

    assert kind_of([INT32], spin, lambda c, x: None) != "proved"


def test_calls_before_an_endless_loop_count():
    def hang_after(name):
        def write(c):
            c.catch(lambda: c.call(name), (), None)
            c.loop(1, None, lambda: None)

        return write

    assert kind_of([], hang_after("a"), hang_after("b")) not in ("proved", "bounded")


def test_a_loop_with_few_rounds_is_unrolled_in_full():
    def tenfold(c, x):
        total = c.let("copy", 0)
        c.count(0, 10, lambda i: c.add_to(total, x))
        return total

    assert kind_of([INT32], tenfold, lambda c, x: c.let("mul", x, 10)) == "proved"


def test_recursion_is_proved_by_induction():
    def descent(combine):
        def write(c, n):
            c.when(c.let("le", n, 0), lambda: c.give(0))
            return combine(c, n, c.recurse(c.let("sub", n, 1)))

        return write

    plain = descent(lambda c, n, rest: c.let("add", n, rest))
    assert kind_of([INT32], plain, descent(lambda c, n, rest: c.let("add", rest, n))) == "proved"
    assert kind_of([INT32], plain, descent(lambda c, n, rest: c.let("or", rest, n))) == "differs"


def test_a_deadline_that_has_passed_is_named():
    old, new = (program([INT32], summing(lambda c, i: i)) for _ in range(2))
    assert prove(old, new, time.monotonic() - 1).reason == "the solver ran out of time"
