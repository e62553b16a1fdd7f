"""The number rules of C and C++: what is undefined, promotions, and the types of literals."""

import math
import re
import struct
from fractions import Fraction

from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Undefined
from warehouse.verify.ir.numbers import NumberRules
from warehouse.verify.ir.types import Int
from warehouse.verify.languages.c.types import DOUBLE, FLOAT, INT, NUMBERS, Number

RULES = NumberRules(
    signed_overflow=Undefined("signed overflow"),
    division_by_zero=Undefined("division by zero"),
    least_by_minus_one=Undefined("signed overflow"),
    wide_shift=Undefined("a shift by a negative count, or by the width or more"),
    # gcc defines a signed `<<` as wrapping, as C++20 does. Calling it undefined would leave out
    # every input of a function that holds `1 << 31`, and prove anything of it.
    signed_left_shift_overflow=None,
    float_outside_int=Undefined("a float that does not fit the integer"),
)

_INTEGER = re.compile(r"(0x[0-9a-f]+|0b[01]+|\d+)(u?l{0,2}|l{1,2}u)")
_DECIMAL = re.compile(r"((?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[-+]?\d{1,3})?)(f?)")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]+|[0-7]{1,3}|.)", re.DOTALL)
_ESCAPED = dict(zip("abfnrtv\\'\"?\n", [*"\a\b\f\n\r\t\v\\'\"?", ""], strict=True))


def promoted(kind: Number) -> Number:
    kind = kind.base or kind
    return INT if kind.rank < INT.rank else kind


def common(left: Number, right: Number) -> Number:
    """The usual arithmetic conversions."""
    low, high = sorted((promoted(left), promoted(right)), key=lambda each: each.rank)
    if not isinstance(low.held, Int) or not isinstance(high.held, Int):
        return high
    if high.held.signed and not low.held.signed and low.held.bits == high.held.bits:
        return NUMBERS[f"unsigned {high.name}"]
    return high


def number_literal(written: str) -> tuple[int | float, Number]:
    text = written.lower().replace("'", "")
    if (whole := _INTEGER.fullmatch(text)) and not re.match(r"0\d*[89]", text):
        digits, suffix = whole.groups()
        value = int(digits, 8) if re.fullmatch(r"0\d+", digits) else int(digits, 0)
        signs = ["unsigned "] if "u" in suffix else ["", "unsigned "][: 1 + (digits[0] == "0")]
        for size in ("int", "long", "long long")[suffix.count("l") :]:
            for kind in (NUMBERS[sign + size] for sign in signs):
                if isinstance(kind.held, Int) and value <= kind.held.greatest:
                    return value, kind
    elif decimal := _DECIMAL.fullmatch(text):
        if not decimal[2]:
            return float(decimal[1]), DOUBLE
        if float(decimal[1]) < 3.4028235e38:
            return _nearest_single(Fraction(decimal[1])), FLOAT
    raise UnsupportedError(f"the number `{written}`")


def unescaped(written: str) -> str:
    """The bytes between a literal's quotes, each as a character."""

    def byte(escape: re.Match[str]) -> str:
        code = escape[1]
        if code in _ESCAPED:
            return _ESCAPED[code]
        if code[0] in "x01234567" and code != "x":
            value = int(code[1:], 16) if code[0] == "x" else int(code, 8)
            if value < 256:
                return chr(value)
        raise UnsupportedError(f"the escape `{escape[0]}`")

    if written[0] not in "'\"":
        raise UnsupportedError("a wide or raw literal")
    return _ESCAPE.sub(byte, written[1:-1].encode().decode("latin-1"))


def _nearest_single(exact: Fraction) -> float:
    """Rounding to a double first could land on a tie that the digits are not on."""
    step = Fraction(2) ** max(math.frexp(exact)[1] - 24, -149)
    return float(struct.unpack("f", struct.pack("f", round(exact / step) * step))[0])
