"""Operators, with the conversions that they make. On an object, each is outside code."""

import math
from collections.abc import Callable

from warehouse.verify.ir.builder import FALSE, TRUE, UnsupportedError
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.numbers import Numbers
from warehouse.verify.ir.types import BOOL, FLOAT64, INT64
from warehouse.verify.languages.script import kinds, numbers
from warehouse.verify.languages.script.kinds import (
    BIGINT,
    BOOLEAN,
    NULL,
    NULLISH,
    NUMBER,
    NUMERIC,
    PRIMITIVE,
    SIMPLE,
    STRING,
    TEXT,
    UNDEFINED,
    UNKNOWN,
    Case,
    Cases,
    one,
)
from warehouse.verify.languages.script.values import Values

LOGICAL = ("&&", "||", "??")

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ARITHMETIC = ("+", "-", "*", "/", "%", "**", *numbers.BITWISE)


def truth(v: Values, value: Cases) -> Value:
    b = v.b

    def of(case: Case) -> Value:
        if case.kind in (BOOLEAN, *NULLISH):
            return case.value
        if case.kind == UNKNOWN:
            is_present = b.let("not", v.is_kind((case,), *NULLISH))
            return b.both(is_present, lambda: b.pure("script.is_truthy", case.value, to=BOOL))
        if case.kind not in PRIMITIVE:
            return TRUE
        is_full = b.let("not", b.let("eq", case.value, kinds.blank(case.kind)))
        is_number = b.let("eq", case.value, case.value) if case.kind == NUMBER else TRUE
        return b.let("and", is_full, is_number)

    return v.single(value, BOOLEAN, of)


def to_number(v: Values, value: Cases) -> Cases:
    def of(case: Case) -> Cases:
        if case.kind in NUMERIC:
            return (case,)
        if case.kind in NULLISH:
            return kinds.number(0.0 if case.kind == NULL else math.nan)
        if case.kind == BOOLEAN:
            return kinds.whole(v.b.let("convert", case.value, to=INT64), 0, 1)
        if case.kind == STRING:
            return one(NUMBER, v.b.pure("script.to_number", case.value, to=FLOAT64))
        return v.query("unary +", (case,), to=NUMBER)

    return v.each(value, of)


def to_text(v: Values, value: Cases) -> Value:
    def of(case: Case) -> Value:
        if case.kind == STRING:
            return case.value
        if case.kind in NULLISH:
            return Const(case.kind.name, TEXT)
        if case.kind == BOOLEAN:
            return v.b.choose(case.value, lambda: Const("true", TEXT), lambda: Const("false", TEXT))
        if case.kind in PRIMITIVE:
            name = "script.digits" if case.kind == BIGINT else "script.to_text"
            return v.b.pure(name, v.double(case), to=TEXT)
        return v.query("${}", (case,), to=STRING)[0].value

    return v.single(value, STRING, of)


def type_of(v: Values, value: Cases) -> Cases:
    def of(case: Case) -> Cases:
        if case.kind != UNKNOWN:
            return kinds.string(case.kind.typeof)
        return v.choose(
            v.is_kind((case,), *NULLISH),
            lambda: v.choose(
                v.is_kind((case,), NULL),
                lambda: kinds.string("object"),
                lambda: kinds.string("undefined"),
            ),
            lambda: one(STRING, v.b.pure("script.type_of", case.value, to=TEXT)),
        )

    return v.each(value, of)


def unary(v: Values, sign: str, value: Cases) -> Cases:
    def of(case: Case) -> Cases:
        if case.kind == BIGINT:
            return one(BIGINT, v.b.let("neg" if sign == "-" else "not", case.value))
        if case.kind not in SIMPLE:
            return v.query(f"unary {sign}", (case,))
        (number,) = to_number(v, (case,))
        if sign == "-":
            return numbers.negated(v, number)
        return numbers.from_int32(v, v.b.let("not", numbers.to_int32(v, number)))

    if sign == "!":
        return one(BOOLEAN, v.b.let("not", truth(v, value)))
    if sign in ("+", "typeof"):
        return to_number(v, value) if sign == "+" else type_of(v, value)
    return kinds.NOTHING if sign == "void" else v.each(value, of)


def binary(v: Values, sign: str, left: Cases, right: Cases) -> Cases:
    if sign in ("!==", "!="):
        return unary(v, "!", binary(v, "=" + sign[1:], left, right))
    if sign in ("===", "=="):
        equal = _strictly_equal if sign == "===" else _loosely_equal
        return v.pairs(left, right, lambda x, y: one(BOOLEAN, equal(v, x, y)))
    if sign in _MIRRORED:
        return v.pairs(left, right, lambda x, y: _ordered(v, sign, x, y))
    if sign in _ARITHMETIC:
        return v.pairs(left, right, lambda x, y: _computed(v, sign, x, y))
    if sign in ("in", "instanceof"):
        return v.query(sign, left, right, to=BOOLEAN)
    raise UnsupportedError(f"`{sign}`")


