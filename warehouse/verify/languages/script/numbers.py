"""Arithmetic on doubles, which is done on integers while that is sure to give the same."""

import operator
from collections.abc import Callable

from warehouse.verify.ir.code import Const, Raise, Value
from warehouse.verify.ir.numbers import NumberRules, Numbers
from warehouse.verify.ir.types import FLOAT64, INT32, INT64, UINT32
from warehouse.verify.languages.script import kinds
from warehouse.verify.languages.script.kinds import NUMBER, WHOLE, Case, Cases, Span, one, whole
from warehouse.verify.languages.script.values import Values

# Only a BigInt is ever divided as an integer.
RULES = NumberRules(division_by_zero=Raise(("RangeError",)))
BITWISE = ("&", "|", "^", "<<", ">>", ">>>")
GREATEST_STEP = 1024

_GREATEST_COUNT = 2**50
_EXACT: dict[str, Callable[[int, int], int]]
_EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def arithmetic(v: Values, sign: str, left: Case, right: Case) -> Cases:
    numbers = Numbers(v.b, RULES)
    if sign in BITWISE:
        return _bitwise(v, sign, left, right)
    if left.kind == right.kind == WHOLE and (span := _span_of(sign, left.span, right.span)):
        return whole(numbers.binary(sign, left.value, right.value), *span)
    doubles = v.double(left), v.double(right)
    if sign == "%":
        return one(NUMBER, v.b.pure("fmod", *doubles))
    if sign == "**":
        return one(NUMBER, v.b.pure("script.pow", *doubles))
    return one(NUMBER, numbers.binary(sign, *doubles))


def compare(v: Values, sign: str, left: Case, right: Case) -> Value:
    if left.kind == right.kind:
        return Numbers(v.b, RULES).binary(sign, left.value, right.value)
    return Numbers(v.b, RULES).binary(sign, v.double(left), v.double(right))


def negated(v: Values, case: Case) -> Cases:
    if case.kind == WHOLE and not case.span[0] <= 0 <= case.span[1]:
        return whole(v.b.let("neg", case.value), -case.span[1], -case.span[0])
    value = v.double(case)
    if isinstance(value, Const) and isinstance(value.value, float):
        return kinds.number(-value.value)
    return one(NUMBER, v.b.let("neg", value))


def counted(v: Values, case: Case, step: int) -> Cases:
    """A counter's next value. It would take years of rounds for one to stop being exact."""
    if case.kind != WHOLE or max(map(abs, case.span)) > _GREATEST_COUNT:
        return arithmetic(v, "+" if step > 0 else "-", case, kinds.number(float(abs(step)))[0])
    v.assume("no counter passes 2^50")
    span = (case.span[0], _GREATEST_COUNT) if step > 0 else (-_GREATEST_COUNT, case.span[1])
    moved = v.b.let("add" if step > 0 else "sub", case.value, Const(abs(step), INT64))
    return whole(moved, *span)


def to_int32(v: Values, case: Case) -> Value:
    if case.kind == WHOLE:
        return v.b.let("convert", case.value, to=INT32)
    return v.b.pure("script.to_int32", case.value, to=INT32)


def from_int32(v: Values, value: Value) -> Cases:
    kind = UINT32 if value.type == UINT32 else INT32
    return whole(v.b.let("convert", value, to=INT64), kind.least, kind.greatest)


def index_within(v: Values, index: Case, length: Value) -> tuple[Value, Callable[[], Value]]:
    """Whether a number is an index below `length`, and if so how to make it an integer."""
    b = v.b
    if index.kind == WHOLE:
        is_within = b.let("lt", index.value, length)
        if index.span[0] < 0:
            is_within = b.let("and", is_within, b.let("le", Const(0, INT64), index.value))
        return is_within, lambda: index.value

    def integer() -> Value:
        return b.let("convert", index.value, to=INT64)

    is_small = b.let("lt", index.value, Const(2.0**32, FLOAT64))
    fits = b.let("and", is_small, b.let("le", Const(0.0, FLOAT64), index.value))
    is_index = b.let("and", fits, b.let("eq", b.pure("trunc", index.value), index.value))
    return b.both(is_index, lambda: b.let("lt", integer(), length)), integer


def _span_of(sign: str, left: Span, right: Span) -> Span | None:
    """None where the result could be inexact, or -0."""
    if sign == "%":
        return (0, right[1] - 1) if left[0] >= 0 and right[0] > 0 else None
    is_zero_signed = any(x[0] <= 0 <= x[1] and y[0] < 0 for x, y in ((left, right), (right, left)))
    if sign not in _EXACT or (sign == "*" and is_zero_signed):
        return None
    ends = [_EXACT[sign](x, y) for x in left for y in right]
    return span if kinds.is_exact(span := (min(ends), max(ends))) else None


def _bitwise(v: Values, sign: str, left: Case, right: Case) -> Cases:
    bits = to_int32(v, left)
    if sign == ">>>":
        sign, bits = ">>", v.b.let("convert", bits, to=UINT32)
    return from_int32(v, Numbers(v.b, RULES).binary(sign, bits, to_int32(v, right)))
