"""Go's static types. Two are the same if their names are, so a name says all that decides one."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Value
from warehouse.verify.languages.flattened import Row, Slot, prefixed

Kind = Literal[
    "bool", "int", "float", "string", "struct", "array", "slice", "pointer", "map",
    "interface", "reference", "unknown", "untyped", "nil",
]  # fmt: skip
Constant = bool | int | Fraction | bytes


@dataclass(frozen=True)
class GoType:
    name: str
    kind: Kind = field(compare=False)
    scalar: ir.Type = field(default=ir.ANY, compare=False)
    # A struct's fields, a map's "key" and "value", or an array's, slice's or pointer's "value".
    members: dict[str, "GoType"] = field(default_factory=dict, compare=False)
    count: int = field(default=0, compare=False)

    @property
    def slots(self) -> tuple[Slot, ...]:
        if self.kind == "struct":
            return tuple(x for k, v in self.members.items() for x in prefixed(f".{k}", v.slots))
        if self.kind == "array":
            return tuple(x for k in range(self.count) for x in prefixed(f"[{k}]", self.value.slots))
        return (Slot("", self.scalar),)

    @property
    def value(self) -> "GoType":
        return self.members["value"]

    @property
    def is_basic(self) -> bool:
        return self.kind in ("bool", "int", "float", "string")

    @property
    def is_reference(self) -> bool:
        """Whether a copy of it works on the same data."""
        return self.kind in ("slice", "pointer", "map", "interface", "reference")

    @property
    def may_lend_itself(self) -> bool:
        """Whether it is seen to be no pointer, so that a method of it may take its address."""
        return self.kind not in ("pointer", "interface", "unknown") and self.name[0] != "*"

    @property
    def may_be_constant(self) -> bool:
        return self.name.startswith(UNSEEN_NAME)


class Operand(NamedTuple):
    type: GoType
    row: Row = ()
    constant: Constant | None = None

    @property
    def one(self) -> Value:
        return self.row[0]


def unknown(origin: str) -> GoType:
    """The type of something that is declared where we cannot see."""
    return GoType(f"type of {origin}", "unknown")


UNSEEN_NAME = "type of the name "
BASIC = {
    "bool": GoType("bool", "bool", ir.BOOL),
    "string": GoType("string", "string", ir.Text(8)),
    "int": GoType("int", "int", ir.INT64),
    "uint": GoType("uint", "int", ir.UINT64),
    "uintptr": GoType("uintptr", "int", ir.UINT64),
    "error": GoType("error", "interface"),
    "any": GoType("any", "interface"),
    **{f"int{n}": GoType(f"int{n}", "int", ir.Int(n)) for n in (8, 16, 32, 64)},
    **{f"uint{n}": GoType(f"uint{n}", "int", ir.Int(n, signed=False)) for n in (8, 16, 32, 64)},
    **{f"float{n}": GoType(f"float{n}", "float", ir.Float(n)) for n in (32, 64)},
}
BASIC |= {"byte": BASIC["uint8"], "rune": BASIC["int32"]}
BOOL, INT, RUNE, BYTE, FLOAT, STRING, ERROR = (
    BASIC[x] for x in ("bool", "int", "rune", "byte", "float64", "string", "error")
)
NIL = GoType("nil", "nil")
# By the type that each takes when nothing asks for another. Of two numbers, the later wins.
UNTYPED = {x: GoType(f"untyped {x.name}", "untyped") for x in (BOOL, STRING, INT, RUNE, FLOAT)}
DEFAULTS = {untyped: default for default, untyped in UNTYPED.items()}
STANDARD_INTERFACES = {
    *("io.Reader", "io.Writer", "io.Closer", "io.ReadCloser", "io.WriteCloser", "io.ReadWriter"),
    *("context.Context", "fmt.Stringer", "net.Conn", "net.Listener", "reflect.Type"),
    *("net/http.Handler", "net/http.ResponseWriter", "sort.Interface"),
}
