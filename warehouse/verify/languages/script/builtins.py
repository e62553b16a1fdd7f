"""The standard functions and methods that are modelled. Each gives None for arguments it is not."""

import math
from collections.abc import Callable
from functools import reduce

from warehouse.verify.ir.builder import FALSE, TRUE
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.types import INT64, UINT16
from warehouse.verify.languages.script import kinds, numbers, operators, properties
from warehouse.verify.languages.script.kinds import (
    BOOLEAN,
    NUMBER,
    NUMERIC,
    SIMPLE,
    STRING,
    WHOLE,
    Case,
    Cases,
    Kind,
    one,
)
from warehouse.verify.languages.script.values import Values

CONSTANTS = {
    "Math.PI": math.pi,
    "Math.E": math.e,
    "Math.LN2": 0.6931471805599453,
    "Math.LN10": 2.302585092994046,
    "Math.SQRT2": 1.4142135623730951,
    "Number.EPSILON": 2.0**-52,
    "Number.MAX_SAFE_INTEGER": 2.0**53 - 1,
    "Number.MIN_SAFE_INTEGER": 1 - 2.0**53,
    "Number.MAX_VALUE": 1.7976931348623157e308,
    "Number.MIN_VALUE": 5e-324,
    "Number.POSITIVE_INFINITY": math.inf,
    "Number.NEGATIVE_INFINITY": -math.inf,
    "Number.NaN": math.nan,
}

_ROUNDING = {
    "Math.floor": "floor",
    "Math.ceil": "ceil",
    "Math.trunc": "trunc",
    "Math.round": "script.round",
}
_COMMON = "abs sqrt sin cos tan asin acos atan sinh cosh tanh exp expm1 log log2 log10 log1p cbrt"
_MATH = (
    {f"Math.{name}": name for name in _COMMON.split()} | _ROUNDING | {"Math.sign": "script.sign"}
)
# By name: the kinds of the arguments, those that may be left out, and the kind of the result.
_OF_STRINGS: dict[str, tuple[tuple[Kind, ...], tuple[float, ...], Kind]] = {
    "slice": ((NUMBER, NUMBER), (0.0, math.inf), STRING),
    "substring": ((NUMBER, NUMBER), (0.0, math.inf), STRING),
    "indexOf": ((STRING,), (), WHOLE),
    "lastIndexOf": ((STRING,), (), WHOLE),
    "startsWith": ((STRING,), (), BOOLEAN),
    "endsWith": ((STRING,), (), BOOLEAN),
    **dict.fromkeys(
        ("trim", "trimStart", "trimEnd", "toLowerCase", "toUpperCase"), ((), (), STRING)
    ),
}


def function(v: Values, name: str, args: list[Cases]) -> Cases | None:
    if name in ("Math.min", "Math.max", "Math.pow", "Math.imul") and len(args) >= 2:
        if name in ("Math.pow", "Math.imul") and len(args) > 2:
            return None
        operands = [operators.to_number(v, x) for x in args]
        return reduce(lambda x, y: v.pairs(x, y, lambda i, j: _of_two(v, name, i, j)), operands)
    if len(args) != 1:
        return None
    if name in _MATH:
        return v.each(operators.to_number(v, args[0]), lambda x: _of_one(v, name, x))
    if name == "Boolean":
        return one(BOOLEAN, operators.truth(v, args[0]))
    if name in ("isNaN", "isFinite"):
        return function(v, f"Number.{name}", [operators.to_number(v, args[0])])
    if name in (
        "Number",
        "String",
        "Array.isArray",
        "Number.isNaN",
        "Number.isFinite",
        "Number.isInteger",
    ):
        return v.each(args[0], lambda x: _about(v, name, x))
    return None


def _of_one(v: Values, name: str, case: Case) -> Cases:
    if case.kind == WHOLE and name in _ROUNDING:
        return (case,)
    return one(NUMBER, v.b.pure(_MATH[name], v.double(case)))


def _of_two(v: Values, name: str, left: Case, right: Case) -> Cases:
    if name == "Math.pow":
        return numbers.arithmetic(v, "**", left, right)
    if name == "Math.imul":
        return numbers.from_int32(
            v, v.b.let("mul", *(numbers.to_int32(v, x) for x in (left, right)))
        )
    b, sign = v.b, "<" if name == "Math.min" else ">"

    def tied() -> Cases:
        """They are equal, and perhaps zeros of two signs, or one is NaN."""
        if left.kind == right.kind == WHOLE:
            return (left,)
        x, y = v.double(left), v.double(right)
        is_zero = b.let("eq", x, Const(0.0, x.type))
        zero = b.let("add", x, y)  # It is -0 only if both are.
        if sign == "<":
            zero = b.let("neg", b.let("add", b.let("neg", x), b.let("neg", y)))
        equal = b.choose(is_zero, lambda: zero, lambda: x)
        nan = Const(math.nan, x.type)
        return one(NUMBER, b.choose(b.let("eq", x, y), lambda: equal, lambda: nan))

    return v.choose(
        numbers.compare(v, sign, left, right),
        lambda: (left,),
        lambda: v.choose(numbers.compare(v, sign, right, left), lambda: (right,), tied),
    )


