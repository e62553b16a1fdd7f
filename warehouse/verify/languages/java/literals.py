"""The values of Java's literals."""

import re
from fractions import Fraction

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const
from warehouse.verify.languages.flattened import nearest_float, refuse
from warehouse.verify.languages.java.types import (
    BOOLEAN,
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    NULL,
    STRING,
    JavaType,
    Operand,
)

_BASES = {
    "decimal_integer_literal": 10,
    "hex_integer_literal": 16,
    "octal_integer_literal": 8,
    "binary_integer_literal": 2,
}
LITERALS = {
    *(*_BASES, "decimal_floating_point_literal", "character_literal", "string_literal"),
    *("true", "false", "null_literal"),
}
_ESCAPE = re.compile(r"\\(?:u+([0-9a-fA-F]{4})|([0-3][0-7]{2}|[0-7]{1,2})|(.))", re.DOTALL)
_ESCAPED = dict(zip("btnfrs\"'\\", "\b\t\n\f\r \"'\\", strict=True))


def constant(value: bool | int | float | str | None, kind: JavaType) -> Operand:
    return Operand(kind, Const(value, kind.form))


def zero(kind: JavaType) -> Operand:
    blank: dict[type, bool | int | float] = {ir.Bool: False, ir.Int: 0, ir.Float: 0.0}
    return constant(blank.get(type(kind.form)), kind)


def literal(node: Node) -> Operand:
    text = text_of(node)
    if node.type in _BASES:
        digits = text.lower().replace("_", "")
        kind = LONG if digits.endswith("l") else INT
        is_octal = re.fullmatch(r"0\d+l?", digits)
        number = int(digits.removesuffix("l"), 8 if is_octal else _BASES[node.type])
        assert isinstance(kind.form, ir.Int)
        return constant(kind.form.wrap(number), kind)
    if node.type == "decimal_floating_point_literal":
        digits = text.lower().replace("_", "")
        if re.search(r"e[-+]?\d{4}", digits):
            refuse("a float with a huge exponent")
        kind, bits = (FLOAT, 32) if digits.endswith("f") else (DOUBLE, 64)
        return constant(nearest_float(Fraction(digits.rstrip("fd")), bits), kind)
    if node.type == "character_literal":
        return constant(ord(_units(text[1:-1])[0]), CHAR)
    if node.type == "string_literal":
        return refuse("a text block") if text[:3] == '"""' else constant(_units(text[1:-1]), STRING)
    return constant(None, NULL) if text == "null" else constant(text == "true", BOOLEAN)


def _units(text: str) -> str:
    def unescaped(match: re.Match[str]) -> str:
        if match[3]:
            return _ESCAPED.get(match[3]) or refuse("an unknown escape")
        return chr(int(match[1], 16) if match[1] else int(match[2], 8))

    data = _ESCAPE.sub(unescaped, text).encode("utf-16-le", "surrogatepass")
    return "".join(chr(data[at] | data[at + 1] << 8) for at in range(0, len(data), 2))
