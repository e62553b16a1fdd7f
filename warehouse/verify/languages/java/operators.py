"""Java's operators, on operands that have been evaluated."""

from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const, Op, Value
from warehouse.verify.languages.flattened import refuse
from warehouse.verify.languages.java.context import Context
from warehouse.verify.languages.java.types import (
    BOOLEAN,
    CHAR,
    NULL,
    STRING,
    UNKNOWN,
    JavaType,
    Operand,
    promoted,
)

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_LOGIC: dict[str, Op] = {"&": "and", "|": "or", "^": "xor", "!=": "xor"}
_FLOATS = (ir.FLOAT32, ir.FLOAT64)


class Operators(Context):
    def unary(self, operator: str, given: Operand) -> Operand:
        if operator == "!":
            return Operand(BOOLEAN, self.b.let("not", self.converted(given, BOOLEAN).value))
        if not given.type.is_number:
            return self.outside(f"unary {operator}", [given], UNKNOWN)
        kind, value = self.converted(given, promoted(given.type))
        if operator == "+":
            return Operand(kind, value)
        return Operand(kind, self.b.let("neg" if operator == "-" else "not", value))

    def binary(self, operator: str, left: Operand, right: Operand) -> Operand:
        kinds = (left.type, right.type)
        if left.type.is_number and right.type.is_number:
            return self._of_numbers(operator, left, right)
        if kinds == (BOOLEAN, BOOLEAN):
            result = self.b.let(_LOGIC.get(operator, "eq"), left.value, right.value)
            return Operand(BOOLEAN, result)
        if operator == "+" and STRING in kinds:
            self.takes_strings_by_value()
            if all(each.is_primitive or each in (STRING, NULL) for each in kinds):
                return Operand(STRING, self.b.let("concat", self.text(left), self.text(right)))
            return self.outside("+", [left, right], STRING)
        if operator in ("==", "!="):
            same = self._are_same(left, right)
            return Operand(BOOLEAN, same if operator == "==" else self.b.let("not", same))
        return self.outside(
            operator, [left, right], BOOLEAN if operator in _COMPARISONS else UNKNOWN
        )

    def text(self, given: Operand) -> Value:
        kind, value = given
        null = Const("null", STRING.form)
        if kind == NULL:
            return null
        if kind == STRING:
            if isinstance(value, Const) and value.value is not None:
                return value
            return self.b.choose(self.b.let("is_null", value), lambda: null, lambda: value)
        name = "char" if kind == CHAR else "text" if kind.form not in _FLOATS else kind.name
        return self.b.pure(f"java.{name}", value, to=ir.Text(16))

    def _are_same(self, left: Operand, right: Operand) -> Value:
        kinds = (left.type, right.type)
        if NULL in kinds:
            return self.b.let("is_null", (right if left.type == NULL else left).value)
        if STRING in kinds:
            refuse("`==` on strings, which compares their identity")
        self.unit.compares_objects |= all(isinstance(x.form, ir.Opaque) for x in kinds)
        if left.type.form == right.type.form and all(map(_is_surely_a_reference, kinds)):
            return self.b.let("eq", left.value, right.value)
        return self.outside("==", [left, right], BOOLEAN).value

    def _of_numbers(self, operator: str, left: Operand, right: Operand) -> Operand:
        if operator in ("<<", ">>", ">>>"):
            kind, value = self.converted(left, promoted(left.type))
            assert isinstance(kind.form, ir.Int)
            if operator == ">>>":
                value = self.numbers.convert(value, ir.Int(kind.form.bits, signed=False))
            shifted = self.numbers.binary(operator[:2], value, right.value)
            return Operand(kind, self.numbers.convert(shifted, kind.form))
        kind = promoted(left.type, right.type)
        first, second = (self.converted(each, kind).value for each in (left, right))
        if operator == "%" and kind.form in _FLOATS:
            return Operand(kind, self.b.pure("fmod", first, second))
        result = self.numbers.binary(operator, first, second)
        return Operand(BOOLEAN if operator in _COMPARISONS else kind, result)


def _is_surely_a_reference(kind: JavaType) -> bool:
    """Two boxes are told apart by a cache that we do not model."""
    return not (kind.is_primitive or kind.may_be_a_box)
