"""Statements, each of one step, in the order that they run.

No operation fails or depends on a language. A lowering guards each one that could, with the `Raise`
or `Undefined` that its language calls for. So an operation outside its stated domain is a bug of
ours: the interpreter gives up on it, and the solver takes its result as unknown.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from warehouse.verify.ir.types import Type


@dataclass(frozen=True, slots=True)
class Var:
    name: str  # Unique in its function.
    type: Type


@dataclass(frozen=True, slots=True, eq=False)  # 0.0 == -0.0 == False would make them one.
class Const:
    value: bool | int | float | str | None  # None is null.
    type: Type


Value = Var | Const

# Operands have one type unless it says otherwise. A length, index or unit may be of any Int type.
Op = Literal[
    "copy",
    "not",  # Of a Bool, or of an Int's bits. So are the next three.
    "and",
    "or",
    "xor",
    "neg",  # Of an Int, which wraps if bounded, or of a Float. So are the next three.
    "add",
    "sub",
    "mul",
    "add_overflows",  # Whether the exact result is outside a bounded Int. So are the next two.
    "sub_overflows",
    "mul_overflows",
    "div",  # Of Floats.
    "quot",  # Of Ints, by other than 0, wrapping. Towards zero, and its remainder.
    "rem",
    "floor_div",  # Likewise, towards minus infinity.
    "mod",
    "shl",  # By a count from 0 to below the width. `shr` keeps the sign of a signed Int.
    "shr",
    "eq",  # IEEE's for Floats, content for Texts that are not null, identity for references.
    "lt",  # Of Ints, Floats and Texts, which compare by unit. So is the next.
    "le",
    "is_null",
    # To the target's type. Int to Int wraps, to Float rounds, and Float to Int truncates a value
    # that fits. Bool to Int is 0 or 1. Anything to Opaque keeps its type and value, and null.
    "convert",
    "length",  # Of an Array or Text.
    "at",  # (Array or Text, index within it): an element, or a unit.
    "concat",  # Of Texts.
    "slice",  # (Text, start, end), with 0 <= start <= end <= length.
    "new_array",  # (length >= 0, what fills it).
    "new_record",  # (). Its fields are set before they are read.
]


@dataclass(frozen=True, slots=True)
class Let:
    target: Var
    op: Op
    args: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Pure:
    """A function of `library`: no effect or failure, and equal results for equal arguments."""

    target: Var
    name: str
    args: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Store:
    array: Value
    index: Value  # Within it.
    value: Value


@dataclass(frozen=True, slots=True)
class Resize:
    """Elements that it adds are stored before they are read."""

    array: Value
    length: Value


@dataclass(frozen=True, slots=True)
class GetField:
    target: Var
    owner: Value | None  # None for a global or static variable.
    # Two names are two places, so one place must always get one name. It is shown up to any `%`.
    field: str


@dataclass(frozen=True, slots=True)
class SetField:
    owner: Value | None
    field: str
    value: Value


@dataclass(frozen=True, slots=True)
class Call:
    targets: tuple[Var, ...]
    function: str  # A key of `Program.functions`.
    args: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Outside:
    """Code that we do not see. It may return anything, raise, and read or write what it can reach.

    Both versions share it, so `name`, `variant` and `args` must say all that decides what it does.
    """

    targets: tuple[Var, ...]
    name: str
    args: tuple[Value, ...]
    # Such as `+`, `len` or an attribute of an Opaque, which very likely has a meaning that we do
    # not know. It counts in a proof, but no difference may be shown that rests on it.
    is_unmodelled: bool = False
    # Such as the static types that choose an overload. It is not shown, and two variants may well
    # do the same, so it counts in a proof and is no difference in itself.
    variant: str = ""
    if_null: tuple[str, ...] = ()  # The kinds that a trial raises if the first argument is null.
    # Its source is at hand, though not lowered. The other version may spell it out instead.
    is_replaceable: bool = False
    is_for_proofs: bool = False  # It marks where something might happen, and trials pass it by.


@dataclass(frozen=True, slots=True)
class If:
    condition: Value
    then: "Body"
    otherwise: "Body" = ()


@dataclass(frozen=True, slots=True)
class Block:
    label: str
    body: "Body"


@dataclass(frozen=True, slots=True)
class Loop:
    """Repeats until something leaves it."""

    body: "Body"
    line: int = 0


@dataclass(frozen=True, slots=True)
class Leave:
    """Goes on after the enclosing Block of this label."""

    label: str


@dataclass(frozen=True, slots=True)
class Return:
    values: tuple[Value, ...]  # Their types count, and may differ from one Return to the next.


@dataclass(frozen=True, slots=True)
class Raise:
    """Two exceptions are the same if their first kind and their arguments are."""

    kinds: tuple[str, ...]  # Its class, then every class that it inherits from.
    args: tuple[Value, ...] = ()


# The last kind of a Raise whose ancestry we do not know. An Outside that stands for the real
# exception must come just before it, since the solver takes its kinds as they are written.
UNKNOWN_PARENTS = "?"


@dataclass(frozen=True, slots=True)
class Handler:
    # It takes a Raise with any of these, or with none here, everything. Whether it takes what an
    # Outside raised is unknown, and the same in both versions.
    kinds: tuple[str, ...]
    caught: Var  # An Opaque.
    body: "Body"


@dataclass(frozen=True, slots=True)
class Try:
    body: "Body"
    handlers: tuple[Handler, ...] = ()
    cleanup: "Body" = ()  # Runs on every way out, which it resumes unless it leaves by itself.


@dataclass(frozen=True, slots=True)
class Rethrow:
    caught: Var  # Of an enclosing Handler.


@dataclass(frozen=True, slots=True)
class Undefined:
    """An input that gets here in the old version is left out. In the new alone, it differs."""

    why: str


@dataclass(frozen=True, slots=True)
class Unsupported:
    """Nothing is known of an input that gets here, so a proof must show that none does."""

    construct: str
    line: int


Statement = (Let | Pure | Store | Resize | GetField | SetField | Call | Outside) | (
    If | Block | Loop | Leave | Return | Raise | Try | Rethrow | Undefined | Unsupported
)
Body = tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    params: tuple[Var, ...]  # A receiver comes first. Named as in the source, for showing inputs.
    body: Body  # Reaching its end returns nothing. No variable is read before it is set.


@dataclass(frozen=True, slots=True)
class Program:
    """One version of a function, with the callees that were lowered along with it."""

    entry: Function
    functions: Mapping[str, Function]
    assumptions: tuple[str, ...] = ()  # Printed with the verdict, such as "x is an int".
    # Plain names of what was lowered from its definition: callees, constants, classes. A proof
    # holds only if the change left alone all else that this code mentions, and all that that uses.
    covers: frozenset[str] = frozenset()
    # Names that some use left unlowered, as a callee that is also passed on. It outranks `covers`.
    relies_on: frozenset[str] = frozenset()
    inputs_may_alias: bool = True
