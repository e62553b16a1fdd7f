"""JavaScript's conversions, and the functions of its library that only compute."""

import math
import re
from decimal import Decimal

from warehouse.verify.interpreter.outcomes import Scalar
from warehouse.verify.library import common
from warehouse.verify.library.entries import PureFunction

_SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
    "\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
)
_DECIMAL = re.compile(r"[+-]?(Infinity|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)", re.ASCII)
_RADIX = re.compile(r"0(x[0-9a-f]+|o[0-7]+|b[01]+)", re.ASCII | re.IGNORECASE)


def _to_int32(number: float) -> int:
    return (int(number) + 2**31) % 2**32 - 2**31 if math.isfinite(number) else 0


def _to_integer(number: float) -> float:
    if math.isnan(number):
        return 0.0
    return number if math.isinf(number) else float(int(number))


def _to_number(text: str) -> float:
    text = text.strip(_SPACE)
    if _RADIX.fullmatch(text):
        return float(int(text, 0))
    return float(text or 0) if not text or _DECIMAL.fullmatch(text) else math.nan


def _to_text(number: float) -> str:
    if math.isnan(number):
        return "NaN"
    if number < 0:
        return "-" + _to_text(-number)
    if number == 0 or math.isinf(number):
        return "Infinity" if number else "0"
    shortest = Decimal(repr(number)).normalize()
    if 1e-6 <= number < 1e21:
        return f"{shortest:f}"
    return f"{shortest:e}"


def _round(number: float) -> float:
    if not math.isfinite(number) or number.is_integer():
        return number
    low = math.floor(number)
    return math.copysign(low + (number >= low + 0.5), number)


def _sign(number: float) -> float:
    return math.copysign(1.0, number) if number and not math.isnan(number) else number


def _pow(base: float, power: float) -> float:
    if math.isnan(power) or (abs(base) == 1 and math.isinf(power)):
        return math.nan  # Where C gives 1.
    return float(common.FUNCTIONS["pow"].compute(base, power))


def _within(number: float, text: str, least: int) -> int:
    return int(max(least, min(_to_integer(number), len(text))))


def _slice(text: str, start: float, end: float) -> str:
    return text[_within(start, text, -len(text)) : _within(end, text, -len(text))]


def _substring(text: str, start: float, end: float) -> str:
    low, high = sorted(_within(each, text, 0) for each in (start, end))
    return text[low:high]


def _is_truthy(boxed: object) -> bool:
    """Of what is neither null nor undefined. An opaque input is taken to be an object."""
    return not isinstance(boxed, Scalar) or (bool(boxed.value) and boxed.value == boxed.value)


def _is_same(left: object, right: object) -> bool:
    if isinstance(left, Scalar) and isinstance(right, Scalar):
        return left.type == right.type and left.value == right.value
    return left is right


def _ascii(text: str) -> str:
    if not text.isascii():
        raise ValueError("case depends on the version of Unicode")
    return text


FUNCTIONS = {
    "is_truthy": PureFunction(_is_truthy),
    "is_same": PureFunction(_is_same),
    "to_int32": PureFunction(_to_int32),
    "to_integer": PureFunction(_to_integer),
    "to_number": PureFunction(_to_number),
    "to_text": PureFunction(_to_text),
    "digits": PureFunction(str),
    "round": PureFunction(_round),
    "sign": PureFunction(_sign),
    "pow": PureFunction(_pow, is_exact=False),
    "slice": PureFunction(_slice),
    "substring": PureFunction(_substring),
    "indexOf": PureFunction(str.find),
    "lastIndexOf": PureFunction(str.rfind),
    "startsWith": PureFunction(str.startswith),
    "endsWith": PureFunction(str.endswith),
    "trim": PureFunction(lambda text: text.strip(_SPACE)),
    "trimStart": PureFunction(lambda text: text.lstrip(_SPACE)),
    "trimEnd": PureFunction(lambda text: text.rstrip(_SPACE)),
    "toLowerCase": PureFunction(lambda text: _ascii(text).lower()),
    "toUpperCase": PureFunction(lambda text: _ascii(text).upper()),
}
