"""Go's constants, which are exact until they are given a type."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir.code import Const
from warehouse.verify.ir.types import Float, Int
from warehouse.verify.languages.flattened import bytes_constant, nearest_float, refuse
from warehouse.verify.languages.go import types
from warehouse.verify.languages.go.types import UNTYPED, Constant, GoType, Operand

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "&^": lambda a, b: a & ~b,
    "/": lambda a, b: Fraction(a) / b,
    "%": lambda a, b: a - b * int(Fraction(a, b)),
}
LITERALS = {f"{x}_literal" for x in ("int", "float", "rune", "raw_string", "interpreted_string")}
_MOST_BITS = 4000  # Beyond about this, the compiler rounds.
_ESCAPE = re.compile(rb"\\(x..|u....|U........|[0-7]{3}|.)")
_LETTERS = dict(zip(b"abfnrtv\\'\"", b"\a\b\f\n\r\t\v\\'\"", strict=True))


def untyped(value: Constant, default: GoType) -> Operand:
    return Operand(UNTYPED[default], (), value)


def literal(node: Node) -> Operand:
    text = text_of(node)
    if node.type == "raw_string_literal":
        return untyped(text[1:-1].replace("\r", "").encode(), types.STRING)
    if node.type == "interpreted_string_literal":
        return untyped(_unescaped(text), types.STRING)
    if node.type == "rune_literal":
        data = _unescaped(text)
        return untyped(data[0] if len(data) == 1 else ord(data.decode()), types.RUNE)
    text = text.replace("_", "").lower()
    if node.type == "int_literal":
        return untyped(int(text, 8 if text[0] == "0" and text.isdigit() else 0), types.INT)
    if "x" in text or re.search(r"e[-+]?\d{4}", text):
        refuse(f"the number {text}")
    return untyped(Fraction(text), types.FLOAT)


def typed(value: Constant, to: GoType) -> Operand:
    kind = to.scalar
    if isinstance(value, bytes):
        if to.kind == "string":
            return Operand(to, (bytes_constant(value),), value)
    elif isinstance(value, bool):
        if to.kind == "bool":
            return Operand(to, (Const(value, kind),), value)
    elif isinstance(kind, Float):
        rounded = nearest_float(Fraction(value), kind.bits)
        return Operand(to, (Const(rounded, kind),), Fraction(rounded))
    elif isinstance(kind, Int) and value == int(value) and kind.least <= value <= kind.greatest:
        return Operand(to, (Const(int(value), kind),), int(value))
    return refuse(f"a constant that is no {to.name}")


def fold(symbol: str, left: Operand, right: Operand) -> Operand:
    """Both are untyped, or have one type, unless it is a shift."""
    a: Any = left.constant
    b: Any = right.constant
    if symbol in COMPARISONS:
        return untyped(COMPARISONS[symbol](a, b), types.BOOL)
    if symbol in ("<<", ">>"):
        if not 0 <= b <= _MOST_BITS:
            refuse("a constant shifted too far")
        kind = UNTYPED[types.INT] if left.type == UNTYPED[types.FLOAT] else left.type
        return of_type(int(a) << int(b) if symbol == "<<" else int(a) >> int(b), kind)
    if symbol in ("/", "%") and not b:
        refuse("a constant divided by zero")
    kind = left.type
    if kind.kind == "untyped":
        kind = max(kind, right.type, key=list(UNTYPED.values()).index)
    result = _OPERATORS[symbol](a, b)
    if isinstance(result, Fraction) and types.DEFAULTS.get(kind, kind).kind == "int":
        result = int(result)
    if isinstance(result, Fraction) and result.denominator.bit_length() > _MOST_BITS:
        refuse("a constant of too many digits")
    return of_type(result, kind)


def fold_unary(symbol: str, operand: Operand) -> Operand:
    value: Any = operand.constant
    kind = operand.type.scalar
    if symbol == "^":
        return of_type(kind.wrap(~value) if isinstance(kind, Int) else ~value, operand.type)
    return of_type(not value if symbol == "!" else -value if symbol == "-" else value, operand.type)


def of_type(value: Constant, kind: GoType) -> Operand:
    return Operand(kind, (), value) if kind.kind == "untyped" else typed(value, kind)


def _unescaped(quoted: str) -> bytes:
    def meaning(match: re.Match[bytes]) -> bytes:
        escape = match[1]
        if escape[0] in b"uU":
            return chr(int(escape[1:], 16)).encode(errors="replace")
        if len(escape) > 1:
            return bytes([int(escape[1:], 16) if escape[0] in b"x" else int(escape, 8) & 255])
        return bytes([_LETTERS.get(escape[0]) or refuse("an unknown escape")])

    return _ESCAPE.sub(meaning, quoted[1:-1].encode())


def _limits() -> dict[str, Operand]:
    found = {}
    for name, each in types.BASIC.items():
        if isinstance(each.scalar, Int) and "int" in name:
            found[f"math.Max{name.title()}"] = untyped(each.scalar.greatest, types.INT)
            found[f"math.Min{name.title()}"] = untyped(each.scalar.least, types.INT)
    return found


STANDARD = _limits() | {
    f"math.{name}": untyped(Fraction(value), types.FLOAT)
    for name, value in {
        "Pi": "3.14159265358979323846264338327950288419716939937510582097494459",
        "E": "2.71828182845904523536028747135266249775724709369995957496696763",
        "MaxFloat64": str(2**1024 - 2**971),
        "MaxFloat32": str(2**128 - 2**104),
    }.items()
}
