"""Conversions and operators, on operands that are already evaluated."""

import operator
from collections.abc import Callable
from dataclasses import replace

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import FALSE, TRUE, UnsupportedError
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.c import places as p
from warehouse.verify.languages.c import types
from warehouse.verify.languages.c.memory import ZERO, Memory, operand_of, values_of, zero
from warehouse.verify.languages.c.numbers import common, promoted
from warehouse.verify.languages.c.places import Operand, Place, Scalar, Span
from warehouse.verify.languages.c.types import BOOL, STRING, CType, Number, Pointer, Struct, Unseen

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
# Folded on integers, since sizes and enumerators must be known while lowering.
_FOLDS: dict[str, Callable[[int, int], int | None]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "/": lambda x, y: x // y if x >= 0 and y > 0 else None,
    "%": lambda x, y: x % y if x >= 0 and y > 0 else None,
    "<<": lambda x, y: x << y if 0 <= y < 32 else None,
    ">>": lambda x, y: x >> y if 0 <= y < 32 else None,
}


def known_integer(operand: Operand) -> int | None:
    value = operand.value if isinstance(operand, Scalar) else None
    return int(value.value) if isinstance(value, Const) and isinstance(value.value, int) else None


def is_opaque(operand: Operand) -> bool:
    return isinstance(operand, Scalar) and isinstance(operand.value.type, ir.Opaque)


