"""Where a Go expression's value lies: names, fields, elements and what pointers point to."""

from collections import ChainMap
from dataclasses import dataclass
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import Builder
from warehouse.verify.ir.code import Value
from warehouse.verify.languages.flattened import (
    Address,
    Chosen,
    Element,
    Fields,
    Place,
    Row,
    Variables,
    child,
    elements,
    parts,
    prefixed,
    refuse,
)
from warehouse.verify.languages.go import constants, types
from warehouse.verify.languages.go.context import ZERO, Located, StartAgain
from warehouse.verify.languages.go.numbers import NIL_POINTER, OUT_OF_RANGE
from warehouse.verify.languages.go.operators import Operators
from warehouse.verify.languages.go.package import names_of, pointer_to, specs
from warehouse.verify.languages.go.types import GoType, Operand

_NO_OVERLAP = "no pointer points into a struct, array or slice, or at a package's variable"
_NO_SLICE_OVERLAP = "two slices that come from outside are the same or do not overlap"


@dataclass(frozen=True)
class Unseen:
    """A part of something whose layout we do not model."""

    lowering: "Places"
    base: Located
    step: str
    args: tuple[Operand, ...]
    type: GoType

    def load(self, b: Builder) -> Row:
        step, args = self.step, [self.lowering.load(self.base), *self.args]
        if step.startswith(".") and _is_addressable(self.base.place):
            # It may be a method value, which keeps a pointer to its receiver.
            if self.base.type.kind == "unknown":
                self.lowering.assume("no method value points to a variable of an unseen type")
            else:
                self.lowering.box(self.base)
                at = self.base.place.address(b)
                step, args = f"{at.text} {step}", [*args, Operand(self.base.type, at.args)]
        return self.lowering.outside(step, args, [self.type])[0].row

    def store(self, b: Builder, row: Row) -> None:
        at = self.address(b)
        args = [Operand(self.base.type, at.args), Operand(self.type, row)]
        self.lowering.outside(f"set {at.text}", args, written=at.written)

    def part(self, start: int, stop: int) -> Place:
        refuse("a part of an array that is not modelled")

    def address(self, b: Builder) -> Address:
        at = self.lowering.address_of(self.base)
        step, row = self.lowering.described(self.step, self.args)
        return Address(f"{at.text} {self.base.type.name} {step}", (*at.args, *row), at.written)


