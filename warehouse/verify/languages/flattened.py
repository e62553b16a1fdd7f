"""For languages whose structs are values: each is a row of slots, and lies in some place."""

import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple, NoReturn, Protocol

from tree_sitter import Node

from warehouse.graph.syntax import line_of
from warehouse.verify.ir import code
from warehouse.verify.ir.builder import Builder, UnsupportedError
from warehouse.verify.ir.code import Const, Value, Var
from warehouse.verify.ir.types import Array, Bool, Float, Int, Text, Type

MOST_SLOTS = 64
Row = tuple[Value, ...]


class Slot(NamedTuple):
    path: str  # Such as ".origin.x", or nothing for a plain value.
    type: Type


class Address(NamedTuple):
    """How code that we do not see is told of a place."""

    text: str
    args: Row
    written: tuple[Var, ...] = ()  # Variables, which it cannot reach and so gives back.


class Place(Protocol):
    def load(self, b: Builder) -> Row: ...
    def store(self, b: Builder, row: Row) -> None: ...
    def part(self, start: int, stop: int) -> "Place": ...
    def address(self, b: Builder) -> Address: ...


@dataclass(frozen=True)
class Variables:
    row: Row
    is_writable: bool = True

    def load(self, b: Builder) -> Row:
        return tuple(b.let("copy", x) if self.is_writable else x for x in self.row)

    def store(self, b: Builder, row: Row) -> None:
        for target, value in zip(self.row, row, strict=False):
            if not (self.is_writable and isinstance(target, Var)):
                refuse("a write to a temporary value")
            b.emit(code.Let(target, "copy", (value,)))

    def part(self, start: int, stop: int) -> Place:
        return replace(self, row=self.row[start:stop])

    def address(self, b: Builder) -> Address:
        written = tuple(x for x in self.row if self.is_writable and isinstance(x, Var))
        return Address("", self.load(b), written)


@dataclass(frozen=True)
class Fields:
    owner: Value | None
    slots: tuple[Slot, ...]
    check: Callable[[], object] = tuple  # Guards each use.

    def load(self, b: Builder) -> Row:
        self.check()
        row = tuple(b.variable(x.type) for x in self.slots)
        for target, slot in zip(row, self.slots, strict=True):
            b.emit(code.GetField(target, self.owner, slot.path))
        return row

    def store(self, b: Builder, row: Row) -> None:
        self.check()
        for value, slot in zip(row, self.slots, strict=False):
            b.emit(code.SetField(self.owner, slot.path, value))

    def part(self, start: int, stop: int) -> Place:
        return replace(self, slots=self.slots[start:stop])

    def address(self, b: Builder) -> Address:
        self.check()
        return Address(
            f"at {','.join(x.path for x in self.slots)}", (self.owner,) if self.owner else ()
        )


@dataclass(frozen=True)
class Element:
    array: Value
    index: Value
    check: Callable[[], object] = tuple

    def load(self, b: Builder) -> Row:
        self.check()
        assert isinstance(self.array.type, Array)
        return (b.let("at", self.array, self.index, to=self.array.type.element),)

    def store(self, b: Builder, row: Row) -> None:
        self.check()
        b.emit(code.Store(self.array, self.index, row[0]))

    def part(self, start: int, stop: int) -> Place:
        return self if start < stop else Variables(())

    def address(self, b: Builder) -> Address:
        self.check()
        return Address("at an index", (self.array, self.index))


@dataclass(frozen=True)
class Chosen:
    """An element of an array that is laid out as slots."""

    index: Value
    options: tuple[Place, ...]
    check: Callable[[], object] = tuple

    def load(self, b: Builder) -> Row:
        self.check()
        result = Variables(Variables(self.options[0].load(b)).load(b))
        self._for_each(b, lambda option: result.store(b, option.load(b)))
        return result.row

    def store(self, b: Builder, row: Row) -> None:
        self.check()
        self._for_each(b, lambda option: option.store(b, row))

    def part(self, start: int, stop: int) -> Place:
        return replace(self, options=tuple(x.part(start, stop) for x in self.options))

    def address(self, b: Builder) -> Address:
        refuse("the address of an array's element")

    def _for_each(self, b: Builder, use: Callable[[Place], None]) -> None:
        for at, option in enumerate(self.options):
            b.when(b.let("eq", self.index, Const(at, self.index.type)), partial(use, option))


def elements(whole: Place, count: int, width: int) -> tuple[Place, ...]:
    return tuple(whole.part(at * width, (at + 1) * width) for at in range(count))


def prefixed(prefix: str, slots: Sequence[Slot]) -> tuple[Slot, ...]:
    return tuple(Slot(prefix + x.path, x.type) for x in slots)


def zeros(slots: Sequence[Slot]) -> Row:
    blank: dict[type, bool | int | float | str] = {Bool: False, Int: 0, Float: 0.0, Text: ""}
    return tuple(Const(blank.get(type(x.type)), x.type) for x in slots)


def new_variables(b: Builder, slots: Sequence[Slot], name: str = "") -> tuple[Var, ...]:
    return tuple(b.variable(x.type, name + x.path) for x in slots)


def all_of(b: Builder, tests: Sequence[Value]) -> Value:
    result = tests[0] if tests else Const(True, Bool())
    for each in tests[1:]:
        result = b.let("and", result, each)
    return result


def bytes_constant(data: bytes) -> Const:
    return Const(data.decode("latin-1"), Text(8))


def nearest_float(value: Fraction, bits: int) -> float:
    try:
        wide = float(value)
        if bits == 64:
            return wide + 0.0
        if wide != value and not struct.pack("<d", wide)[0] & 1:
            # Rounding to odd first keeps the second rounding right.
            wide = math.nextafter(wide, math.inf if value > wide else -math.inf)
        return float(struct.unpack("<f", struct.pack("<f", wide))[0]) + 0.0
    except OverflowError:
        refuse("a constant too large for a float")


def refuse(construct: str) -> NoReturn:
    raise UnsupportedError(construct)


def refuse_node(node: Node) -> NoReturn:
    refuse(f"the {node.type.replace('_', ' ')} on line {line_of(node)}")


def parts(node: Node | None) -> list[Node]:
    return [x for x in node.named_children if "comment" not in x.type] if node else []


def child(node: Node, field: str) -> Node:
    return node.child_by_field_name(field) or refuse_node(node)


def has_token(node: Node, token: str) -> bool:
    return any(x.type == token for x in node.children)


def descendants(node: Node) -> list[Node]:
    found = [node]
    for each in found:
        found += each.named_children
    return found


def spelling(node: Node | None) -> str:
    """Its tokens, without comments or layout."""
    if node is None or "comment" in node.type:
        return ""
    if not node.children or node.type.endswith("string_literal"):
        return (node.text or b"").decode()
    return " ".join(filter(None, map(spelling, node.children)))
