"""Arithmetic on bools, unbounded ints and floats."""

from warehouse.verify.ir.builder import TRUE
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.numbers import NumberRules, Numbers
from warehouse.verify.ir.types import BOOL, FLOAT64, INTEGER
from warehouse.verify.languages.python.items import Item, error, integer, zero
from warehouse.verify.languages.python.values import Values
from warehouse.verify.library.python import FAILURES

RULES = NumberRules(
    division="floor",
    division_by_zero=error(ZeroDivisionError),
    float_division_by_zero=error(ZeroDivisionError),
    negative_shift=error(ValueError),
)
_TOO_LARGE = 2**1024 - 2**970  # The least int that rounds to infinity.
_LARGEST_EXACT = 2**53
_HIGHEST_UNROLLED_POWER = 8
_BITWISE = ("&", "|", "^", "<<", ">>")


def arithmetic(v: Values, operator: str, left: Value, right: Value) -> Item | None:
    numbers, are_whole = Numbers(v.b, RULES), FLOAT64 not in (left.type, right.type)
    if operator == "@" or (operator in _BITWISE and not are_whole):
        return None
    if left.type == right.type == BOOL and operator in ("&", "|", "^"):
        return v.b.let(
            "and" if operator == "&" else "or" if operator == "|" else "xor", left, right
        )
    if are_whole:
        left, right = as_int(v, left), as_int(v, right)
        if operator == "**":
            return _power_of_ints(v, left, right)
        if operator == "/":
            return _ratio(v, left, right)
        return numbers.binary("/" if operator == "//" else operator, left, right)
    left, right = as_float(v, left), as_float(v, right)
    if operator == "**":
        return _power_of_floats(v, left, right)
    if operator in ("//", "%"):
        v.fail_if(v.b.let("eq", right, zero(FLOAT64)), ZeroDivisionError)
        return v.b.pure("python.floor_div" if operator == "//" else "python.mod", left, right)
    return numbers.binary(operator, left, right)


def compared(v: Values, operator: str, left: Value, right: Value) -> Value:
    """An int and a float compare exactly, with neither rounded."""
    numbers = Numbers(v.b, RULES)
    left, right = (x if x.type == FLOAT64 else as_int(v, x) for x in (left, right))
    if left.type == right.type:
        return numbers.binary(operator, left, right)
    whole, real = (left, right) if left.type == INTEGER else (right, left)
    if _is_small(whole):
        return numbers.binary(operator, as_float(v, left), as_float(v, right))
    sides = [v.b.pure("python.order", whole, real, to=FLOAT64), zero(FLOAT64)]
    return numbers.binary(operator, *(sides if whole is left else reversed(sides)))


def signed(v: Values, operator: str, value: Value) -> Item | None:
    if value.type == FLOAT64:
        return None if operator == "~" else v.b.let("neg", value) if operator == "-" else value
    value = as_int(v, value)
    if operator == "+":
        return value
    return v.b.let("sub", integer(0 if operator == "-" else -1), value)


def magnitude(v: Values, value: Value) -> Value:
    if value.type == FLOAT64:
        return v.b.pure("abs", value)
    whole = as_int(v, value)
    is_negative = v.b.let("lt", whole, integer(0))
    return v.b.choose(is_negative, lambda: v.b.let("neg", whole), lambda: whole)


def as_int(v: Values, value: Value, rounding: str = "trunc") -> Value:
    if value.type == FLOAT64:
        v.fail_if(is_nan(v, value), ValueError)
        v.fail_if(is_infinite(v, value), OverflowError)
        return v.b.pure(f"python.{rounding}", value, to=INTEGER)
    return value if value.type == INTEGER else v.b.let("convert", value, to=INTEGER)


def as_float(v: Values, value: Value) -> Value:
    if value.type == FLOAT64:
        return value
    if isinstance(value, Const) and _is_small(value):
        return Const(float(value.value or 0), FLOAT64)
    whole = as_int(v, value)
    v.fail_if(v.b.let("le", integer(_TOO_LARGE), magnitude(v, whole)), OverflowError)
    return v.b.let("convert", whole, to=FLOAT64)


def is_nan(v: Values, value: Value) -> Value:
    return v.negated(v.b.let("eq", value, value))


def is_infinite(v: Values, value: Value) -> Value:
    return v.b.let("eq", v.b.pure("abs", value), Const(float("inf"), FLOAT64))


def checked(v: Values, name: str, *args: Value, failures: tuple[type[Exception], ...]) -> None:
    """Raises what the library's function of this name would."""
    failure = v.b.pure(f"python.failure.{name}", *args, to=INTEGER)
    for each in failures:
        v.fail_if(v.b.let("eq", failure, integer(FAILURES.index(each))), each)


def _is_small(value: Value) -> bool:
    number = value.value if isinstance(value, Const) else None
    return isinstance(number, int) and abs(number) <= _LARGEST_EXACT


def _ratio(v: Values, left: Value, right: Value) -> Value:
    v.fail_if(v.b.let("eq", right, integer(0)), ZeroDivisionError)
    limit = v.b.let("mul", magnitude(v, right), integer(_TOO_LARGE))
    v.fail_if(v.b.let("le", limit, magnitude(v, left)), OverflowError)
    return v.b.pure("python.ratio", left, right, to=FLOAT64)


def _power_of_ints(v: Values, base: Value, exponent: Value) -> Item:
    times = exponent.value if isinstance(exponent, Const) else None
    if isinstance(times, int) and 0 <= times <= _HIGHEST_UNROLLED_POWER:
        result: Value = integer(1)
        for _ in range(times):
            result = v.b.let("mul", result, base)
        return result
    return v.choose(
        TRUE if isinstance(times, int) and times > 0 else v.b.let("le", integer(0), exponent),
        lambda: v.b.pure("python.int_power", base, exponent),
        lambda: _real_power(v, as_float(v, base), as_float(v, exponent)),
    )


def _power_of_floats(v: Values, base: Value, exponent: Value) -> Item:
    if isinstance(exponent, Const) and float(exponent.value or 0).is_integer():
        return _real_power(v, base, exponent)
    return v.choose(
        v.b.pure("python.is_complex_power", base, exponent, to=BOOL),
        lambda: v.outside("**", base, exponent),
        lambda: _real_power(v, base, exponent),
    )


def _real_power(v: Values, base: Value, exponent: Value) -> Value:
    checked(v, "power", base, exponent, failures=(ZeroDivisionError, OverflowError))
    return v.b.pure("python.power", base, exponent)
