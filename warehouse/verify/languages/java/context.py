"""What the lowering of one Java method shares: its variables, and conversions between types."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import Builder
from warehouse.verify.ir.code import Const
from warehouse.verify.ir.numbers import Numbers
from warehouse.verify.languages.flattened import Place, Variables, refuse
from warehouse.verify.languages.java.classes import Class, File, Method
from warehouse.verify.languages.java.numbers import NULL_POINTER, RULES
from warehouse.verify.languages.java.types import (
    BOOLEAN,
    INT,
    NULL,
    STRING,
    UNKNOWN,
    VOID,
    JavaType,
    Operand,
)
from warehouse.verify.sources import Sources


@dataclass
class Unit:
    """One version's entry and callees."""

    sources: Sources
    renamed: Mapping[str, str]
    refused: set[str]  # Callees that turned out not to lower whole.
    home: str = ""  # The entry's class.
    files: dict[str, File] = field(default_factory=dict)
    classes: dict[str, Class] = field(default_factory=dict)  # Of those files, by name.
    functions: dict[str, code.Function] = field(default_factory=dict)
    begun: set[str] = field(default_factory=set)
    assumptions: dict[str, None] = field(default_factory=dict)
    covers: set[str] = field(default_factory=set)
    relies_on: set[str] = field(default_factory=set)
    widens_strings: bool = False  # To Object or the like, which loses their identity.
    compares_objects: bool = False

    def file(self, path: str) -> File:
        if path not in self.files:
            self.files[path] = File(self.sources, path, self.renamed)
            pending = [*self.files[path].classes.values()]
            for each in pending:
                pending += each.nested.values()
                if self.classes.setdefault(each.name, each) is not each:
                    refuse(f"two classes named `{each.name}`")
        return self.files[path]


class Unseen(NamedTuple):
    """A field or element of something that is not modelled."""

    name: str
    args: tuple[Operand, ...]


class Located(NamedTuple):
    type: JavaType
    place: Place | Unseen


class Context:
    def __init__(self, unit: Unit, owner: Class) -> None:
        self.unit, self.owner, self.b = unit, owner, Builder()
        self.numbers = Numbers(self.b, RULES)
        self.scope: ChainMap[str, Located] = ChainMap()
        self.this: Operand | None = None
        self.joined: dict[code.Value, list[Operand]] = {}  # The objects in each concatenation.

    @contextmanager
    def block(self) -> Iterator[None]:
        self.scope = self.scope.new_child()
        try:
            yield
        finally:
            self.scope = self.scope.parents

    def assume(self, assumption: str) -> None:
        self.unit.assumptions[assumption] = None

    def takes_strings_by_value(self) -> None:
        self.assume("outside code does not tell equal strings apart by identity")

    def bind(self, name: str, given: Operand) -> None:
        """A name that may not be assigned."""
        self.scope[name] = Located(given.type, Variables((given.value,), is_writable=False))

    def declare(self, name: str, given: Operand) -> None:
        variable = self.b.variable(given.type.form, name)
        self.b.assign(variable, given.value)
        self.scope[name] = Located(given.type, Variables((variable,)))

    def load(self, located: Located) -> Operand:
        kind, place = located
        if isinstance(place, Unseen):
            return self.outside(f"read {place.name}", place.args, kind)
        return Operand(kind, place.load(self.b)[0])

    def check_not_null(self, given: Operand) -> None:
        if given is not self.this:
            self.b.fail_if(self.b.let("is_null", given.value), NULL_POINTER)

    def check_index(self, index: code.Value, within: code.Value, failure: code.Raise) -> None:
        b, length = self.b, self.b.let("length", within, to=INT.form)
        is_outside = b.let("or", b.let("lt", index, Const(0, INT.form)), b.let("le", length, index))
        b.fail_if(is_outside, failure)

    def outside(
        self,
        name: str,
        args: Sequence[Operand],
        gives: JavaType,
        *,
        is_real: bool = False,
        variant: str = "",
        among: Sequence[Method] = (),
    ) -> Operand:
        """Static types choose the overload, and the class around it says what a name means.

        A name like `.size` is a method of the first argument. `among` has the methods that it may
        be, as far as we see them.
        """
        if any(each.type == VOID for each in args):
            refuse("a value of a type that is not known")
        where = f" in {self.owner.name}" * (self.owner.name != self.unit.home)
        variant += f"({', '.join(each.type.name for each in args)}){where}"
        needs_receiver = name.startswith(".") and not any(each.is_static for each in among)
        if_null = NULL_POINTER.kinds if needs_receiver else ()
        is_replaceable = any(each.has_body for each in among)
        targets = () if gives == VOID else (self.b.variable(gives.form),)
        values = tuple(each.value for each in args)
        self.b.emit(
            code.Outside(targets, name, values, not is_real, variant, if_null, is_replaceable)
        )
        return Operand(gives, targets[0] if targets else Const(None, ir.ANY))

    def converted(self, given: Operand, to: JavaType, *, is_cast: bool = False) -> Operand:
        """The code compiles, so an assignment between primitives does what a cast would."""
        kind, value = given
        if VOID in (kind, to) or to in (UNKNOWN, NULL):
            refuse("a value of a type that is not known")
        if kind == to:
            return given
        if kind == NULL:
            return Operand(to, Const(None, to.form))
        if isinstance(to.form, ir.Int | ir.Float) and kind.is_number:
            if isinstance(kind.form, ir.Float) and to.form in (ir.INT8, ir.INT16, ir.UINT16):
                value = self.numbers.convert(value, ir.INT32)
            return Operand(to, self.numbers.convert(value, to.form))
        is_direct = kind == UNKNOWN and to in (BOOLEAN, INT, STRING) and not is_cast
        if is_direct and (call := self.b.take_back(value)):  # Trials can then choose its result.
            result = self.b.variable(to.form)
            self.b.emit(replace(call, targets=(result,), variant=f"{call.variant} as {to.name}"))
            return Operand(to, result)
        if is_cast or kind == UNKNOWN or kind.is_primitive or not isinstance(to.form, ir.Opaque):
            return self.outside(f"({to.name.strip()})", [given], to, variant=to.name)
        self.unit.widens_strings |= kind == STRING
        is_opaque = isinstance(kind.form, ir.Opaque)
        return Operand(to, value if is_opaque else self.b.let("convert", value, to=to.form))
