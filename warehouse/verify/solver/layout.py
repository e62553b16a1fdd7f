"""Divides the heap into parts that cannot overlap, before anything is run.

What never reaches a caller or outside code lies in a private region, which no verdict compares.
"""

from collections.abc import Hashable, Iterator, Mapping
from typing import Literal, NamedTuple

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Body, Function, Program, Statement, Value, Var
from warehouse.verify.ir.types import BOOL, INTEGER, Array, Int, Nullable, Opaque, Record, Type
from warehouse.verify.ir.walking import assigned_by, statements_in
from warehouse.verify.solver import flow

SHARED = "shared"


class Part(NamedTuple):
    region: Hashable
    holds: Literal["field", "global", "elements", "length", "class", "count"]
    type: Type  # Of a field, or of an array's elements.
    name: str = ""


def count_in(region: Hashable) -> Part:
    return Part(region, "count", INTEGER)


class Version:
    """One program, run from `entry`. A call of a function in `paired` counts as an outside call."""

    def __init__(self, program: Program, entry: Function, paired: Mapping[str, str]) -> None:
        self.program, self.entry, self.paired = program, entry, paired
        self.functions = [program.entry, *flow.called_from(program, program.entry.body).values()]
        self.liveness = flow.Liveness()
        self._parents: dict[Hashable, Hashable] = {}
        self._contents: dict[Hashable, Hashable] = {SHARED: SHARED}
        for function in self.functions:
            self.liveness.add(function)
        for function in (program.entry, *(program.functions[name] for name in paired)):
            for param in function.params:
                self._link(function, param, SHARED)
            for step in statements_in(function.body):
                for value in step.values if isinstance(step, code.Return) else ():
                    self._link(function, value, SHARED)
        for function, statement in self.statements():
            self._follow(function, statement)

    def statements(self) -> Iterator[tuple[Function, Statement]]:
        return ((each, step) for each in self.functions for step in statements_in(each.body))

    def reached_from(self, function: Function, body: Body) -> Iterator[tuple[Function, Statement]]:
        yield from ((function, step) for step in statements_in(body))
        for callee in flow.called_from(self.program, body).values():
            yield from ((callee, step) for step in statements_in(callee.body))

    def is_outside(self, step: Statement) -> bool:
        is_paired = isinstance(step, code.Call) and step.function in self.paired
        return is_paired or isinstance(step, code.Outside)

    def are_apart(self, function: Function, one: Value, other: Value) -> bool:
        """Whether they are references that cannot be to one object."""
        is_reference = all(isinstance(x.type, Array | Record | Opaque) for x in (one, other))
        return is_reference and self._region(function, one) != self._region(function, other)

    def parts(self, function: Function, step: Statement) -> tuple[Part, ...]:
        """Those that a statement reads or writes."""
        match step:
            case code.GetField(value, owner, name) | code.SetField(owner, name, value):
                holds: Literal["field", "global"] = "field" if owner else "global"
                return (Part(self._region(function, owner), holds, value.type, name),)
            case code.Let(target, "new_record") if isinstance(target.type, Record):
                region = self._region(function, target)
                return (Part(region, "class", BOOL, target.type.name), count_in(region))
            case code.Let(target, "new_array"):
                return (*self._of_array(function, target), count_in(self._region(function, target)))
            case code.Store(array) | code.Resize(array):
                return self._of_array(function, array)
            case code.Let(_, "at" | "length", (array, *_)) if isinstance(array.type, Array):
                return self._of_array(function, array)
        return ()

    def written(self, function: Function, step: Statement) -> tuple[Part, ...]:
        match step:
            case code.SetField() | code.Let(_, "new_record" | "new_array"):
                return self.parts(function, step)
            case code.Store():
                return self.parts(function, step)[:1]
            case code.Resize():
                return self.parts(function, step)[1:]
        return ()

    def _of_array(self, function: Function, array: Value) -> tuple[Part, Part]:
        if not isinstance(array.type, Array):
            raise UnsupportedError("an element of what is no array")
        region, element = self._region(function, array), array.type.element
        return Part(region, "elements", element), Part(region, "length", element)

    def _follow(self, function: Function, step: Statement) -> None:
        """Values that may meet get one region, as in Steensgaard's analysis."""
        match step:
            case code.Let(value, "copy" | "convert", (other,)):
                if isinstance(other.type, Array | Record | Opaque):
                    self._link(function, value, self._region(function, other))
            case (
                code.Let(value, "at", (owner, _))
                | code.Let(owner, "new_array", (_, value))
                | code.Store(owner, _, value)
            ):
                self._link(function, value, self._content(self._region(function, owner)))
            case code.GetField(value, holder) | code.SetField(holder, _, value):
                self._link(function, value, self._content(self._region(function, holder)))
            case code.Call() if not self.is_outside(step):
                callee = self.program.functions[step.function]
                for arg, param in zip(step.args, callee.params, strict=True):
                    self._link(function, arg, self._region(callee, param))
                for position, target in enumerate(step.targets):
                    self._link(function, target, (id(callee), position))
            case code.Return(values):
                for position, each in enumerate(values):
                    self._link(function, each, (id(function), position))
            case code.Call() | code.Outside() | code.Raise():
                for seen in (*step.args, *assigned_by(step)):
                    self._link(function, seen, SHARED)

    def _region(self, function: Function, value: Value | None) -> Hashable:
        if value is None or isinstance(value.type, Opaque):
            return SHARED
        return self._root((id(self), id(function), value))

    def _content(self, region: Hashable) -> Hashable:
        return self._contents.setdefault(region, ("content", region))

    def _link(self, function: Function, value: Value, region: Hashable) -> None:
        if isinstance(value, Var) and isinstance(value.type, Array | Record | Opaque):
            self._unite(self._region(function, value), region)

    def _unite(self, one: Hashable, other: Hashable) -> None:
        kept, lost = sorted((self._root(one), self._root(other)), key=lambda x: x != SHARED)
        if kept != lost:
            self._parents[lost] = kept
            if content := self._contents.pop(lost, None):
                self._unite(self._contents.setdefault(kept, content), content)

    def _root(self, region: Hashable) -> Hashable:
        while region in self._parents:
            region = self._parents[region]
        return region


