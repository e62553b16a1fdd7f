"""The methods of std::vector and std::string, and printing to a stream."""

from functools import partial

from tree_sitter import Node

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.c import places as p
from warehouse.verify.languages.c import syntax, types
from warehouse.verify.languages.c.effects import Effect
from warehouse.verify.languages.c.expressions import Expressions
from warehouse.verify.languages.c.memory import ONE, ZERO, values_of, zero
from warehouse.verify.languages.c.places import Operand, Place, Scalar
from warehouse.verify.languages.c.standard_names import exception_kinds
from warehouse.verify.languages.c.syntax import child, text
from warehouse.verify.languages.c.types import STRING, Number, Vector

_NOTHING = p.Blank(types.VOID)
_STREAMS = ("std::cout", "std::cerr", "std::clog")


class Containers(Expressions):
    def container_method(self, owner: Place, name: str, args: list[Operand]) -> Place | Operand:
        b, whole = self.b, values_of(self.load(owner))[0]
        if isinstance(owner.type, Vector):
            self.touch_vector(whole, is_write=False)
        length = self.length(whole)
        match name, args:
            case "size" | "length", []:
                return self.convert(Scalar(types.LONG, length), types.SIZE)
            case "empty", []:
                return Scalar(types.BOOL, b.let("eq", length, ZERO))
            case "at", [position]:
                index = self.index(position)
                self._throw_if(self.is_outside(index, length), "std::out_of_range")
                return self.element(owner, index)
            case "front" | "back", []:
                last = self._last(length)
                return self.element(owner, last if name == "back" else ZERO)
        if isinstance(owner.type, Vector):
            return self._change_vector(owner.type, whole, name, args)
        return self._string_method(owner, whole, name, args)

    def new_container(self, kind: types.CType, args: list[Operand]) -> Place:
        place = self.blank(kind, is_set=True)
        if len(args) == 1 and not isinstance(args[0].type, Number):
            self.store(place, self.convert(args[0], kind))
        elif args and isinstance(kind, Vector):
            self._change_vector(kind, values_of(self.load(place))[0], "resize", args)
        elif args:
            raise UnsupportedError(f"such a constructor of `{kind}`")
        return place

    def printed(self, node: Node) -> Operand | None:
        """A whole statement of the form `std::cout << a << b`."""
        items, stream = [], node
        while stream.type == "binary_expression" and text(child(stream, "operator")) == "<<":
            items.append(child(stream, "right"))
            stream = child(stream, "left")
        name = self.standard(stream)
        if name not in _STREAMS or not node.parent or node.parent.type != "expression_statement":
            return None
        lowered = [self.watched(partial(self._printable, each)) for each in reversed(items)]
        if len(items) > 1 and any(x.mode != "read" for _, effects in lowered for x in effects):
            raise UnsupportedError("a side effect among what is printed")
        for (kind, values), _ in lowered:
            self.b.emit(code.Outside((), f"{name} << {kind}", values))
        self.effects.append(Effect("write"))
        return _NOTHING

    def standard(self, name: Node) -> str:
        """What it is called outside this file, or nothing if the file may declare it."""
        if name.type not in syntax.NAMES or self.unit.find(name, self.scope) != []:
            return ""
        return self.unit.standard_name(name)

    def _printable(self, node: Node) -> tuple[str, tuple[Value, ...]]:
        if self.standard(node) == "std::endl":
            return "std::endl", ()
        item = self.value(node)
        if isinstance(item, p.Quoted) or item.type == STRING:
            return "text", (self.string(item),)
        if isinstance(item.type, Number) and not item.type.base:
            return str(item.type), values_of(item)
        raise UnsupportedError(f"printing a `{item.type}`")

    def _change_vector(self, kind: Vector, array: Value, name: str, args: list[Operand]) -> Operand:
        b, length = self.b, self.length(array)
        self.touch_vector(array, is_write=True)
        match name, args:
            case "push_back" | "emplace_back", [item]:
                value = self.number(item, kind.element)
                self.undefined_if(b.let("add_overflows", length, ONE), "memory runs out")
                b.emit(code.Resize(array, b.let("add", length, ONE)))
                b.emit(code.Store(array, length, value))
            case "pop_back", []:
                b.emit(code.Resize(array, self._last(length)))
            case "clear", []:
                b.emit(code.Resize(array, ZERO))
            case "resize", [size, *given] if len(given) < 2 and types.is_integer(size.type):
                end = self.index(size)
                filler = self.number(given[0], kind.element) if given else zero(kind.element.held)
                self._throw_if(b.let("lt", end, ZERO), "std::length_error")
                b.emit(code.Resize(array, end))
                self.count_up(length, end, lambda at: b.emit(code.Store(array, at, filler)))
            case _:
                raise UnsupportedError(f"`std::vector::{name}`")
        self.assume("memory does not run out")
        return _NOTHING

    def _string_method(self, owner: Place, whole: Value, name: str, args: list[Operand]) -> Operand:
        b, length = self.b, self.length(whole)
        changed: Value
        match name, args:
            case "substr", [first, *given] if len(given) < 2:
                start = self.index(first)
                self._throw_if(self.is_outside(start, length, may_be_end=True), "std::out_of_range")
                count = self.index(given[0]) if given else length
                is_all = self.is_outside(count, b.let("sub", length, start))
                end = b.choose(is_all, lambda: length, lambda: b.let("add", start, count))
                return Scalar(STRING, b.let("slice", whole, start, end))
            case "push_back", [item]:
                changed = b.let("concat", whole, self.string(self.convert(item, types.CHAR)))
            case "append", [item]:
                changed = b.let("concat", whole, self.string(item))
            case "pop_back", []:
                changed = b.let("slice", whole, ZERO, self._last(length))
            case "clear", []:
                changed = Const("", ir.Text(8))
            case _:
                raise UnsupportedError(f"`std::string::{name}`")
        self.store(owner, Scalar(STRING, changed))
        return _NOTHING

    def _last(self, length: Value) -> Value:
        self.undefined_if(self.b.let("eq", length, ZERO), "the end of an empty container")
        return self.b.let("sub", length, ONE)

    def _throw_if(self, condition: Value, exception: str) -> None:
        self.b.when(condition, lambda: self.throw(code.Raise(exception_kinds(exception))))
