"""Rust's literals, operators and casts."""

import re
from fractions import Fraction
from functools import partial
from typing import cast

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const, Op, Value
from warehouse.verify.languages.flattened import (
    Variables,
    all_of,
    bytes_constant,
    nearest_float,
    parts,
    refuse,
)
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.places import Places
from warehouse.verify.languages.rust.types import BOOL, PRIMITIVES, Operand, Ty

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
OVERFLOWING = {"+": "add", "-": "sub", "*": "mul"}
_LOGIC: dict[str, Op] = {"&": "and", "|": "or", "^": "xor"}
_ESCAPE = re.compile(r"\\(x..|u\{.*?\}|\n\s*|.)", re.DOTALL)
_LETTERS = dict(zip("nrt0\\'\"", "\n\r\t\0\\'\"", strict=True))


class Operators(Places):
    def literal(self, node: Node) -> Operand:
        text = text_of(node)
        if node.type == "boolean_literal":
            return Operand(BOOL, (Const(text == "true", ir.BOOL),))
        if node.type == "char_literal":
            kind = types.U8 if text[0] == "b" else types.CHAR
            return Operand(kind, (Const(ord(_unescaped(text.lstrip("b")[1:-1])), kind.scalar),))
        if "string" not in node.type:
            return self.number(node, is_negative=node.type == "negative_literal")
        if text[0] in "bc" or "\r" in text:
            refuse("a byte string")
        content = text[1:].strip("#")[1:-1] if text[0] == "r" else _unescaped(text[1:-1])
        return Operand(types.reference(types.STR), (bytes_constant(content.encode()),))

    def number(self, node: Node, *, is_negative: bool = False) -> Operand:
        digits, suffix = split_number(node)
        is_float = suffix[:1] == "f" or "float" in (parts(node) or [node])[0].type
        default = ir.FLOAT64 if is_float else ir.INT32
        kind = PRIMITIVES[suffix] if suffix else self.types.literal(node.id, default)
        if isinstance(kind.scalar, ir.Float):
            if re.search(r"e[-+]?\d{4}", digits.lower()):
                refuse(f"the number {digits}")
            size = nearest_float(Fraction(digits), kind.scalar.bits)
            return Operand(kind, (Const(-size if is_negative else size, kind.scalar),))
        whole = int(digits, 10 if digits.isdigit() else 0) * (-1 if is_negative else 1)
        assert isinstance(kind.scalar, ir.Int)
        if kind.kind != "hole" and kind.scalar.wrap(whole) != whole:
            refuse(f"{whole}, which is no {kind.name}")
        return Operand(kind, (Const(whole, kind.scalar),))

    def plain(self, value: Operand) -> Operand:
        """Operators see through a reference to a number."""
        if value.type.kind == "&" and value.type.inner.is_scalar:
            return Operand(value.type.inner, value.row)
        return value

    def binary(self, node: Node, symbol: str, left: Operand, right: Operand) -> Operand:
        a, b = self.plain(left), self.plain(right)
        if a.type.is_scalar and b.type.is_scalar:
            if symbol not in ("<<", ">>"):
                self.types.unify(a.type, b.type)
                a, b = self.coerced(a, b.type), self.coerced(b, a.type)
            found = self.of_scalars(symbol, a.one, b.one)
            return Operand(BOOL if symbol in COMPARISONS else a.type, (found,))
        if symbol not in COMPARISONS:
            return self.unseen(node, symbol, [left, right])
        is_modelled = symbol in ("==", "!=") and not (a.target or b.target)
        if (
            is_modelled
            and (_is_compared(a.type) or _is_compared(b.type))
            and not (a.type.is_unseen or b.type.is_unseen)
            and _same_shape(a.type, b.type)
        ):
            a, b = self.coerced(a, b.type), self.coerced(b, a.type)
            equal = all_of(self.b, [self.b.let("eq", *x) for x in zip(a.row, b.row, strict=False)])
            return Operand(BOOL, (equal if symbol == "==" else self.b.let("not", equal),))
        return self.outside(symbol, [left, right], BOOL)

    def of_scalars(self, symbol: str, left: Value, right: Value) -> Value:
        b, kind = self.b, left.type
        if kind == ir.BOOL:
            if symbol in _LOGIC:
                return b.let(_LOGIC[symbol], left, right)
            left, right = (b.let("convert", x, to=ir.UINT8) for x in (left, right))
        elif isinstance(kind, ir.Float) and symbol == "%":
            return b.pure("fmod", left, right)
        elif isinstance(kind, ir.Int) and symbol in (*OVERFLOWING, "<<", ">>"):
            self.in_debug_build(lambda: self.panic_if(self.overflows(symbol, left, right)))
        return self.numbers.binary(symbol, left, right)

    def overflows(self, symbol: str, left: Value, right: Value) -> Value:
        b, kind = self.b, cast(ir.Int, left.type)
        if symbol in OVERFLOWING:
            return b.let(cast(Op, f"{OVERFLOWING[symbol]}_overflows"), left, right)
        if symbol in ("<<", ">>"):
            is_wide = b.let("lt", Const(cast(int, kind.bits) - 1, right.type), right)
            return b.let("or", b.let("lt", right, Const(0, right.type)), is_wide)
        is_zero = b.let("eq", right, Const(0, kind))
        if not kind.signed:
            return is_zero
        ends = [b.let("eq", left, Const(kind.least, kind)), b.let("eq", right, Const(-1, kind))]
        return b.let("or", is_zero, all_of(b, ends))

    def unary(self, node: Node, symbol: str, operand: Operand) -> Operand:
        value = self.plain(operand)
        if not value.type.is_scalar:
            return self.unseen(node, symbol, [operand])
        if symbol == "-" and isinstance(value.one.type, ir.Int):
            return Operand(value.type, (self.of_scalars("-", Const(0, value.one.type), value.one),))
        return Operand(value.type, (self.b.let("neg" if symbol == "-" else "not", value.one),))

    def converted(self, value: Operand, to: Ty) -> Operand:
        if not isinstance(to.scalar, ir.Int | ir.Float):
            refuse(f"a cast to {to.name}")
        is_counted = value.type.kind == "enum" and "numbered" not in value.type.traits
        if value.type.is_scalar or (is_counted and value.type != types.ORDERING):
            return Operand(to, (self.numbers.convert(value.one, to.scalar),))
        return self.outside("as", [value], to)

    def chosen(self, condition: Value, then: Operand, otherwise: Operand) -> Operand:
        row = tuple(self.b.let("copy", x) for x in otherwise.row)
        self.b.when(condition, partial(Variables(row).store, self.b, then.row))
        return Operand(then.type, row)