class Operators(Memory):
    def convert(self, operand: Operand, to: CType) -> Operand:
        source = operand.type
        if source == to and not isinstance(operand, p.Quoted):
            return operand
        match operand, to:
            case _, types.BOOL if not isinstance(source, Unseen):
                return Scalar(to, self.truth(operand))
            case Scalar(Number()), Number():
                return Scalar(to, self._convert_number(operand, to))
            case p.Quoted(_, content), types.STRING:
                return Scalar(to, Const(content.partition("\0")[0], types.TEXT))
            case p.Quoted(), Pointer(types.CHAR):
                return self._spelled_out(operand, to)
            case _, Pointer() if source == types.NULLPTR or known_integer(operand) == 0:
                return operand_of(to, tuple(map(zero, types.held_as(to))))
            case Scalar(Pointer() as old) | Span(old) | p.Address(old), Pointer() if (
                old.to == to.to and to.is_const
            ):
                return replace(operand, type=to)
            case Scalar() | Span(), Number() | Pointer() | Unseen() if self._is_plain(source, to):
                pointed = (each.to for each in (source, to) if isinstance(each, Pointer))
                self.version.accesses.note_recast(pointed)
                return self.unmodelled(f"{source} as {to}", values_of(operand), to)
        raise UnsupportedError(f"a conversion from `{source}` to `{to}`")

    def number(self, operand: Operand, to: Number) -> Value:
        return values_of(self.convert(operand, to))[0]

    def index(self, operand: Operand) -> Value:
        return self.number(operand, types.LONG)

    def truth(self, operand: Operand) -> Value:
        match operand:
            case Scalar(Number(), value) if value.type == ir.BOOL:
                return value
            case Scalar(Number(), value):
                return self.numbers.binary("!=", value, zero(value.type))
            case Scalar(Pointer(), value) | Span(_, value):
                return self.b.let("not", self.b.let("is_null", value))
            case p.Address() | p.Quoted():
                return TRUE
            case p.Blank(types.NULLPTR):
                return FALSE
            case Scalar(Unseen()):
                return self.number(operand, BOOL)
        raise UnsupportedError(f"a `{operand.type}` as a condition")

    def unary(self, sign: str, operand: Operand) -> Operand:
        if isinstance(operand.type, Unseen) and self.dialect.has_overloads:
            raise UnsupportedError(f"`{sign}` on a `{operand.type}`")
        if sign == "!":
            return Scalar(BOOL, self.b.let("not", self.truth(operand)))
        if not isinstance(operand.type, Number):
            return self._of_opaque(sign, operand)
        kind = promoted(operand.type)
        value = self.number(operand, kind)
        if sign == "+":
            return Scalar(kind, value)
        if sign == "~":
            return self.binary("^", operand, self.convert(integer(-1), kind))
        if isinstance(value, Const) and isinstance(value.value, float):
            return Scalar(kind, Const(-value.value, value.type))
        if isinstance(value.type, ir.Float):
            return Scalar(kind, self.numbers.negate(value))
        return self.binary("-", integer(0), operand)

    def binary(self, sign: str, left: Operand, right: Operand) -> Operand:
        kinds = left.type, right.type
        if isinstance(left.type, Number) and isinstance(right.type, Number):
            is_shift = sign in ("<<", ">>")
            kind = promoted(left.type) if is_shift else common(left.type, right.type)
            x = self.number(left, kind)
            y = self.number(right, promoted(right.type) if is_shift else kind)
            result = _folded(sign, x, y) or self.numbers.binary(sign, x, y)
            return Scalar(BOOL if sign in COMPARISONS else kind, result)
        if STRING in kinds and (sign == "+" or sign in COMPARISONS):
            x, y = self.string(left), self.string(right)
            if sign == "+":
                return Scalar(STRING, self.b.let("concat", x, y))
            return Scalar(BOOL, self.numbers.binary(sign, x, y))
        if any(isinstance(each, Unseen) for each in kinds):
            return self._of_opaque(sign, left, right)
        if sign in ("==", "!="):
            same = self._same_pointer(left, right)
            return Scalar(BOOL, same if sign == "==" else self.b.let("not", same))
        if sign == "+" and isinstance(left.type, Number):
            left, right = right, left
        if isinstance(left, p.Quoted):
            left = self.convert(left, left.type)
        if isinstance(left, Span) and types.is_integer(right.type) and sign in ("+", "-"):
            return self._moved(left, sign, self.index(right))
        if isinstance(left, Span) and isinstance(right, Span) and sign in ("-", *COMPARISONS):
            is_one = self._is_one_array(left, right)
            self.unsupported_unless(is_one, "ordering pointers into different arrays")
            distance = self.numbers.binary(sign, left.offset, right.offset)
            return Scalar(types.LONG if sign == "-" else BOOL, distance)
        return self._of_opaque(sign, left, right)

    def string(self, operand: Operand) -> Value:
        if operand.type == types.CHAR:
            return self.text_of(values_of(operand)[0])
        return values_of(self.convert(operand, STRING))[0]

    def follow(self, pointer: Operand) -> Place:
        match pointer:
            case p.Address(_, place):
                return place
            case p.Quoted():
                return self.follow(self.convert(pointer, pointer.type))
            case Span(kind):
                return p.Element(kind.to, pointer)
            case Scalar(Pointer(Struct() as struct), record):
                self.undefined_if(self.b.let("is_null", record), "a null pointer is followed")
                return p.Field(struct, record, "")
        return self.remote("*", pointer)

    def remote(self, how: str, *operands: Operand) -> Place:
        if not is_opaque(operands[0]):
            raise UnsupportedError(f"`{how}` on a `{operands[0].type}`")
        self.require_no_overloads(f"`{how}`", *operands)
        name = " ".join([f"({operands[0].type}){how}", *(str(x.type) for x in operands[1:])])
        outer = operands[0].type
        is_typed = isinstance(outer, Pointer) and how in ("*", "[]")
        kind = outer.to if isinstance(outer, Pointer) and is_typed else Unseen(name)
        return p.Remote(kind, name, tuple(x for each in operands for x in values_of(each)))

    def address(self, place: Place) -> Operand:
        match place:
            case p.Element(_, at, None):
                return at
            case p.Field(Struct() as struct, owner, "") if owner:
                return Scalar(Pointer(struct), owner)
            case p.Remote() | p.Letter():
                raise UnsupportedError("such an address")
        return p.Address(Pointer(place.type), place)

    def _convert_number(self, operand: Scalar, to: Number) -> Value:
        held, known = to.held, known_integer(operand)
        if isinstance(held, ir.Bool):
            return self.truth(operand)
        if known is not None and isinstance(held, ir.Int):
            return Const(held.wrap(known), held)
        if known is not None and abs(known) <= 2**24:
            return Const(float(known), held)
        value = operand.value
        if value.type == ir.BOOL:
            value = self.b.let("convert", value, to=ir.INT32)
        return self.numbers.convert(value, held)

    def _is_plain(self, source: CType, to: CType) -> bool:
        """Whether it runs no constructor, and shows no object as two that we keep apart."""
        if isinstance(source, Pointer) and isinstance(to, Pointer):
            sizes = [types.size_of(x.to) for x in (source, to) if types.is_integer(x.to)]
            is_seen = all(isinstance(x.to, Number | Struct) for x in (source, to))
            return not is_seen or source.to == to.to or sizes == [1, 1]
        is_made = isinstance(to, Unseen) and self.dialect.has_classes
        return isinstance(source, Number | Pointer | Unseen) and not is_made

    def _spelled_out(self, literal: p.Quoted, to: Pointer) -> Span:
        self.version.accesses.has_literal_pointers = True
        length = Const(len(literal.text) + 1, ir.INT64)
        array = self.b.let("new_array", length, zero(ir.INT8), to=types.held_as(to)[0])
        for at, letter in enumerate(literal.text):
            unit = Const(ir.INT8.wrap(ord(letter)), ir.INT8)
            self.b.emit(code.Store(array, Const(at, ir.INT64), unit))
        return Span(to, array, ZERO, is_tracked=not to.is_const, is_read_only=True)

    def _moved(self, pointer: Span, sign: str, by: Value) -> Span:
        b = self.b
        offset = b.let("add" if sign == "+" else "sub", pointer.offset, by)
        is_null = b.let("is_null", pointer.array)
        end = b.choose(is_null, lambda: pointer.offset, lambda: self.length(pointer.array))
        self.undefined_if(
            self.is_outside(offset, end, may_be_end=True), "a pointer leaves its array"
        )
        return replace(pointer, offset=offset)

    def _is_one_array(self, left: Span, right: Span) -> Value:
        if left.array.type != right.array.type:
            raise UnsupportedError("a comparison of pointers to different types")
        self.version.accesses.compares_char_pointers |= left.type.to == types.CHAR
        return self.b.let("eq", left.array, right.array)

    def _same_pointer(self, left: Operand, right: Operand) -> Value:
        b = self.b
        for one, other in ((left, right), (right, left)):
            if _is_null_constant(other) and not isinstance(one.type, Number):
                return b.let("not", self.truth(one))
        if isinstance(left, Span) and isinstance(right, Span):
            is_level = b.let("eq", left.offset, right.offset)
            is_level = b.let("or", is_level, b.let("is_null", left.array))
            return b.let("and", self._is_one_array(left, right), is_level)
        match left, right:
            case Scalar(Pointer(x), one_value), Scalar(Pointer(y), other_value) if x == y:
                return b.let("eq", one_value, other_value)
        return values_of(self._of_opaque("==", left, right))[0]

    def _of_opaque(self, sign: str, *operands: Operand) -> Operand:
        self.require_no_overloads(f"`{sign}`", *operands)
        if not all(isinstance(x.type, Number | Pointer | Unseen | types.Builtin) for x in operands):
            raise UnsupportedError(f"`{sign}` on a `{operands[0].type}`")
        name = f"{sign}({', '.join(str(each.type) for each in operands)})"
        passed = [x for each in operands if each.type != types.NULLPTR for x in values_of(each)]
        return self.unmodelled(name, tuple(passed), BOOL if sign in COMPARISONS else Unseen(name))

    def require_no_overloads(self, sign: str, *operands: Operand) -> None:
        for each in operands if self.dialect.has_overloads else ():
            if not isinstance(each.type, Number | Pointer) and not isinstance(each, p.Blank):
                raise UnsupportedError(f"{sign} on a `{each.type}`, which may be overloaded")


def integer(value: int, kind: Number = types.INT) -> Scalar:
    return Scalar(kind, Const(value, kind.held))


def _is_null_constant(operand: Operand) -> bool:
    if isinstance(operand, Span | Scalar) and isinstance(operand.type, Pointer):
        return isinstance(operand.array if isinstance(operand, Span) else operand.value, Const)
    return operand.type == types.NULLPTR or known_integer(operand) == 0


def _folded(sign: str, left: Value, right: Value) -> Const | None:
    match left, right:
        case Const(int(x), ir.Int() as kind), Const(int(y)) if sign in _FOLDS:
            result = _FOLDS[sign](x, y)
            if result is not None and kind.least <= result <= kind.greatest:
                return Const(result, kind)
    return None
