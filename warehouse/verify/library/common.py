"""Functions of floats that every language has, with the special values of C's <math.h>."""

import math
from collections.abc import Callable

from warehouse.verify.library.entries import PureFunction

Unary = Callable[[float], float]


def _whole(round_: Callable[[float], int]) -> Unary:
    return lambda x: math.copysign(round_(x), x) if math.isfinite(x) else x


def _half_away_from_zero(x: float) -> int:
    return math.trunc(x) + (abs(math.fmod(x, 1)) >= 0.5) * (1 if x > 0 else -1)


def _total(function: Unary, poles: dict[float, float] | None = None, *, odd: bool = False) -> Unary:
    """Python raises where IEEE 754 gives a NaN or an infinity."""

    def compute(x: float) -> float:
        try:
            return function(x)
        except ValueError:
            return (poles or {}).get(x, math.nan)
        except OverflowError:
            return math.copysign(math.inf, x) if odd else math.inf

    return compute


def _fmod(x: float, y: float) -> float:
    return math.nan if math.isinf(x) or y == 0 else math.fmod(x, y)


def _pow(x: float, y: float) -> float:
    try:
        return math.pow(x, y)
    except (ValueError, OverflowError) as error:
        if isinstance(error, ValueError) and x != 0:
            return math.nan
        return math.copysign(math.inf, x) if y % 2 == 1 else math.inf


_EXACT: dict[str, Callable[..., float]] = {
    "abs": abs,  # Of an Int too, which wraps.
    "sqrt": _total(math.sqrt),
    "trunc": _whole(math.trunc),
    "floor": _whole(math.floor),
    "ceil": _whole(math.ceil),
    "rint": _whole(round),  # Halves go to the even neighbour.
    "round": _whole(_half_away_from_zero),
    "fmod": _fmod,
    "copysign": math.copysign,  # The sign of a NaN is not modelled, so guard against one.
}
_ROUNDED: dict[str, Callable[..., float]] = {
    **{
        name: _total(getattr(math, name))
        for name in (
            *("sin", "cos", "tan", "asin", "acos", "atan", "cosh", "tanh", "asinh", "acosh"),
            *("exp", "exp2", "expm1", "cbrt", "erf", "erfc"),
        )
    },
    **{name: _total(getattr(math, name), {0: -math.inf}) for name in ("log", "log2", "log10")},
    "log1p": _total(math.log1p, {-1: -math.inf}),
    "sinh": _total(math.sinh, odd=True),
    "atanh": _total(math.atanh, {1: math.inf, -1: -math.inf}),
    "atan2": math.atan2,
    "hypot": math.hypot,
    "pow": _pow,
}

FUNCTIONS = {
    **{name: PureFunction(compute) for name, compute in _EXACT.items()},
    **{name: PureFunction(compute, is_exact=False) for name, compute in _ROUNDED.items()},
}
