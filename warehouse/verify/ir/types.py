"""What a value can be. A new kind of number is a type here, and its operations in each back end."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Bool:
    pass


@dataclass(frozen=True, slots=True)
class Int:
    bits: int | None  # None is unbounded.
    signed: bool = True

    @property
    def least(self) -> int:
        assert self.bits
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def greatest(self) -> int:
        assert self.bits
        return (1 << self.bits - self.signed) - 1

    def wrap(self, number: int) -> int:
        if self.bits is None:
            return number
        return (number - self.least) % (1 << self.bits) + self.least


@dataclass(frozen=True, slots=True)
class Float:
    """IEEE 754, rounding to nearest. All NaNs are one value, and -0 is not 0."""

    bits: int


@dataclass(frozen=True, slots=True)
class Nullable:
    # Says which inputs exist, and does not make another type.
    may_be_null: bool = field(default=False, compare=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Text(Nullable):
    """An immutable string. Its constants hold one Python character for each unit."""

    unit_bits: int  # 8 for UTF-8's bytes, 16 for UTF-16's units, 21 for code points.


@dataclass(frozen=True, slots=True)
class Array(Nullable):
    """A reference to a sequence. Two inputs of one type may be the same one."""

    element: "Type"


@dataclass(frozen=True, slots=True)
class Record(Nullable):
    """A reference to fields, each typed where it is used. Two inputs may be the same one."""

    name: str


@dataclass(frozen=True, slots=True)
class Opaque(Nullable):
    """Anything else. It can be passed on, and asked whether it is null or is another one."""

    name: str = field(default="", compare=False)


Type = Bool | Int | Float | Text | Array | Record | Opaque

BOOL, INTEGER, FLOAT32, FLOAT64 = Bool(), Int(None), Float(32), Float(64)
INT8, INT16, INT32, INT64 = (Int(bits) for bits in (8, 16, 32, 64))
UINT8, UINT16, UINT32, UINT64 = (Int(bits, signed=False) for bits in (8, 16, 32, 64))
ANY = Opaque(may_be_null=True)
