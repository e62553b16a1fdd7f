"""Python's own functions on numbers and strings."""

import math
import operator
from collections.abc import Callable
from typing import Any

from warehouse.verify.library.entries import PureFunction

# `failure.NAME` gives the position here of what NAME raises.
FAILURES = (None, ZeroDivisionError, OverflowError, ValueError)
# Methods of str that cannot fail, with the numbers of strings that each may be given.
STR_METHODS: dict[str, tuple[type, tuple[int, ...]]] = {
    **dict.fromkeys(("lower", "upper", "casefold", "title", "capitalize"), (str, (0,))),
    **dict.fromkeys(("strip", "lstrip", "rstrip"), (str, (0, 1))),
    **dict.fromkeys(("isdigit", "isalpha", "isalnum", "isspace"), (bool, (0,))),
    **dict.fromkeys(("islower", "isupper", "isidentifier", "isdecimal"), (bool, (0,))),
    **dict.fromkeys(("find", "rfind", "count"), (int, (1,))),
    **dict.fromkeys(("removeprefix", "removesuffix"), (str, (1,))),
    "replace": (str, (2,)),
}
MATH = (
    *("sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh"),
)
_LARGEST_RESULT = 100_000  # In bits or characters.


def _int_power(base: int, exponent: int) -> int:
    if abs(base) > 1 and base.bit_length() * exponent > _LARGEST_RESULT:
        raise OverflowError
    return int(base**exponent)


def _repeat(content: str, times: int) -> str:
    if len(content) * times > _LARGEST_RESULT:
        raise OverflowError
    return content * times


def _order(whole: int, real: float) -> float:
    return real if math.isnan(real) else float((whole > real) - (whole < real))


def _is_complex_power(base: float, exponent: float) -> bool:
    return -math.inf < base < 0 and math.isfinite(exponent) and not exponent.is_integer()


def _failure_of(function: Callable[..., Any]) -> Callable[..., int]:
    def failure(*args: object) -> int:
        try:
            function(*args)
        except (ZeroDivisionError, OverflowError, ValueError) as error:
            return FAILURES.index(type(error))
        return 0

    return failure


_FALLIBLE: dict[str, Callable[..., Any]] = {
    "power": operator.pow,
    "parse_int": int,
    "parse_float": float,
    **{name: getattr(math, name) for name in MATH},
}
_EXACT: dict[str, Callable[..., Any]] = {
    "floor_div": operator.floordiv,
    "mod": operator.mod,
    "ratio": operator.truediv,
    "int_power": _int_power,
    "is_complex_power": _is_complex_power,
    "order": _order,
    "trunc": math.trunc,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": round,
    "contains": operator.contains,
    "repeat": _repeat,
    **{
        f"{name}.{kind}": show
        for name, show in (("str", str), ("repr", repr))
        for kind in ("int", "float", "str")
    },
    **{
        f"str.{name}{count}": getattr(str, name)
        for name, (_, counts) in STR_METHODS.items()
        for count in counts
    },
    **{f"failure.{name}": _failure_of(function) for name, function in _FALLIBLE.items()},
}
FUNCTIONS = {
    **{name: PureFunction(function, is_exact=True) for name, function in _EXACT.items()},
    **{
        name: PureFunction(function, is_exact=name in ("sqrt", "parse_int", "parse_float"))
        for name, function in _FALLIBLE.items()
    },
}