def _about(v: Values, name: str, case: Case) -> Cases:
    b = v.b
    if name in ("Number", "String"):
        if case.kind not in SIMPLE:
            return v.query(name, (case,), to=NUMBER if name == "Number" else STRING)
        return (
            operators.to_number(v, (case,))
            if name == "Number"
            else one(STRING, operators.to_text(v, (case,)))
        )
    if case.kind == kinds.UNKNOWN:
        return v.query(name, (case,), to=BOOLEAN)
    if name == "Array.isArray" or case.kind not in NUMERIC:
        return one(BOOLEAN, TRUE if name == "Array.isArray" and case.kind.element else FALSE)
    x = v.double(case)
    if name == "Number.isNaN":
        return one(BOOLEAN, b.let("not", b.let("eq", x, x)))
    is_finite = b.let("lt", b.pure("abs", x), Const(math.inf, x.type))
    is_whole = b.let("eq", b.pure("trunc", x), x) if name == "Number.isInteger" else TRUE
    return one(BOOLEAN, b.let("and", is_finite, is_whole))


def method(v: Values, owner: Case, name: str, args: list[Cases]) -> Cases | None:
    if owner.kind.element:
        return _of_array(v, owner, name, args)
    if owner.kind == STRING and all(len(x) == 1 for x in args):
        return _of_string(v, owner, name, [x[0] for x in args])
    if owner.kind in kinds.PRIMITIVE and name == "toString" and not args:
        return one(STRING, operators.to_text(v, (owner,)))
    return None


def _of_string(v: Values, text: Case, name: str, args: list[Case]) -> Cases | None:
    given = tuple(NUMBER if x.kind == WHOLE else x.kind for x in args)
    if name == "includes" and (found := _of_string(v, text, "indexOf", args)):
        return one(BOOLEAN, v.b.let("le", Const(0, INT64), found[0].value))
    if name in ("charAt", "charCodeAt") and given == (NUMBER,):
        return _unit(v, text, args[0], is_code=name == "charCodeAt")
    if name not in _OF_STRINGS:
        return None
    wanted, defaults, result = _OF_STRINGS[name]
    if given != wanted[: len(given)] or len(given) < len(wanted) - len(defaults):
        return None
    rest = [Const(x, NUMBER.type) for x in defaults[len(given) :]]
    value = v.b.pure(f"script.{name}", text.value, *map(v.double, args), *rest, to=result.type)
    if result != WHOLE:
        return one(result, value)
    # Saying that it is never below -1 makes `!== -1` and `>= 0` one test.
    is_found = v.b.let("le", Const(0, INT64), value)
    return kinds.whole(v.b.choose(is_found, lambda: value, lambda: Const(-1, INT64)), -1, 2**32)


def _unit(v: Values, text: Case, at: Case, *, is_code: bool) -> Cases:
    if at.kind == NUMBER:
        at = Case(NUMBER, v.b.pure("script.to_integer", at.value))
    is_within, index = numbers.index_within(v, at, properties.length(v, text.value)[0].value)
    if not is_code:
        return v.choose(
            is_within, lambda: properties.element(v, text, index()), lambda: kinds.string("")
        )

    def unit() -> Cases:
        found = v.b.let("at", text.value, index(), to=UINT16)
        return kinds.whole(v.b.let("convert", found, to=INT64), 0, UINT16.greatest)

    return v.choose(is_within, unit, lambda: kinds.number(math.nan))


def _of_array(v: Values, array: Case, name: str, args: list[Cases]) -> Cases | None:
    if name == "push":
        for each in args:
            properties.push(v, array, each)
        return properties.length(v, array.value)
    if name == "pop":
        size = properties.length(v, array.value)[0].value

        def last() -> Cases:
            found = properties.element(v, array, at := v.b.let("sub", size, Const(1, INT64)))
            v.resize(array.value, at)
            return found

        return v.choose(v.b.let("lt", Const(0, INT64), size), last, lambda: kinds.NOTHING)
    # Only where no hole can be, since `indexOf` passes over those.
    if name in ("indexOf", "includes") and len(args) == 1 and array.kind.element in SIMPLE:
        return _searched(v, array, args[0], is_index=name == "indexOf")
    return None


def _searched(v: Values, array: Case, wanted: Cases, *, is_index: bool) -> Cases:
    b = v.b
    found = b.let("copy", Const(-1, INT64) if is_index else FALSE)

    def look(item: Cases, index: Cases) -> None:
        is_same = operators.truth(v, operators.binary(v, "===", item, wanted))
        if not is_index:
            are_nan = [operators.truth(v, operators.binary(v, "!==", x, x)) for x in (item, wanted)]
            is_same = b.let("or", is_same, b.let("and", *are_nan))
        b.when(is_same, lambda: stop(index[0].value if is_index else TRUE))

    def stop(result: Value) -> None:
        b.assign(found, result)
        b.break_()

    each_element(v, array, look)
    return kinds.whole(found, -1, 2**32) if is_index else one(BOOLEAN, found)


def each_element(
    v: Values,
    array: Case,
    visit: Callable[[Cases, Cases], object],
    *,
    name: str | None = None,
    limit: Value | None = None,
) -> None:
    """Gives each element with its index. The length is read anew in every round."""
    b = v.b
    at = b.let("copy", Const(0, INT64))

    def test() -> Value:
        is_within = b.let("lt", at, properties.length(v, array.value)[0].value)
        return b.let("and", is_within, b.let("lt", at, limit)) if limit else is_within

    def body() -> None:
        visit(properties.element(v, array, at), kinds.whole(b.let("copy", at), 0, 2**32))

    b.loop(v.line, test, body, lambda: b.assign(at, b.let("add", at, Const(1, INT64))), name=name)