class Places(Operators):
    def located(self, node: Node) -> Located:
        found = self.find(node)
        return found if isinstance(found, Located) else temporary(self.settled(found))

    def find(self, node: Node) -> Located | Operand:
        match node.type:
            case "parenthesized_expression":
                return self.find(parts(node)[0])
            case "identifier" | "true" | "false" | "nil" | "iota":
                return self.scope.get(text_of(node)) or self._global(text_of(node))
            case "selector_expression":
                if name := self.qualified(node):
                    return constants.STANDARD.get(name) or self._unseen_name(name)
                return self.member(
                    self.located(child(node, "operand")), text_of(child(node, "field"))
                )
            case "index_expression":
                return self._indexed(child(node, "operand"), child(node, "index"))
            case "unary_expression" if text_of(child(node, "operator")) == "*":
                return self.pointee(self.value(child(node, "operand")))
        return self.value(node)

    def qualified(self, selector: Node) -> str | None:
        package = child(selector, "operand")
        if package.type != "identifier" or text_of(package) in self.scope:
            return None
        path = self.package.imported(package)
        return path and f"{path}.{text_of(child(selector, 'field'))}"

    def member(self, base: Located, name: str) -> Located:
        if base.type.kind == "pointer":
            base = self.pointee(self.load(base))
        members = base.type.members if base.type.kind == "struct" else {}
        if name not in members or isinstance(base.place, Unseen):
            kind = members.get(name) or types.unknown(f"{base.type.name}.{name}")
            self.unit.relies_on.add(name)
            return self._unseen_part(base, f".{name}", (), kind)
        start = sum(len(x.slots) for x in list(members.values())[: list(members).index(name)])
        place = base.place.part(start, start + len(members[name].slots))
        return Located(members[name], place, base.declaration)

    def pointee(self, pointer: Operand) -> Located:
        kind = pointer.type.members.get("value") or types.unknown(f"*{pointer.type.name}")
        if pointer.type.kind != "pointer":
            return self._unseen_part(temporary(pointer), "*", (), kind)
        self.assume(_NO_OVERLAP)
        kind = self.package.completed(kind)
        place = Fields(pointer.one, prefixed(kind.name, kind.slots), partial(self._follow, pointer))
        return Located(kind, place, pointer=pointer.one)

    def element(self, base: Located, key: Operand) -> Located:
        kind, b = base.type, self.b
        if kind.kind == "array" and not isinstance(base.place, Unseen):
            index = self.as_index(key)
            check = partial(self._check_index, index, Operand(kind))
            options = elements(base.place, kind.count, len(kind.value.slots))
            return Located(kind.value, Chosen(index, options, check))
        if kind.kind == "string":
            text, index = self.load(base), self.as_index(key)
            self._check_index(index, text)
            return temporary(Operand(types.BYTE, (b.let("at", text.one, index, to=ir.UINT8),)))
        if isinstance(kind.scalar, ir.Array) and self.use_slices("read"):
            self.assume(_NO_SLICE_OVERLAP)
            whole, index = self.load(base), self.as_index(key)
            check = partial(self._check_index, index, whole)
            return Located(kind.value, Element(whole.one, index, check))
        if kind.kind == "map":
            key = self.assigned(key, kind.members["key"])
        known = kind.members.get("value") if kind.kind in ("map", "slice") or kind.count else None
        return self._unseen_part(base, "[]", (key,), known or types.unknown(f"{kind.name}[]"))

    def store(self, target: Located, value: Operand) -> None:
        if isinstance(target.place, Element):
            self.use_slices("written")
        target.place.store(self.b, self.assigned(value, target.type).row)

    def address_of(self, found: Located) -> Address:
        """For an unseen method or operation, which may change what lies there."""
        if found.type.is_reference:
            return Address("", self.load(found).row)
        at = found.place.address(self.b)
        if at.written:
            self.assume("a method of an unseen type keeps no pointer to a local variable")
        return at

    def pointer(self, found: Located) -> Operand:
        if found.type.kind == "unknown" or (found.pointer is None and not found.declaration):
            refuse("a pointer to a field, an element or a value of an unseen type")
        if found.pointer is None:
            self.box(found)
        assert found.pointer
        return Operand(pointer_to(found.type), (found.pointer,))

    def box(self, found: Located) -> None:
        """Moves a local variable to the heap."""
        if name := found.declaration:
            loop = name.parent and name.parent.parent
            if loop and "clause" in loop.type + (loop.parent.type if loop.parent else ""):
                refuse("a pointer to a loop's variable")  # Go 1.22 changed what it means.
            self.unit.boxed.add(name.id)
            raise StartAgain

    def constant(self, spec: Node, position: int) -> Operand:
        assert spec.parent
        earlier = specs(spec.parent)[: specs(spec.parent).index(spec) + 1]
        source = next((x for x in reversed(earlier) if x.child_by_field_name("value")), spec)
        with self.nested():
            self.scope["iota"] = constants.untyped(len(earlier) - 1, types.INT)
            value = self.value(parts(child(source, "value"))[position])
        if kind := source.child_by_field_name("type"):
            value = self.assigned(value, self.package.type(kind))
        return value

    def _global(self, name: str) -> Located | Operand:
        spec = self.package.declared.get(name)
        if name not in self.package.names and name in ("true", "false", "nil"):
            return (
                Operand(types.NIL)
                if name == "nil"
                else constants.untyped(name == "true", types.BOOL)
            )
        if spec and spec.type == "const_spec" and name not in self.unit.open:
            outer, self.scope = self.scope, ChainMap()
            self.unit.open.add(name)
            try:
                value = self.constant(spec, [text_of(x) for x in names_of(spec)].index(name))
            finally:
                self.scope = outer
                self.unit.open.remove(name)
            self.unit.covers.add(name)
            return value
        self.unit.relies_on.add(name)
        if spec and spec.type == "var_spec" and (kind := self._variable_type(spec, name)):
            return Located(kind, Fields(None, prefixed(name, kind.slots)))
        return self._unseen_name(name)

    def _variable_type(self, spec: Node, name: str) -> GoType | None:
        if declared := spec.child_by_field_name("type"):
            return self.package.type(declared)
        first = parts(child(spec, "value"))[0]
        if len(names_of(spec)) == 1 and first.type in constants.LITERALS:
            return types.DEFAULTS[constants.literal(first).type]
        return None

    def _unseen_name(self, name: str) -> Located:
        kind = types.unknown(f"the name {name}")
        return self._unseen_part(temporary(Operand(types.NIL)), name, (), kind)

    def _unseen_part(
        self, base: Located, step: str, args: tuple[Operand, ...], kind: GoType
    ) -> Located:
        if base.type.is_reference and not (step.startswith(".") and base.type.may_lend_itself):
            base = temporary(self.load(base))
        return Located(kind, Unseen(self, base, step, args, kind))

    def _indexed(self, operand: Node, index: Node) -> Located:
        base = self.located(operand)
        if base.type.kind == "pointer":
            base = self.pointee(self.load(base))
        calls, key = (
            self.calls,
            self.value(index, None if base.type.kind in ("map", "unknown") else types.INT),
        )
        if self.calls > calls and not isinstance(base.place, Variables):
            self.assume("a call in an index does not replace what is indexed")
        return self.element(base, key)

    def _follow(self, pointer: Operand) -> None:
        self.b.fail_if(self.b.let("is_null", pointer.one), NIL_POINTER)

    def _check_index(self, index: Value, whole: Operand) -> None:
        b = self.b
        is_outside = b.let("or", b.let("lt", index, ZERO), b.let("le", self.length(whole), index))
        b.fail_if(is_outside, OUT_OF_RANGE)


def _is_addressable(place: Place) -> bool:
    return place.is_writable if isinstance(place, Variables) else not isinstance(place, Unseen)


def temporary(value: Operand) -> Located:
    return Located(value.type, Variables(value.row, is_writable=False))
