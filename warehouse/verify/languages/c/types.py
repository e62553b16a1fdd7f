"""The types of C and C++ under LP64, and how the IR holds a value of each."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import UnsupportedError

if TYPE_CHECKING:
    from warehouse.verify.languages.c.scopes import Scope


@dataclass(frozen=True, slots=True)
class Number:
    name: str  # `long` and `long long` compute alike, and pick different overloads.
    held: ir.Bool | ir.Int | ir.Float
    rank: int
    base: "Number | None" = None  # Of an enum.

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Pointer:
    to: "CType"
    is_const: bool = False  # What it points to.

    def __str__(self) -> str:
        return f"{'const ' * self.is_const}{self.to} *"


@dataclass(frozen=True, slots=True)
class Reference:
    to: "CType"
    is_const: bool = False


@dataclass(frozen=True, slots=True)
class ArrayOf:
    element: "CType"
    length: int | None


@dataclass(frozen=True, slots=True)
class Struct:
    name: str
    scope: "Scope" = field(compare=False, repr=False)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Vector:
    element: Number

    def __str__(self) -> str:
        return f"std::vector<{self.element}>"


@dataclass(frozen=True, slots=True)
class Builtin:
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Unseen:
    """Declared where we cannot look. Equal names are one type; others may be one too."""

    name: str

    def __str__(self) -> str:
        return self.name


CType = Number | Pointer | Reference | ArrayOf | Struct | Vector | Builtin | Unseen

VOID, AUTO, STRING, NULLPTR = map(Builtin, ("void", "auto", "std::string", "nullptr_t"))
TEXT = ir.Text(8)

NUMBERS = {
    each.name: each
    for each in (
        Number("bool", ir.BOOL, 0),
        Number("char", ir.INT8, 1),
        Number("signed char", ir.INT8, 1),
        Number("unsigned char", ir.UINT8, 1),
        Number("short", ir.INT16, 2),
        Number("unsigned short", ir.UINT16, 2),
        Number("int", ir.INT32, 3),
        Number("unsigned int", ir.UINT32, 3),
        Number("long", ir.INT64, 4),
        Number("unsigned long", ir.UINT64, 4),
        Number("long long", ir.INT64, 5),
        Number("unsigned long long", ir.UINT64, 5),
        Number("float", ir.FLOAT32, 6),
        Number("double", ir.FLOAT64, 7),
    )
}
BOOL, CHAR, INT, LONG = (NUMBERS[name] for name in ("bool", "char", "int", "long"))
UNSIGNED, SIZE = NUMBERS["unsigned int"], NUMBERS["unsigned long"]
FLOAT, DOUBLE = NUMBERS["float"], NUMBERS["double"]
C_STRING = Pointer(CHAR, is_const=True)

STANDARD_TYPEDEFS = {
    "_Bool": BOOL,
    "int8_t": NUMBERS["signed char"],
    "uint8_t": NUMBERS["unsigned char"],
    "int16_t": NUMBERS["short"],
    "uint16_t": NUMBERS["unsigned short"],
    "int32_t": INT,
    "uint32_t": UNSIGNED,
    **dict.fromkeys(("int64_t", "ssize_t", "ptrdiff_t", "intptr_t", "intmax_t"), LONG),
    **dict.fromkeys(("uint64_t", "size_t", "uintptr_t", "uintmax_t"), SIZE),
}


def is_span(kind: CType) -> bool:
    """Whether it is held as an array and a position in it."""
    return isinstance(kind, Pointer) and (isinstance(kind.to, Number) or kind.to == STRING)


def is_integer(kind: CType) -> bool:
    return isinstance(kind, Number) and not isinstance(kind.held, ir.Float)


def held_as(kind: CType) -> tuple[ir.Type, ...]:
    match kind:
        case Number():
            return (kind.held,)
        case Pointer(to) if is_span(kind):
            return ir.Array(held_as(to)[0], may_be_null=True), ir.INT64
        case Pointer(Struct(name)):
            return (ir.Record(name, may_be_null=True),)
        case Pointer() | Unseen():
            return (ir.Opaque(str(kind), may_be_null=True),)
        case Vector(element):
            return (ir.Array(element.held),)
        case Builtin() if kind in (STRING, VOID):
            return (TEXT,) if kind == STRING else ()
    raise UnsupportedError(f"a value of type `{kind}` here")


def size_of(kind: CType) -> int:
    match kind:
        case Number(held=ir.Bool()):
            return 1
        case Number(held=ir.Int(int(bits)) | ir.Float(bits)):
            return bits // 8
        case Pointer():
            return 8
        case ArrayOf(element, int(length)):
            return length * size_of(element)
    raise UnsupportedError(f"the size of `{kind}`")