def split_number(node: Node) -> tuple[str, str]:
    text = text_of(node).replace("_", "").lstrip("- ")
    suffix = re.search(r"[iu](\d+|size)$" if text.startswith("0x") else r"[iuf](\d+|size)$", text)
    return (text[: suffix.start()], suffix[0]) if suffix else (text, "")


def _is_compared(kind: Ty) -> bool:
    """Whether `==` compares its slots one by one."""
    if kind.kind in ("struct", "enum") and kind.head and "PartialEq" not in kind.traits:
        return False
    if kind.kind in ("tuple", "struct", "enum", "array", "&"):
        return all(map(_is_compared, kind.args))
    return kind.is_scalar or kind.kind == "str"


def _same_shape(a: Ty, b: Ty) -> bool:
    if "hole" in (a.kind, b.kind):
        return all(x.is_scalar or x.head == "_" for x in (a, b))
    is_alike = (a.kind, a.head, len(a.args)) == (b.kind, b.head, len(b.args))
    return is_alike and all(map(_same_shape, a.args, b.args))


def _unescaped(text: str) -> str:
    def meaning(match: re.Match[str]) -> str:
        escape = match[1]
        if escape[0] in "xu":
            return chr(int(escape[1:].strip("{}").replace("_", ""), 16))
        return "" if escape[0] == "\n" else _LETTERS.get(escape) or refuse("an unknown escape")

    return _ESCAPE.sub(meaning, text)
