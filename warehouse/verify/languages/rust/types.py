"""Rust's types, and how their values are laid out as slots."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Value
from warehouse.verify.languages.flattened import Place, Row, Slot, prefixed

Kind = Literal[
    "bool", "int", "float", "char", "str", "bytes", "tuple", "struct", "enum", "array", "vec",
    "slice", "&", "&mut", "never", "unknown", "hole",
]  # fmt: skip
TAG = ir.UINT8
OWNED, INERT = ir.Opaque("owned"), ir.Opaque()  # Dropping the first may run code.


@dataclass(frozen=True)
class Ty:
    kind: Kind
    head: str = ""
    # Fields, variants (each a struct), or the one type that it holds or refers to.
    args: tuple["Ty", ...] = ()
    labels: tuple[str, ...] = ()
    scalar: ir.Type = field(default=OWNED, compare=False)
    count: int = 0  # An array's length, or which hole it is.
    traits: frozenset[str] = frozenset()  # Derived ones, and "Drop".

    @property
    def name(self) -> str:
        if self.kind in ("&", "&mut"):
            return f"{self.kind} {self.inner.name}"
        inner = ", ".join(x.name for x in self.args)
        if self.head and self.head not in ("Option", "Result"):
            return self.head
        return f"{self.head or self.kind}{self.count or ''}({inner})"

    @property
    def inner(self) -> "Ty":
        return self.args[0]

    @property
    def slots(self) -> tuple[Slot, ...]:
        match self.kind:
            case "tuple" | "struct" | "enum":
                pairs = zip(self.labels, self.args, strict=True)
                own = tuple(x for k, v in pairs for x in prefixed(f".{k}", v.slots))
                return (
                    (Slot(f" is {'/'.join(self.labels)}", TAG), *own)
                    if self.kind == "enum"
                    else own
                )
            case "array":
                return tuple(
                    x for k in range(self.count) for x in prefixed(f"[{k}]", self.inner.slots)
                )
            case "vec" | "slice":
                return (Slot("", ir.Array(self.inner.scalar)),)
            case "&" | "&mut" if self.kind == "&" or self.inner.kind == "slice":
                return tuple(Slot(x.path, INERT) if is_owned(x) else x for x in self.inner.slots)
        return () if self.kind == "never" else (Slot("", self.scalar),)

    @property
    def is_number(self) -> bool:
        return isinstance(self.scalar, ir.Int | ir.Float) and self.kind != "char"

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.scalar, ir.Int | ir.Float | ir.Bool)

    @property
    def is_unseen(self) -> bool:
        return self.kind in ("unknown", "hole") and not self.is_scalar

    @property
    def has_drop(self) -> bool:
        is_whole = self.kind not in ("&", "&mut")
        return is_whole and ("Drop" in self.traits or any(x.has_drop for x in self.args))

    def span(self, position: int) -> tuple[int, int]:
        start = (self.kind == "enum") + sum(len(x.slots) for x in self.args[:position])
        return start, start + len(self.args[position].slots)


class Window(NamedTuple):
    start: Value
    length: Value


class Located(NamedTuple):
    type: Ty
    place: Place
    window: Window | None = None  # The part of the array that a slice is.
    record: Value | None = None  # That holds exactly this.


class Operand(NamedTuple):
    type: Ty
    row: Row = ()
    # A reference that we follow while lowering, in place of a row.
    target: Located | None = None

    @property
    def one(self) -> Value:
        return self.row[0]


def is_owned(slot: Slot) -> bool:
    return slot.type is OWNED


def unknown(name: str, *, is_inert: bool = False) -> Ty:
    return Ty("unknown", name, scalar=INERT if is_inert else OWNED)


def reference(to: Ty, *, is_mutable: bool = False) -> Ty:
    return Ty("&mut" if is_mutable else "&", args=(to,), scalar=INERT)


def tuple_of(items: Sequence[Ty]) -> Ty:
    return Ty("tuple", args=tuple(items), labels=tuple(map(str, range(len(items)))))


def option(of: Ty) -> Ty:
    return Ty("enum", "Option", (UNIT, tuple_of([of])), ("None", "Some"), traits=_COMPARED)


def result(ok: Ty, error: Ty) -> Ty:
    return Ty(
        "enum", "Result", (tuple_of([error]), tuple_of([ok])), ("Err", "Ok"), traits=_COMPARED
    )


def sequence(kind: Literal["vec", "slice"], of: Ty) -> Ty:
    """Only a sequence of numbers, booleans or characters is modelled."""
    if of.is_scalar or of.kind == "hole":
        return Ty(kind, args=(of,))
    return unknown(f"{kind}({of.name})")


_COMPARED = frozenset({"PartialEq"})
PRIMITIVES = {
    "bool": Ty("bool", "bool", scalar=ir.BOOL),
    "char": Ty("char", "char", scalar=ir.UINT32),
    "str": Ty("str", "str", scalar=ir.Text(8)),
    **{f"f{n}": Ty("float", f"f{n}", scalar=ir.Float(n)) for n in (32, 64)},
    **{
        f"{sign}{size}": Ty("int", f"{sign}{size}", scalar=ir.Int(bits, signed=sign == "i"))
        for size, bits in {"8": 8, "16": 16, "32": 32, "64": 64, "128": 128, "size": 64}.items()
        for sign in "iu"
    },
}
BOOL, CHAR, STR, U8, U32, USIZE = (
    PRIMITIVES[x] for x in ("bool", "char", "str", "u8", "u32", "usize")
)
UNIT, NEVER, STRING = tuple_of([]), Ty("never"), unknown("String", is_inert=True)
BYTES = Ty("bytes", "[u8] of a str", scalar=ir.Text(8))
ORDERING = Ty("enum", "Ordering", (UNIT,) * 3, ("Less", "Equal", "Greater"), traits=_COMPARED)
