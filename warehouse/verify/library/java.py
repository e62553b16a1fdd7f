"""Functions of java.lang whose results are Java's own."""

import math
import struct
from fractions import Fraction
from functools import partial, reduce

from warehouse.verify.library.common import FUNCTIONS as COMMON
from warehouse.verify.library.entries import PureFunction


def _pow(x: float, y: float) -> float:
    is_nan = math.isnan(y) or (abs(x) == 1 and math.isinf(y))
    return math.nan if is_nan else float(COMMON["pow"].compute(x, y))


def _round(bits: int, x: float) -> int:
    limit = 1 << bits - 1
    if not math.isfinite(x):
        return 0 if math.isnan(x) else limit - 1 if x > 0 else -limit
    return max(-limit, min(limit - 1, math.floor(Fraction(x) + Fraction(1, 2))))


def _exponent(greatest: int, x: float) -> int:
    if not math.isfinite(x):
        return greatest + 1
    return max(math.frexp(x)[1] - 1, -greatest) if x else -greatest


def _raw_bits(x: float) -> int:
    if math.isnan(x):
        raise ValueError("the bits of a NaN are not modelled")
    return int(struct.unpack("<q", struct.pack("<d", x))[0])


FUNCTIONS = {
    "pow": PureFunction(_pow, is_exact=False),
    "round": PureFunction(partial(_round, 64)),
    "round_float": PureFunction(partial(_round, 32)),
    "signum": PureFunction(lambda x: math.copysign(1, x) if x and x == x else x),
    "exponent": PureFunction(partial(_exponent, 1023)),
    "float_exponent": PureFunction(partial(_exponent, 127)),
    "bits": PureFunction(lambda x: 0x7FF8 << 48 if math.isnan(x) else _raw_bits(x)),
    "raw_bits": PureFunction(_raw_bits),
    "from_bits": PureFunction(lambda n: struct.unpack("<d", struct.pack("<q", n))[0]),
    "count_bits": PureFunction(lambda n: (n & 0xFFFFFFFF).bit_count()),
    "hash": PureFunction(lambda text: reduce(lambda n, x: (n * 31 + ord(x)) % (1 << 32), text, 0)),
    "char": PureFunction(chr),
    "text": PureFunction(lambda value: str(value).lower()),  # Of an integer or a boolean.
}