class Layout:
    """What the two versions must agree on."""

    def __init__(self, old: Version, new: Version) -> None:
        self.old, self.new = old, new
        steps = [(v, *each) for v in (old, new) for each in v.statements()]
        parts = [part for v, function, step in steps for part in v.parts(function, step)]
        written = (part for v, function, step in steps for part in v.written(function, step))
        self.written = [part for part in dict.fromkeys(written) if part.region == SHARED]
        self.shared = [x for x in dict.fromkeys(parts) if x.region == SHARED and x.holds != "count"]
        self.nullable = {part for part in parts if may_be_null(part.type)}
        statements = [step for _, _, step in steps]
        self.caught_kinds = sorted(
            {k for x in statements if isinstance(x, code.Try) for h in x.handlers for k in h.kinds}
        )
        self.index = _index_type({kind for step in statements for kind in _positions(step)})
        self.has_loops = any(isinstance(step, code.Loop) for step in statements)
        types: dict[Part, Type] = {}
        for part in parts:
            if part.name and types.setdefault(part._replace(type=BOOL), part.type) != part.type:
                raise UnsupportedError(f"`{part.name}`, which is used as two types")


def may_be_null(kind: Type) -> bool:
    return isinstance(kind, Nullable) and kind.may_be_null


def _positions(step: Statement) -> Iterator[Type]:
    match step:
        case code.Let(target, "length"):
            yield target.type
        case code.Let(_, "at" | "slice", (_, *positions)):
            yield from (each.type for each in positions)
        case code.Let(_, "new_array", (size, _)) | code.Store(_, size) | code.Resize(_, size):
            yield size.type


def _index_type(used: set[Type]) -> Int:
    """The narrowest that holds every length, since narrow bit-vectors are solved sooner."""
    kinds = [kind for kind in used if isinstance(kind, Int)]
    if not kinds or any(kind.bits is None for kind in kinds):
        return INTEGER
    widest = max(kind.greatest.bit_length() + 1 for kind in kinds)
    return Int(32 if widest <= 32 else 64 if widest <= 65 else widest)
