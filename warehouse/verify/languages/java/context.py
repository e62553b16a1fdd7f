"""What the lowering of one Java method shares: its variables, and conversions between types."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import Builder
from warehouse.verify.ir.code import Const
from warehouse.verify.ir.numbers import Numbers
from warehouse.verify.languages.flattened import Place, Variables, refuse
from warehouse.verify.languages.java.classes import Class, File
from warehouse.verify.languages.java.numbers import NULL_POINTER, RULES
from warehouse.verify.languages.java.types import INT, NULL, UNKNOWN, VOID, JavaType, Operand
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

    def file(self, path: str) -> File:
        if path not in self.files:
            self.files[path] = File(self.sources, path, self.renamed)
            pending = [*self.files[path].classes.values()]
            for each in pending:
                pending += each.nested.values()
                if self.classes.setdefault(each.name, each) is not each:
                    refuse(f"two classes named `{each.name}`")
        return self.files[path]


class Located(NamedTuple):
    type: JavaType
    place: Place


class Context:
    def __init__(self, unit: Unit, owner: Class) -> None:
        self.unit, self.owner, self.b = unit, owner, Builder()
        self.numbers = Numbers(self.b, RULES)
        self.scope: ChainMap[str, Located] = ChainMap()
        self.this: Operand | None = None

    @contextmanager
    def block(self) -> Iterator[None]:
        self.scope = self.scope.new_child()
        try:
            yield
        finally:
            self.scope = self.scope.parents

    def bind(self, name: str, given: Operand) -> None:
        """A name that may not be assigned."""
        self.scope[name] = Located(given.type, Variables((given.value,), is_writable=False))

    def declare(self, name: str, given: Operand) -> None:
        variable = self.b.variable(given.type.form, name)
        self.b.assign(variable, given.value)
        self.scope[name] = Located(given.type, Variables((variable,)))

    def load(self, located: Located) -> Operand:
        return Operand(located.type, located.place.load(self.b)[0])

    def check_not_null(self, given: Operand) -> None:
        if given is not self.this:
            self.b.fail_if(self.b.let("is_null", given.value), NULL_POINTER)

    def check_index(self, index: code.Value, within: code.Value, failure: code.Raise) -> None:
        b, length = self.b, self.b.let("length", within, to=INT.form)
        is_outside = b.let("or", b.let("lt", index, Const(0, INT.form)), b.let("le", length, index))
        b.fail_if(is_outside, failure)

    def outside(
        self, name: str, args: Sequence[Operand], gives: JavaType, *, is_real: bool = False
    ) -> Operand:
        """Static types choose the overload, and the class around it says what a name means."""
        where = f" in {self.owner.name}" * (self.owner.name != self.unit.home)
        label = f"{name}<{', '.join(each.type.name for each in args)}>" if args else name
        targets = () if gives == VOID else (self.b.variable(gives.form),)
        values = tuple(each.value for each in args)
        self.b.emit(code.Outside(targets, label + where, values, is_unmodelled=not is_real))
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
        if is_cast or kind == UNKNOWN or kind.is_primitive or not isinstance(to.form, ir.Opaque):
            return self.outside(f"as {to.name}", [given], to)
        is_opaque = isinstance(kind.form, ir.Opaque)
        return Operand(to, value if is_opaque else self.b.let("convert", value, to=to.form))