def stepped(v: Values, case: Case, step: int) -> tuple[Cases, Cases]:
    """The number that `++` or `--` starts from, and the one that it stores."""
    if case.kind in SIMPLE:
        before = to_number(v, (case,))
        return before, numbers.arithmetic(v, "+" if step > 0 else "-", before[0], _ONE)
    if case.kind == BIGINT:
        return (case,), one(BIGINT, v.b.let("add", case.value, Const(step, case.value.type)))
    before = v.query("as a number or bigint", (case,))
    return before, v.query("++" if step > 0 else "--", before)


_ONE = kinds.number(1.0)[0]


def _strictly_equal(v: Values, left: Case, right: Case) -> Value:
    b = v.b
    if right.kind == UNKNOWN != left.kind:
        left, right = right, left
    if right.kind in NULLISH:
        return v.is_kind((left,), right.kind)
    if left.kind == UNKNOWN:
        other = v.box((right,))
        is_plain = right.kind == kinds.WHOLE and not right.span[0] <= 0 <= right.span[1]
        if is_plain or right.kind not in (*NUMERIC, UNKNOWN):
            return b.let("eq", left.value, other)
        # NaN and -0 make it other than identity. Asking both ways round shows that it is symmetric.
        ways = ((left.value, other), (other, left.value))
        return b.let("and", *(b.pure("script.is_same", *way, to=BOOL) for way in ways))
    if left.kind == right.kind or (left.kind in NUMERIC and right.kind in NUMERIC):
        return numbers.compare(v, "==", left, right)
    return FALSE


def _loosely_equal(v: Values, left: Case, right: Case) -> Value:
    if left.kind in NULLISH or right.kind in NULLISH:
        return v.is_kind((right if left.kind in NULLISH else left,), *NULLISH)
    if left.kind == right.kind != UNKNOWN:
        return _strictly_equal(v, left, right)
    if left.kind in SIMPLE and right.kind in SIMPLE:
        return numbers.compare(v, "==", *to_number(v, (left,)), *to_number(v, (right,)))
    if left.kind in PRIMITIVE:
        left, right = right, left
    return v.query("==", (left,), (right,), to=BOOLEAN)[0].value


def _ordered(v: Values, sign: str, left: Case, right: Case) -> Cases:
    if left.kind == right.kind and left.kind in (STRING, BIGINT):
        return one(BOOLEAN, numbers.compare(v, sign, left, right))
    if left.kind in SIMPLE and right.kind in SIMPLE:
        operands = (*to_number(v, (left,)), *to_number(v, (right,)))
        return one(BOOLEAN, numbers.compare(v, sign, *operands))
    # Two objects are converted from left to right, which turning them round would change.
    if ">" in sign and (v.reading.is_quiet or left.kind in PRIMITIVE or right.kind in PRIMITIVE):
        sign, left, right = _MIRRORED[sign], right, left
    return v.query(sign, (left,), (right,), to=BOOLEAN)


def _computed(v: Values, sign: str, left: Case, right: Case) -> Cases:
    both = (left.kind, right.kind)
    if sign == "+" and STRING in both:
        texts = [_added_as_text(v, x) for x in (left, right)]
        return one(STRING, v.b.let("concat", *texts))
    if left.kind in SIMPLE and right.kind in SIMPLE:
        return numbers.arithmetic(v, sign, *to_number(v, (left,)), *to_number(v, (right,)))
    if both == (BIGINT, BIGINT) and sign in ("+", "-", "*", "/", "%"):
        return one(BIGINT, Numbers(v.b, numbers.RULES).binary(sign, left.value, right.value))
    is_number = sign != "+" and any(kind in SIMPLE and kind != UNDEFINED for kind in both)
    return v.query(sign, (left,), (right,), to=NUMBER if is_number else UNKNOWN)


def _added_as_text(v: Values, case: Case) -> Value:
    """`+` asks an object for `valueOf` first, where a template asks for `toString`."""
    if case.kind in PRIMITIVE:
        return to_text(v, (case,))
    return v.query('"" +', (case,), to=STRING)[0].value


def logical(v: Values, sign: str, left: Cases, right: Callable[[], Cases]) -> Cases:
    if sign == "&&":
        return v.choose(truth(v, left), right, lambda: left)
    is_kept = truth(v, left) if sign == "||" else v.b.let("not", v.is_kind(left, *NULLISH))
    return v.choose(is_kept, lambda: kinds.without(left, *NULLISH), right)
