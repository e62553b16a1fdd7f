"""The values of expressions, and the places that hold them."""

from dataclasses import dataclass

from warehouse.verify.ir.code import Value, Var
from warehouse.verify.languages.c.types import CType, Pointer


@dataclass(frozen=True, slots=True)
class Scalar:
    """A number, a std::string, a vector, a pointer to a struct, or something opaque."""

    type: CType
    value: Value


@dataclass(frozen=True, slots=True)
class Span:
    """A pointer into an array of numbers."""

    type: Pointer
    array: Value
    offset: Value
    # Of an array that does not outlive the call or cannot be written. Such a pointer is followed
    # while lowering and never stored, so that it cannot dangle.
    is_tracked: bool = False
    marks: Value | None = None  # Which elements are set. Those beyond its length are.
    is_read_only: bool = False


@dataclass(frozen=True, slots=True)
class Address:
    """A pointer to a place that is known while lowering. It is never stored either."""

    type: Pointer
    place: "Place"


@dataclass(frozen=True, slots=True)
class Quoted:
    type: Pointer
    text: str


@dataclass(frozen=True, slots=True)
class Whole:
    """A struct, in a place of its own."""

    type: CType
    place: "Place"


@dataclass(frozen=True, slots=True)
class Blank:
    """What `void` gives, or `nullptr`."""

    type: CType


Operand = Scalar | Span | Address | Quoted | Whole | Blank


@dataclass(frozen=True, slots=True)
class Slot:
    type: CType
    variables: tuple[Var, ...]
    is_set: Var | None = None  # None if it always is.


@dataclass(frozen=True, slots=True)
class Fixed:
    type: CType
    value: Operand


@dataclass(frozen=True, slots=True)
class Cursor:
    """A pointer variable that only moves within one array."""

    type: CType
    start: Span
    offset: Var


@dataclass(frozen=True, slots=True)
class Buffer:
    """A local array of numbers."""

    type: CType
    start: Span


@dataclass(frozen=True, slots=True)
class Element:
    type: CType
    at: Span
    length: Value | None = None  # Of a vector when this was taken: resizing may move it.


@dataclass(frozen=True, slots=True)
class Letter:
    """Of a std::string."""

    type: CType
    string: "Place"
    index: Value


@dataclass(frozen=True, slots=True)
class Field:
    """A global or part of one, or part of what a pointer to a struct points to."""

    type: CType
    owner: Value | None
    path: str
    root: CType | None = None  # What `owner` points to.
    within: tuple[CType, ...] = ()  # Structs that it is embedded in, which a pointer could reach.


@dataclass(frozen=True, slots=True)
class Group:
    """A local struct, or an array whose elements are separate variables."""

    type: CType
    parts: dict[str | int, "Place"]


@dataclass(frozen=True, slots=True)
class Chosen:
    type: CType
    index: Value  # Within the options.
    options: tuple["Place", ...]


@dataclass(frozen=True, slots=True)
class Remote:
    """Reached through a name or a type that we cannot see."""

    type: CType
    name: str
    args: tuple[Value, ...] = ()


@dataclass(frozen=True, slots=True)
class Unusable:
    """A name that hides outer ones: a caught exception, or a variable that a jump may pass by."""

    type: CType


Place = (
    Slot | Fixed | Cursor | Buffer | Element | Letter | Field | Group | Chosen | Remote | Unusable
)
