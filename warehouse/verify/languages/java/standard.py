"""The parts of java.lang that are modelled. Each function gives None for what it does not know."""

import math
import sys

from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import FALSE
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.java.literals import constant
from warehouse.verify.languages.java.numbers import ARITHMETIC, OUTSIDE_STRING
from warehouse.verify.languages.java.operators import Operators
from warehouse.verify.languages.java.types import (
    BOOLEAN,
    BOXES,
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    STRING,
    JavaType,
    Operand,
    promoted,
    widens,
)

CONSTANTS = {
    "Math.PI": constant(math.pi, DOUBLE),
    "Math.E": constant(math.e, DOUBLE),
    "Integer.MAX_VALUE": constant(ir.INT32.greatest, INT),
    "Integer.MIN_VALUE": constant(ir.INT32.least, INT),
    "Long.MAX_VALUE": constant(ir.INT64.greatest, LONG),
    "Long.MIN_VALUE": constant(ir.INT64.least, LONG),
    "Double.MAX_VALUE": constant(sys.float_info.max, DOUBLE),
    "Double.MIN_NORMAL": constant(sys.float_info.min, DOUBLE),
    "Double.MIN_VALUE": constant(math.ulp(0), DOUBLE),
    **{
        f"{box}.{name}": constant(value, kind)
        for box, kind in (("Double", DOUBLE), ("Float", FLOAT))
        for name, value in (
            *(("NaN", math.nan), ("POSITIVE_INFINITY", math.inf)),
            ("NEGATIVE_INFINITY", -math.inf),
        )
    },
}
# These do nothing that code could not spell out, so to call one or not is no difference in itself.
HELPERS = {*BOXES, "Math", "StrictMath", "String", "Objects", "Arrays"}
STATIC_IN_STRING = {"valueOf", "copyValueOf", "format", "join"}

_OF_A_DOUBLE = (
    *("sqrt", "floor", "ceil", "rint", "sin", "cos", "tan", "asin", "acos", "atan", "sinh"),
    *("cosh", "tanh", "exp", "expm1", "log", "log10", "log1p", "cbrt"),
)
# The library's function, its parameters and its result. The first overload that fits is taken.
_PURE: dict[str, list[tuple[str, tuple[JavaType, ...], JavaType]]] = {
    **{f"Math.{name}": [(name, (DOUBLE,), DOUBLE)] for name in _OF_A_DOUBLE},
    **{f"Math.{name}": [(name, (DOUBLE, DOUBLE), DOUBLE)] for name in ("atan2", "hypot")},
    "Math.abs": [("abs", (each,), each) for each in (INT, LONG, FLOAT, DOUBLE)],
    "Math.pow": [("java.pow", (DOUBLE, DOUBLE), DOUBLE)],
    "Math.round": [("java.round_float", (FLOAT,), INT), ("java.round", (DOUBLE,), LONG)],
    "Math.signum": [("java.signum", (each,), each) for each in (FLOAT, DOUBLE)],
    "Math.getExponent": [
        ("java.float_exponent", (FLOAT,), INT),
        ("java.exponent", (DOUBLE,), INT),
    ],
    "Double.doubleToLongBits": [("java.bits", (DOUBLE,), LONG)],
    "Double.doubleToRawLongBits": [("java.raw_bits", (DOUBLE,), LONG)],
    "Double.longBitsToDouble": [("java.from_bits", (LONG,), DOUBLE)],
    "Integer.bitCount": [("java.count_bits", (INT,), INT)],
}


def is_helper(owner: str, name: str) -> bool:
    return owner in HELPERS or (owner, name) == ("System", "arraycopy")


def static_call(at: Operators, name: str, args: list[Operand]) -> Operand | None:
    if not all(each.type.is_number for each in args):
        return None
    for function, params, result in _PURE.get(name, ()):
        if len(args) == len(params) and all(map(widens, (x.type for x in args), params)):
            if function == "java.raw_bits":
                at.assume("all NaNs have the same bits")
            values = (at.converted(*pair).value for pair in zip(args, params, strict=True))
            return Operand(result, at.b.pure(function, *values, to=result.form))
    kind = promoted(*(each.type for each in args))
    if name == "Double.isNaN" and len(args) == 1:
        return at.binary("!=", args[0], args[0])
    if name in ("Math.max", "Math.min") and len(args) == 2:
        left, right = (at.converted(each, kind).value for each in args)
        return Operand(kind, _extreme(at, left, right, is_greatest=name == "Math.max"))
    if name in ("Math.floorDiv", "Math.floorMod") and [x.type for x in args] == [kind, kind]:
        left, right = (each.value for each in args)
        at.b.fail_if(at.b.let("eq", right, Const(0, kind.form)), ARITHMETIC)
        return Operand(kind, at.b.let("mod" if "Mod" in name else "floor_div", left, right))
    return None


def _extreme(at: Operators, left: Value, right: Value, *, is_greatest: bool) -> Value:
    b = at.b
    is_left = b.let("le", *((right, left) if is_greatest else (left, right)))
    if isinstance(left.type, ir.Int):
        return b.choose(is_left, lambda: left, lambda: right)

    def is_right_a_better_zero() -> Value:
        one = Const(1.0, left.type)
        is_negative = b.let("lt", b.let("div", one, left), Const(0.0, left.type))
        return is_negative if is_greatest else b.let("not", is_negative)

    zero = Const(0.0, left.type)
    are_zeros = b.let("and", b.let("eq", left, zero), b.let("eq", right, zero))
    is_left = b.let("and", is_left, b.let("not", b.both(are_zeros, is_right_a_better_zero)))
    is_nan = b.let("not", b.let("eq", left, left))
    return b.choose(b.let("or", is_left, is_nan), lambda: left, lambda: right)


def string_call(at: Operators, text: Value, name: str, args: list[Operand]) -> Operand | None:
    """`text` is not null."""
    b, length = at.b, at.b.let("length", text, to=INT.form)
    indexes = [at.converted(x, INT).value for x in args if widens(x.type, INT)]
    match name, [INT if widens(each.type, INT) else each.type for each in args]:
        case "length", []:
            return Operand(INT, length)
        case "isEmpty", []:
            return Operand(BOOLEAN, b.let("eq", length, Const(0, INT.form)))
        case "hashCode", []:
            return Operand(INT, b.pure("java.hash", text, to=INT.form))
        case "equals", [kind] if kind == STRING:
            other = args[0].value
            equal = b.choose(
                b.let("is_null", other), lambda: FALSE, lambda: b.let("eq", text, other)
            )
            return Operand(BOOLEAN, equal)
        case "charAt", [_] if indexes:
            at.check_index(indexes[0], text, OUTSIDE_STRING)
            return Operand(CHAR, b.let("at", text, indexes[0], to=CHAR.form))
        case "substring", [_] | [_, _] if len(indexes) == len(args):
            start, end = (*indexes, length)[:2]
            for low, high in ((Const(0, INT.form), start), (start, end), (end, length)):
                b.fail_if(b.let("lt", high, low), OUTSIDE_STRING)
            return Operand(STRING, b.let("slice", text, start, end))
    return None
