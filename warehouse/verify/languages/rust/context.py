"""The state of one Rust function's lowering: scopes, ownership and code that we do not see."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from tree_sitter import Node

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import FALSE, TRUE, Builder
from warehouse.verify.ir.code import Const, Value, Var
from warehouse.verify.ir.numbers import Numbers
from warehouse.verify.languages.flattened import Row, Variables, new_variables, refuse, zeros
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.inference import Inference
from warehouse.verify.languages.rust.module import Generics, Module
from warehouse.verify.languages.rust.numbers import PANIC, RULES
from warehouse.verify.languages.rust.types import TAG, Located, Operand, Ty, is_owned

T = TypeVar("T")
IS_DEBUG = Var("debug build", ir.BOOL)
NOTHING, DIVERGED = Operand(types.UNIT), Operand(types.NEVER)


@dataclass
class Unit:
    """What a function shares with its callees."""

    module: Module
    functions: dict[str, code.Function] = field(default_factory=dict)
    open: set[str] = field(default_factory=set)  # Being lowered, or found not to lower.
    assumptions: dict[str, None] = field(default_factory=dict)
    covers: set[str] = field(default_factory=set)
    relies_on: set[str] = field(default_factory=set)
    macro_bodies: dict[int, Node] = field(default_factory=dict)
    depends_on_build: bool = False


class Context(ABC):
    def __init__(self, unit: Unit, inference: Inference, generics: Generics) -> None:
        self.unit, self.module, self.types, self.generics = unit, unit.module, inference, generics
        self.b = Builder()
        self.numbers = Numbers(self.b, RULES)
        self.scope: ChainMap[str, Located | Operand] = ChainMap()
        self.result = types.UNIT
        self._is_live: dict[Value, Var] = {}
        self._owners: dict[str, list[list[Var]]] = {"locals": [], "temporaries": []}

    @abstractmethod
    def value(self, node: Node) -> Operand: ...

    def assume(self, assumption: str) -> None:
        self.unit.assumptions[assumption] = None

    def type(self, node: Node) -> Ty:
        return self.module.type(node, self.generics)

    def in_debug_build(self, write: Callable[[], object]) -> None:
        self.unit.depends_on_build = True
        self.b.when(IS_DEBUG, write)

    def panic_if(self, condition: Value) -> None:
        self.b.fail_if(condition, PANIC)

    def nested(self, write: Callable[[], T]) -> T:
        outer, self.scope = self.scope, self.scope.new_child()
        try:
            return self._dropping("locals", write)
        finally:
            self.scope = outer

    def full(self, write: Callable[[], T]) -> T:
        """Temporaries are dropped at its end."""
        return self._dropping("temporaries", write)

    def drop_temporaries(self) -> None:
        """Before the end of their statement."""
        for each in (x for row in reversed(self._owners["temporaries"]) for x in row):
            self._drop([each])
            self.b.assign(self._is_live[each], FALSE)

    def own(self, value: Operand, owner: str, *, is_mutable: bool = False) -> Located:
        if value.type.has_drop:
            refuse("a value whose type implements `Drop`")
        slots = value.type.slots
        row = new_variables(self.b, slots)
        if owned := [x for x, slot in zip(row, slots, strict=True) if is_owned(slot)]:
            self._owners[owner].append(owned)
            self._is_live |= {x: self.b.variable(ir.BOOL) for x in owned}
        self._set(row, self.row_of(value))
        return Located(value.type, Variables(row, is_mutable))

    def take(self, found: Located) -> Operand:
        """Moves or copies it."""
        row = Variables(found.place.load(self.b)).load(self.b)
        if isinstance(found.place, Variables):
            for flag in filter(None, map(self._is_live.get, found.place.row)):
                self.b.assign(flag, FALSE)
            return Operand(found.type, row)
        return Operand(found.type, self.valid(found.type, row))

    def overwrite(self, target: Located, value: Operand) -> None:
        row, place = self.row_of(self.coerced(value, target.type)), target.place
        if target.type.has_drop:
            refuse("a value whose type implements `Drop`")
        if isinstance(place, Variables) and place.is_writable:
            write = self.b.written(partial(self._set, place.row, row))
            drop = self.b.written(partial(self._drop, place.row))
        else:
            write = self.b.written(partial(place.store, self.b, row))
            is_dropped = any(map(is_owned, target.type.slots)) and not self.is_unseen(target)
            drop = self.b.written(partial(self._drop_in, target) if is_dropped else None)
        # The new value is put in place even if dropping the old one panics.
        for each in (code.Try(drop, cleanup=write),) if drop else write:
            self.b.emit(each)

    @abstractmethod
    def is_unseen(self, found: Located) -> bool: ...

    def row_of(self, value: Operand) -> Row:
        return (
            refuse("a mutable reference or a subslice that is kept") if value.target else value.row
        )

    def valid(self, kind: Ty, row: Row) -> Row:
        """Reads any bits as some value of the type, in the one form that such a value has."""
        b = self.b
        if kind.kind == "char":
            is_surrogate = b.let(
                "eq", b.let("shr", row[0], Const(11, ir.UINT32)), Const(27, ir.UINT32)
            )
            is_bad = b.let("or", is_surrogate, b.let("lt", Const(0x10FFFF, ir.UINT32), row[0]))
            return (b.choose(is_bad, lambda: Const(0, ir.UINT32), lambda: row[0]),)
        if kind.kind == "&":
            return self.valid(kind.inner, row)
        if kind.kind == "array":
            kind = types.tuple_of([kind.inner] * kind.count)
        if kind.kind not in ("tuple", "struct", "enum"):
            return row
        inner = [self.valid(x, row[slice(*kind.span(at))]) for at, x in enumerate(kind.args)]
        if kind.kind != "enum":
            return tuple(x for each in inner for x in each)
        last = Const(len(inner) - 1, TAG)
        tag = b.choose(b.let("lt", row[0], last), lambda: row[0], lambda: last)
        result = Variables(Variables((tag, *zeros(kind.slots[1:]))).load(b))
        for at, each in enumerate(inner):
            if each:
                b.when(
                    self.is_variant(tag, at), partial(result.part(*kind.span(at)).store, b, each)
                )
        return result.row

    def is_variant(self, tag: Value, position: int) -> Value:
        return self.b.let("eq", tag, Const(position, TAG))

    def variant(self, kind: Ty, position: int, row: Row = ()) -> Operand:
        blank, (start, stop) = zeros(kind.slots), kind.span(position)
        return Operand(kind, (Const(position, TAG), *blank[1:start], *row, *blank[stop:]))

    @abstractmethod
    def coerced(self, value: Operand, to: Ty) -> Operand: ...

    def outside(
        self, name: str, args: Sequence[Operand], result: Ty, *, is_real: bool = False
    ) -> Operand:
        names, row, written = [], list[Value](), list[Var]()
        for each in args:
            self.types.expose(each.type)
            names.append(self.types.resolved(each.type).name)
            if each.target:
                at = each.target.place.address(self.b)
                names[-1] += f" {at.text}".rstrip()
                row += [*at.args, *(each.target.window or ())]
                written += at.written
            row += each.row
        if result.has_drop:
            refuse("a value whose type implements `Drop`")
        found, after = (
            new_variables(self.b, result.slots),
            [self.b.variable(x.type) for x in written],
        )
        name = f"{name}[{', '.join(names)}]" + (
            f" -> {result.name}" if result.kind != "hole" else ""
        )
        is_real = is_real and not written and not any(x.target for x in args)
        self.b.emit(code.Outside((*found, *after), name, tuple(row), is_unmodelled=not is_real))
        Variables(tuple(written)).store(self.b, tuple(after))
        return Operand(result, self.valid(result, found))

    def unseen(
        self, node: Node, name: str, args: Sequence[Operand], *, is_real: bool = False
    ) -> Operand:
        origin = f"{name}({', '.join(x.type.name for x in args)})"
        return self.outside(name, args, self.types.unseen((node.id, name), origin), is_real=is_real)

    def _set(self, targets: Row, row: Row) -> None:
        Variables(targets).store(self.b, row)
        for flag in filter(None, map(self._is_live.get, targets)):
            self.b.assign(flag, TRUE)

    def _drop(self, row: Sequence[Value]) -> None:
        for each in row:
            if flag := self._is_live.get(each):
                self.b.when(flag, partial(self._drop_one, each))

    def _drop_in(self, target: Located) -> None:
        for each, slot in zip(self.take(target).row, target.type.slots, strict=False):
            if is_owned(slot):
                self._drop_one(each)

    def _drop_one(self, value: Value) -> None:
        drop = code.Outside((), "drop, if it is still owned", (value,), is_unmodelled=True)
        self.b.emit(code.If(self.b.let("is_null", value), (), (drop,)))

    def _dropping(self, owner: str, write: Callable[[], T]) -> T:
        outer, self._owners[owner] = self._owners[owner], []
        results: list[T] = []
        try:
            body = self.b.written(lambda: results.append(write()))
            owned = [x for each in reversed(self._owners[owner]) for x in each]
        finally:
            self._owners[owner] = outer
        for each in owned:
            self.b.assign(self._is_live[each], FALSE)
            self.b.assign(each, Const(None, each.type))
        if owned:
            self.assume("temporaries are dropped as in the editions up to 2021")
            body = (code.Try(body, cleanup=self.b.written(partial(self._drop, owned))),)
        for statement in body:
            self.b.emit(statement)
        return results[0]


class Join:
    """The value of an expression that has several ends."""

    def __init__(self, lowering: Context) -> None:
        self._lowering = lowering
        self._found: Operand | None = None

    def give(self, value: Operand) -> None:
        lowering = self._lowering
        if value.type.kind == "never":
            return
        if not self._found:
            self._found = Operand(value.type, new_variables(lowering.b, value.type.slots))
        row = lowering.row_of(lowering.coerced(value, self._found.type))
        Variables(self._found.row).store(lowering.b, row)

    def value(self) -> Operand:
        return self._found or DIVERGED
