"""Java's static types, which choose overloads and conversions."""

from typing import NamedTuple

from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Value


class JavaType(NamedTuple):
    name: str
    form: ir.Type
    element: "JavaType | None" = None

    @property
    def is_number(self) -> bool:
        return isinstance(self.form, ir.Int | ir.Float)

    @property
    def is_primitive(self) -> bool:
        return self.name in PRIMITIVES

    @property
    def may_be_a_box(self) -> bool:
        return self == UNKNOWN or self.name.removeprefix("java.lang.") in BOXES


class Operand(NamedTuple):
    type: JavaType
    value: Value


_FORMS: dict[str, ir.Type] = {
    "boolean": ir.BOOL,
    "byte": ir.INT8,
    "short": ir.INT16,
    "char": ir.UINT16,
    "int": ir.INT32,
    "long": ir.INT64,
    "float": ir.FLOAT32,
    "double": ir.FLOAT64,
}
PRIMITIVES = {name: JavaType(name, form) for name, form in _FORMS.items()}
BOOLEAN, BYTE, SHORT, CHAR, INT, LONG, FLOAT, DOUBLE = PRIMITIVES.values()
STRING = JavaType("String", ir.Text(16, may_be_null=True))
NULL = JavaType("null", ir.ANY)
VOID = JavaType("void", ir.ANY)
UNKNOWN = JavaType("?", ir.ANY)  # Of what code that we do not see gives. It may be a primitive.

BOXES = {"Boolean", "Byte", "Short", "Character", "Integer", "Long", "Float", "Double"}
_WIDENING = (BYTE, SHORT, INT, LONG, FLOAT, DOUBLE)


def array_of(element: JavaType) -> JavaType:
    """An array of objects stays opaque, as its class decides what it may hold."""
    is_modelled = not isinstance(element.form, ir.Opaque | ir.Record)
    form = ir.Array(element.form, may_be_null=True) if is_modelled else ir.ANY
    return JavaType(f"{element.name}[]", form, element)


def promoted(*kinds: JavaType) -> JavaType:
    return next((each for each in (DOUBLE, FLOAT, LONG) if each in kinds), INT)


def widens(kind: JavaType, to: JavaType) -> bool:
    if kind == to or not (kind.is_number and to.is_number) or to == CHAR:
        return kind == to
    return _WIDENING.index(INT if kind == CHAR else kind) <= _WIDENING.index(to)
