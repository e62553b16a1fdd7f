"""Go's own pure functions. A string holds one character for each byte."""

import math

from warehouse.verify.library.entries import PureFunction


def _decoded(text: str, index: int) -> tuple[int, int]:
    for width in range(1, 5):
        try:
            return ord(text[index : index + width].encode("latin-1").decode()), width
        except UnicodeDecodeError:
            continue
    return 0xFFFD, 1


def _least(a: float, b: float) -> float:
    if math.isnan(a) or math.isnan(b):
        return math.nan
    return min(a, b, key=lambda x: (x, math.copysign(1, x)))


def _math_min(a: float, b: float) -> float:
    return -math.inf if -math.inf in (a, b) else _least(a, b)


FUNCTIONS = {
    "rune_at": PureFunction(lambda text, index: _decoded(text, index)[0], is_exact=True),
    "width_at": PureFunction(lambda text, index: _decoded(text, index)[1], is_exact=True),
    "contains": PureFunction(lambda text, part: part in text, is_exact=True),
    "min": PureFunction(_least, is_exact=True),
    "max": PureFunction(lambda a, b: -_least(-a, -b), is_exact=True),
    "math_min": PureFunction(_math_min, is_exact=True),
    "math_max": PureFunction(lambda a, b: -_math_min(-a, -b), is_exact=True),
}
