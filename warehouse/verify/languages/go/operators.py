"""Go's operators and conversions, on operands that have been evaluated."""

from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Value
from warehouse.verify.languages.flattened import all_of, refuse
from warehouse.verify.languages.go import constants, types
from warehouse.verify.languages.go.constants import COMPARISONS
from warehouse.verify.languages.go.context import Context
from warehouse.verify.languages.go.types import BOOL, GoType, Operand

SHIFTS = ("<<", ">>")


class Operators(Context):
    def binary(self, symbol: str, left: Operand, right: Operand) -> Operand:
        if symbol not in SHIFTS:
            left, right = self._beside(symbol, left, right), self._beside(symbol, right, left)
        if left.constant is not None and right.constant is not None:
            return constants.fold(symbol, left, right)
        if symbol in ("==", "!="):
            equal = self._equal(left, right)
            return Operand(BOOL, (equal if symbol == "==" else self.b.let("not", equal),))
        if symbol in SHIFTS and right.type.kind == "untyped":
            right = self.assigned(right, types.BASIC["uint"])
        if not (left.type.is_basic and right.type.is_basic):
            return self._unknown_binary(symbol, left, right)
        result = self._basic(symbol, left.one, right.one)
        return Operand(BOOL if symbol in COMPARISONS else left.type, (result,))

    def unary(self, symbol: str, operand: Operand) -> Operand:
        if operand.constant is not None:
            return constants.fold_unary(symbol, operand)
        if symbol == "!" and operand.type.kind != "bool":
            return Operand(BOOL, (self.b.let("not", self.assigned(operand, BOOL).one),))
        if not operand.type.is_basic:
            return self.unseen(symbol, [operand], operand.type)
        if symbol == "+":
            return operand
        return Operand(operand.type, (self.b.let("neg" if symbol == "-" else "not", operand.one),))

    def converted(self, value: Operand, to: GoType) -> Operand:
        kinds = {types.DEFAULTS.get(value.type, value.type).kind, to.kind}
        if kinds <= {"int", "float"} and isinstance(to.scalar, ir.Int | ir.Float):
            if value.constant is not None:
                return constants.typed(value.constant, to)
            return Operand(to, (self.numbers.convert(value.one, to.scalar),))
        if to.is_basic and len(kinds) == 1 and value.constant is not None:
            return constants.typed(value.constant, to)
        if to.kind == "pointer" and value.type.kind != "nil" and value.type != to:
            refuse("a conversion between pointers")
        is_alike = to.kind == value.type.kind != "unknown"
        if is_alike or to.kind == "interface" or value.type.kind == "nil":
            return self.assigned(value, to)
        if to.kind in ("int", "float"):
            # What is converted may be a constant that we cannot see, but the result is typed.
            return self.unseen(f"to {to.name}", [value], to)
        if to.kind in ("slice", "unknown") and value.type.kind != "string":
            self.use_slices("shared")
        return self.outside(f"to {to.name}", [value], [to])[0]

    def _beside(self, symbol: str, value: Operand, other: Operand) -> Operand:
        """With the type that the other operand gives it."""
        if value.type.kind == "untyped" and other.type.is_basic:
            return self.assigned(value, other.type)
        is_typed = other.type.is_basic and other.constant is None
        if value.type.kind == "unknown" and is_typed and symbol not in ("==", "!="):
            return self.assigned(value, other.type)
        return value

    def _basic(self, symbol: str, left: Value, right: Value) -> Value:
        if symbol == "+" and isinstance(left.type, ir.Text):
            return self.b.let("concat", left, right)
        if symbol == "&^":
            return self.b.let("and", left, self.b.let("not", right))
        if symbol == "*" and isinstance(left.type, ir.Float):
            self.assume("the compiler does not fuse a float multiplication with an addition")
        return self.numbers.binary(symbol, left, right)

    def _equal(self, left: Operand, right: Operand) -> Value:
        if "nil" in (left.type.kind, right.type.kind):
            return self.b.let("is_null", (left.row or right.row)[0])
        if left.type == right.type and _is_plain(left.type):
            pairs = zip(left.row, right.row, strict=True)
            return all_of(self.b, [self.b.let("eq", *pair) for pair in pairs])
        if any(x.type.is_basic or x.type.kind == "untyped" for x in (left, right)):
            return self.unseen("==", [left, right], BOOL).one
        return self.outside("==", [left, right], [BOOL])[0].one  # It panics on a boxed slice.

    def _unknown_binary(self, symbol: str, left: Operand, right: Operand) -> Operand:
        if symbol in (">", ">="):
            symbol, left, right = symbol.replace(">", "<"), right, left
        typed = [x.type for x in (left, right) if x.type.kind != "untyped"]
        if symbol in COMPARISONS:
            result = BOOL
        elif all(x.constant is not None or x.type.may_be_constant for x in (left, right)):
            result = types.unknown(f"the name {left.type.name} {symbol} {right.type.name}")
        elif symbol in SHIFTS:
            result = refuse("a shift of an unseen name") if left.type.may_be_constant else left.type
        else:
            result = next(x for x in (*typed, left.type) if not x.may_be_constant)
        if symbol in ("/", "%", *SHIFTS):
            return self.outside(symbol, [left, right], [result])[0]
        return self.unseen(symbol, [left, right], result)


def _is_plain(kind: GoType) -> bool:
    if kind.kind in ("struct", "array"):
        return all(map(_is_plain, kind.members.values()))
    return kind.is_basic or kind.kind == "pointer"
