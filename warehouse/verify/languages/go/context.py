"""The state of one Go function's lowering, and values that cross into code we do not see."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import Builder
from warehouse.verify.ir.code import Const, Value, Var
from warehouse.verify.ir.numbers import Numbers
from warehouse.verify.languages.flattened import (
    Fields,
    Place,
    Row,
    Variables,
    new_variables,
    prefixed,
    refuse,
    zeros,
)
from warehouse.verify.languages.go import constants, types
from warehouse.verify.languages.go.numbers import RULES
from warehouse.verify.languages.go.package import Package
from warehouse.verify.languages.go.types import GoType, Operand

ZERO, ONE = Const(0, ir.INT64), Const(1, ir.INT64)


class StartAgain(Exception):
    """Something was learned that changes how earlier code is lowered."""


@dataclass
class Unit:
    """What a function shares with its callees."""

    package: Package
    boxed: set[int]  # Declarations of variables whose address is taken.
    slice_uses: set[str]  # "shared" and "written". With both, no element is modelled.
    functions: dict[str, code.Function] = field(default_factory=dict)
    open: set[str] = field(default_factory=set)
    assumptions: list[str] = field(default_factory=list)
    covers: set[str] = field(default_factory=set)
    relies_on: set[str] = field(default_factory=set)


class Located(NamedTuple):
    type: GoType
    place: Place
    declaration: Node | None = None  # Of the local variable that it is, or is part of.
    pointer: Value | None = None  # To exactly this.


class Context(ABC):
    def __init__(self, unit: Unit) -> None:
        self.unit, self.package, self.b = unit, unit.package, Builder()
        self.numbers = Numbers(self.b, RULES)
        self.scope: ChainMap[str, Located | Operand] = ChainMap()
        # Counted to see where Go leaves their order open.
        self.reads = self.calls = self.lent_locals = 0

    @abstractmethod
    def value(self, node: Node, hint: GoType | None = None) -> Operand:
        """`hint` is the type that a shifted constant takes. Without one, it is refused."""

    @abstractmethod
    def call(self, node: Node, count: int) -> list[Operand]: ...

    def assume(self, assumption: str) -> None:
        self.unit.assumptions.append(assumption)

    @contextmanager
    def nested(self) -> Iterator[None]:
        outer, self.scope = self.scope, self.scope.new_child()
        try:
            yield
        finally:
            self.scope = outer

    def declare(self, name: Node | None, value: Operand) -> Located:
        if name and name.id in self.unit.boxed:
            found = self.allocate(value)
        else:
            row = new_variables(self.b, value.type.slots, text_of(name) if name else "")
            found = Located(value.type, Variables(row), name)
            found.place.store(self.b, value.row)
        if name and text_of(name) != "_":
            self.scope[text_of(name)] = found
        return found

    def allocate(self, value: Operand) -> Located:
        record = self.b.let("new_record", to=ir.Record(value.type.name, may_be_null=True))
        place = Fields(record, prefixed(value.type.name, value.type.slots))
        place.store(self.b, value.row)
        return Located(value.type, place, pointer=record)

    def load(self, found: Located) -> Operand:
        self.reads += not isinstance(found.place, Variables)
        return Operand(found.type, found.place.load(self.b))

    def zero(self, kind: GoType) -> Operand:
        if kind.kind == "unknown":
            return self.unseen(f"zero {kind.name}", [], kind)
        if kind.kind == "struct":
            return Operand(kind, tuple(x for v in kind.members.values() for x in self.zero(v).row))
        if kind.kind == "array":
            return Operand(kind, self.zero(kind.value).row * kind.count)
        return Operand(kind, zeros(kind.slots))

    def settled(self, value: Operand) -> Operand:
        """With the type that `:=` gives it."""
        if value.type.may_be_constant:
            return self.unseen("default", [value], types.unknown(f"a copy of {value.type.name}"))
        return self.assigned(value, types.DEFAULTS.get(value.type, value.type))

    def assigned(self, value: Operand, to: GoType) -> Operand:
        """As it is once it has been assigned to something of this type."""
        if value.type == to:
            return value
        if value.type.kind == "nil":
            return Operand(to, zeros(to.slots))
        if value.type.kind == "untyped" and value.constant is not None:
            if to.is_basic:
                return constants.typed(value.constant, to)
            if to.kind == "interface":
                value = self.settled(value)
        if to == types.ERROR and value.type.name.startswith("type of a call"):
            self.assume("an outside result that is used as an `error` is declared as one")
            return Operand(to, value.row)
        kind = value.type.kind
        if kind == to.kind != "unknown" and value.type.slots == to.slots:
            return Operand(to, value.row)
        return self.unseen(f"as {to.name}", [value], to)

    def unseen(self, operation: str, args: Sequence[Operand], result: GoType) -> Operand:
        """An operation that cannot fail, and that reads and writes nothing."""
        name, row = self.described(operation, args)
        kinds = [x.type for x in (*row, *result.slots)]
        if any(isinstance(x, ir.Array | ir.Record) for x in kinds):
            return self.outside(operation, args, [result])[0]
        found = (self.b.pure(f"go.{name}{x.path}", *row, to=x.type) for x in result.slots)
        return Operand(result, tuple(found))

    def outside(
        self,
        operation: str,
        args: Sequence[Operand],
        results: Sequence[GoType] = (),
        *,
        written: tuple[Var, ...] = (),
        is_real: bool = False,
    ) -> list[Operand]:
        name, row = self.described(operation, args)
        rows = [new_variables(self.b, x.slots) for x in results]
        after = tuple(self.b.variable(x.type) for x in written)
        targets = (*(x for each in rows for x in each), *after)
        self.b.emit(code.Outside(targets, name, row, is_unmodelled=not is_real or bool(written)))
        Variables(written).store(self.b, after)
        self.reads += 1
        self.lent_locals += bool(written)
        return [Operand(*each) for each in zip(results, rows, strict=True)]

    def described(self, operation: str, args: Sequence[Operand]) -> tuple[str, Row]:
        """A name that holds the static types, since they choose conversions and instances."""
        names, row = [], list[Value]()
        for each in args:
            number = each.constant if each.type.kind == "untyped" else None
            if isinstance(number, Fraction) or (isinstance(number, int) and abs(number) >= 1 << 31):
                names.append(f"{each.type.name} {number}")
                row.append(self.b.pure("go.unseen constant", to=ir.ANY))
                continue
            each = self.settled(each) if each.type.kind == "untyped" else each
            names.append(each.type.name)
            row += each.row
        return f"{operation}[{', '.join(names)}]" if names else operation, tuple(row)

    def use_slices(self, how: str) -> bool:
        """Whether elements are modelled. Slices that overlap only matter once one is written."""
        uses = self.unit.slice_uses
        if how not in uses and how != "read":
            uses.add(how)
            if len(uses) == 2:
                raise StartAgain
        return len(uses) < 2

    def length(self, value: Operand) -> Value:
        b, kind = self.b, value.type
        if kind.kind == "array":
            return Const(kind.count, ir.INT64)
        if kind.kind == "string":
            return b.let("length", value.one, to=ir.INT64)
        if not isinstance(kind.scalar, ir.Array):
            return self.outside("len", [value], [types.INT])[0].one
        is_nil = b.let("is_null", value.one)
        return b.choose(is_nil, lambda: ZERO, lambda: b.let("length", value.one, to=ir.INT64))

    def as_index(self, value: Operand) -> Value:
        """An unsigned one that wraps to below 0 is out of range either way."""
        if value.type.kind == "untyped":
            value = self.assigned(value, types.INT)
        elif value.type.kind != "int":
            value = self.unseen("as an index", [value], types.INT)
        return self.numbers.convert(value.one, ir.INT64)

    def test(self, node: Node) -> Value:
        return self.assigned(self.value(node), types.BOOL).one

    def whole_number(self, node: Node) -> int:
        found = self.value(node).constant
        return refuse("an index that is no constant") if found is None else int(found)
