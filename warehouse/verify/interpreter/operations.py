"""The operations on numbers, booleans and texts, as Python functions for given types."""

import math
import operator
import struct
from collections.abc import Callable
from typing import Any

from warehouse.verify.interpreter.outcomes import GiveUpError
from warehouse.verify.ir.code import Op
from warehouse.verify.ir.types import Bool, Float, Int, Text, Type

Operation = Callable[..., Any]

MOST_BITS = 4096
MOST_UNITS = 1 << 16  # Of a text or an array.

_SINGLE = struct.Struct("f")
_TESTS: dict[str, Operation] = {"eq": operator.eq, "lt": operator.lt, "le": operator.le}
_BITWISE: dict[str, Operation] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_ARITHMETIC: dict[str, Operation] = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_OF_BOOLS: dict[str, Operation] = {**_BITWISE, "not": operator.not_, "eq": operator.eq}


def operation(op: Op, kind: Type, target: Type) -> Operation | None:
    """`kind` is the first operand's. Outside its domain, the result raises an ArithmeticError."""
    if op == "convert":
        return _conversion(kind, target)
    match kind:
        case Bool():
            return _OF_BOOLS.get(op)
        case Int():
            return _TESTS.get(op) or _BITWISE.get(op) or _of_ints(op, kind)
        case Float():
            return _TESTS.get(op) or _of_floats(op, kind)
        case Text():
            return _TESTS.get(op) or _OF_TEXTS.get(op)
        case _:
            return None


def fitting(kind: Type) -> Operation:
    """Wraps or rounds an exact result to a type."""
    match kind:
        case Bool():
            return bool
        case Int(bits=None):
            return _capped
        case Int():
            least, mask = kind.least, kind.greatest - kind.least
            return lambda number: (number - least & mask) + least
        case Float():
            return single if kind.bits == 32 else float
        case _:
            return _short


def single(number: float) -> float:
    try:
        return _SINGLE.unpack(_SINGLE.pack(number))[0]  # type: ignore[no-any-return]
    except OverflowError:
        return math.copysign(math.inf, number)


def _capped(number: int) -> int:
    if number.bit_length() > MOST_BITS:
        raise GiveUpError("an integer grew too large")
    return number


def _short(text: str) -> str:
    if len(text) > MOST_UNITS:
        raise GiveUpError("a string grew too long")
    return text


def _of_ints(op: str, kind: Int) -> Operation | None:
    fit, width = fitting(kind), kind.bits or MOST_BITS

    def count(by: int) -> int:
        if by < 0 or (kind.bits and by >= width):
            raise ArithmeticError
        return min(by, width + 1)

    if kind.bits:
        least, greatest, mask = kind.least, kind.greatest, kind.greatest - kind.least
        if exact := _ARITHMETIC.get(op):
            return lambda a, b: (exact(a, b) - least & mask) + least
        if tested := _ARITHMETIC.get(op.removesuffix("_overflows")):
            return lambda a, b: not least <= tested(a, b) <= greatest
    operations: dict[str, Operation] = {
        "add": lambda a, b: fit(a + b),
        "sub": lambda a, b: fit(a - b),
        "mul": lambda a, b: fit(a * b),
        "not": lambda a: fit(~a),
        "neg": lambda a: fit(-a),
        "quot": lambda a, b: fit(a // b if (a < 0) == (b < 0) else -(-a // b)),
        "rem": lambda a, b: a % abs(b) if a >= 0 else -(-a % abs(b)),
        "floor_div": lambda a, b: fit(a // b),
        "mod": operator.mod,
        "shl": lambda a, by: fit(a << count(by)),
        "shr": lambda a, by: a >> count(by),
    }
    return operations.get(op)


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _of_floats(op: str, kind: Float) -> Operation | None:
    operations: dict[str, Operation] = {**_ARITHMETIC, "neg": operator.neg, "div": _divide}
    exact = operations.get(op)
    if exact and kind.bits == 32:  # A double has digits enough for rounding twice to be harmless.
        return lambda *operands: single(exact(*operands))
    return exact


def _unit(text: str, index: int) -> int:
    if not 0 <= index < len(text):
        raise ArithmeticError
    return ord(text[index])


def _slice(text: str, start: int, end: int) -> str:
    if not 0 <= start <= end <= len(text):
        raise ArithmeticError
    return text[start:end]


_OF_TEXTS: dict[str, Operation] = {
    "length": len,
    "at": _unit,
    "slice": _slice,
    "concat": lambda a, b: _short(a + b),
}


def _conversion(kind: Type, target: Type) -> Operation | None:
    match kind, target:
        case (Bool() | Int(), Int()):
            fit = fitting(target)
            return lambda number: fit(int(number))
        case (Float(), Float()):
            return fitting(target)
        case (Int(), Float(bits)):
            return lambda number: _rounded(number, bits)
        case (Float(), Int() as whole):
            return lambda number: _truncated(number, whole)
        case _:
            return None


def _rounded(number: int, bits: int) -> float:
    size, spare = abs(number), number.bit_length() - 53
    if bits == 32 and spare > 0:  # Rounding first to an odd number keeps a near tie from a tie.
        size = (size >> spare | (size & (1 << spare) - 1 != 0)) << spare
    try:
        rounded = single(float(size)) if bits == 32 else float(size)
    except OverflowError:
        rounded = math.inf
    return -rounded if number < 0 else rounded


def _truncated(number: float, kind: Int) -> int:
    whole = math.trunc(number)
    if kind.wrap(whole) != whole:
        raise ArithmeticError
    return whole
