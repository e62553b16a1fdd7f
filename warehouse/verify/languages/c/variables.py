"""Makes variables from their initialisers, and finds what a name stands for."""

from functools import partial

from tree_sitter import Node

from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import FALSE, UnsupportedError
from warehouse.verify.ir.code import Const
from warehouse.verify.languages.c import places as p
from warehouse.verify.languages.c import standard_names, syntax, types
from warehouse.verify.languages.c.declarators import Declared
from warehouse.verify.languages.c.frames import Routine
from warehouse.verify.languages.c.memory import ZERO, indices, zero
from warehouse.verify.languages.c.operators import Operators, integer
from warehouse.verify.languages.c.places import Operand, Place
from warehouse.verify.languages.c.scopes import Entry
from warehouse.verify.languages.c.syntax import child, refusal, text
from warehouse.verify.languages.c.types import (
    AUTO,
    ArrayOf,
    CType,
    Number,
    Pointer,
    Reference,
    Struct,
    Unseen,
    Vector,
)


class Variables(Operators):
    def named(self, node: Node) -> Place | Operand:
        found = self.unit.find(node, self.scope)
        if isinstance(found, Place) and not isinstance(found, p.Unusable):
            return found
        if not isinstance(found, list):
            raise refusal(node)
        if not found:
            return self._undeclared(node)
        entry = found[-1]
        if any(each.kind == "unsure" for each in found):
            raise UnsupportedError(
                f"`{entry.name}`, whose declaration is conditional or unreadable"
            )
        match entry.kind:
            case "enumerator":
                return self._enumerator(entry)
            case "field" if self.routine.this and self.routine.this.type == _owner(entry):
                return self.member(self.routine.this, entry.name)
            case "variable":
                return self._global(entry.scope.entries[entry.name])
            case "function" if not self.dialect.has_overloads:
                self.version.relies_on.add(entry.name)
                return p.Remote(Pointer(Unseen(f"function {entry.name}")), f"&{entry.name}")
        raise refusal(node)

    def made(self, variable: Declared) -> Place:
        name, kind, is_const, initial = variable
        if initial and initial.type in ("initializer_list", "argument_list"):
            return self._from_list(variable, initial)
        if isinstance(kind, ArrayOf):
            return self._array(variable, self._letters(initial) if initial else None)
        if not initial:
            return self.construct(kind, []) if isinstance(kind, Struct) else self.blank(kind, name)
        item = self.evaluate(initial)
        if isinstance(kind, Reference):
            return self.referred(kind, item, initial)
        return self.holding(Declared(name, kind, is_const), self.loaded(item))

    def loaded(self, item: Place | Operand) -> Operand:
        return self.load(item) if isinstance(item, Place) else item

    def holding(self, variable: Declared, value: Operand) -> Place:
        kind = variable.type
        if kind == AUTO or (isinstance(kind, Pointer) and kind.to == AUTO):
            kind = value.type
        if kind == types.C_STRING and isinstance(value, p.Quoted) and variable.is_const:
            return p.Fixed(kind, value)
        match value := self.convert(value, kind):
            case p.Whole(_, place):
                return place
            case p.Span(is_tracked=True):
                return p.Cursor(kind, value, self.b.let("copy", value.offset))
            case p.Address():
                return p.Fixed(kind, value)
            case p.Scalar(Number()) if variable.is_const:
                return p.Fixed(kind, value)
        self.store(place := self.blank(kind, variable.name, is_set=True), value)
        return place

    def referred(self, kind: Reference, item: Place | Operand, node: Node | None) -> Place:
        if isinstance(item, p.Remote | p.Letter) or (node and syntax.may_be_place(node)):
            raise UnsupportedError("a reference to such an expression")
        if isinstance(item, Place) and kind.to in (AUTO, item.type):
            return item
        if not kind.is_const:
            raise UnsupportedError("a reference to a value of another type")
        return self.holding(Declared("", kind.to, True), self.loaded(item))

    def defaulted(self, field: Declared, struct: Struct, this: Place | None) -> Place:
        """A field that its constructor or its braces do not mention."""
        with self.inside(struct.scope, Routine(this=this)):
            return self.as_field(field)

    def as_field(self, field: Declared) -> Place:
        """Apart from arrays, which must have an element for each leaf, it is as a variable is."""
        made = self.made(field._replace(is_const=False, name="."))
        if not isinstance(made, p.Slot | p.Group):
            raise UnsupportedError("keeping the address of a variable or a field")
        return made

    def zeroed(self, kind: CType) -> Place:
        if isinstance(kind, ArrayOf):
            return p.Group(kind, {each: self.zeroed(kind.element) for each in indices(kind)})
        if not isinstance(kind, Struct):
            return self.blank(kind, is_set=True)
        return self.construct(kind, []) if self.constructors(kind) else self._aggregate(kind, [])

    def _from_list(self, variable: Declared, listed: Node) -> Place:
        kind, items = variable.type, listed.named_children
        is_braced = listed.type == "initializer_list"
        if isinstance(kind, ArrayOf) and is_braced:
            return self._array(variable, [*items])
        if isinstance(kind, Struct) and is_braced and not self.constructors(kind):
            return self._aggregate(kind, items)
        if not items:
            return self.zeroed(kind)
        if isinstance(kind, Vector) and is_braced:
            start = self._buffer(ArrayOf(kind.element, len(items)), [*items]).start
            return p.Slot(kind, (self.b.let("copy", start.array),))
        if isinstance(kind, Struct | Vector):
            return self.construct(kind, items)
        return self.made(variable._replace(initial=syntax.only(listed)))

    def _aggregate(self, kind: Struct, items: list[Node]) -> Place:
        fields = {each.name: each for each in self.fields(kind)}
        names, given, at = list(fields), {}, 0
        for item in items:
            value = item
            if item.type == "initializer_pair":
                designators = item.children_by_field_name("designator")
                name = "".join(map(text, designators)).removeprefix(".")
                at, value = names.index(name) if name in names else len(names), child(item, "value")
            if at >= len(names) or names[at] in given:
                raise refusal(item)
            given[names[at]], at = fields[names[at]]._replace(initial=value), at + 1
        made = self.in_any_order(*(partial(self.as_field, each) for each in given.values()))
        parts = dict(zip(given, made, strict=True))
        for name, field in fields.items():
            if name not in parts:
                has_default = field.initial is not None
                parts[name] = (
                    self.defaulted(field, kind, None) if has_default else self.zeroed(field.type)
                )
        return p.Group(kind, {name: parts[name] for name in names})

    def _letters(self, node: Node) -> list[Node | Operand]:
        if not isinstance(literal := self.value(node), p.Quoted):
            raise refusal(node)
        return [integer(ord(each)) for each in literal.text + "\0"]

    def _array(self, variable: Declared, items: list[Node | Operand] | None) -> Place:
        assert isinstance(variable.type, ArrayOf)
        element, length = variable.type.element, variable.type.length or len(items or ())
        kind = ArrayOf(element, length)
        if length < max(1, len(items or ())):
            raise UnsupportedError("an array of such a size")
        if isinstance(element, Number) and variable.name != ".":
            return self._buffer(kind, items)

        def part(item: Node | Operand | None) -> Place:
            if not isinstance(item, Node | None):
                return self.holding(Declared("", element, False), item)
            each = Declared(".", element, variable.is_const, item)
            return self.made(each) if variable.is_const else self.as_field(each)

        written = [None for _ in indices(kind)] if items is None else items
        parts = self.in_any_order(*(partial(part, each) for each in written))
        parts += (self.zeroed(element) for _ in indices(kind)[len(parts) :])
        return p.Group(kind, dict(enumerate(parts)))

    def _buffer(self, kind: ArrayOf, items: list[Node | Operand] | None) -> p.Buffer:
        b, element, length = self.b, kind.element, Const(kind.length, ir.INT64)
        assert isinstance(element, Number)
        array = b.let("new_array", length, zero(element.held), to=ir.Array(element.held))
        marks = (
            None if items is not None else b.let("new_array", length, FALSE, to=ir.Array(ir.BOOL))
        )

        def value(item: Node | Operand) -> Operand:
            return self.convert(self.value(item) if isinstance(item, Node) else item, element)

        for at, each in enumerate(self.in_any_order(*(partial(value, x) for x in items or ()))):
            self.store(
                p.Element(element, p.Span(Pointer(element), array, Const(at, ir.INT64), True)), each
            )
        return p.Buffer(kind, p.Span(Pointer(element), array, ZERO, True, marks))

    def _enumerator(self, entry: Entry) -> Operand:
        assert entry.inner
        self.version.covers.add(entry.name)
        values = entry.inner.values
        value = integer(
            (values if entry.name in values else self.enumerators(entry.inner))[entry.name]
        )
        is_complete = len(values) == len(entry.inner.entries)
        if not self.dialect.has_typed_results:
            return value
        enum = next(x for x in self.unit.entries if x.kind == "enum" and x.inner is entry.inner)
        if not is_complete and not enum.node.child_by_field_name("base"):
            return value
        return self.convert(value, self.enum_type(enum))

    def _global(self, entries: list[Entry]) -> Place:
        entry, declared = entries[-1], [self.declared_by(each) for each in entries]
        variable = next((each for each in declared if each.initial), declared[-1])
        if variable.is_const and variable.initial:
            with self.inside(entry.scope, Routine()):
                place = self.constant_place(variable)
            self.version.covers.add(entry.name)
            return place
        name = entry.scope.qualified(entry.name)
        if self.unit is not next(iter(self.version.units.values())):
            raise UnsupportedError(f"`{name}`, a global of another file")
        self.version.relies_on.add(entry.name)
        return self.lasting(name, variable)

    def constant_place(self, variable: Declared) -> Place:
        """Made afresh at each use, which nobody can tell while its address is never stored."""
        place, effects = self.watched(lambda: self.made(variable._replace(name=".")))
        if not all(each.is_local for each in effects):
            raise UnsupportedError(f"`{variable.name}`, which is computed when the program runs")
        return place

    def lasting(self, name: str, variable: Declared) -> Place:
        kind = variable.type
        if isinstance(kind, Reference) or kind == AUTO:
            raise UnsupportedError(f"the global `{name}`")
        if isinstance(kind, ArrayOf) and not kind.length and (listed := variable.initial):
            is_plain = all(x.type != "initializer_pair" for x in listed.named_children)
            if listed.type == "initializer_list" and is_plain and isinstance(kind.element, Number):
                kind = ArrayOf(kind.element, listed.named_child_count)
        self.version.note_shape(f"the type of `{name}`", kind)
        return p.Field(kind, None, name)

    def _undeclared(self, node: Node) -> Place | Operand:
        name = self.unit.standard_name(node)
        if known := standard_names.CONSTANTS.get(name.removeprefix("std::")):
            return p.Scalar(known[0], Const(known[1], known[0].held))
        self.version.relies_on.update(syntax.path_of(node))
        self.assume("these are variables, constants, or macros that act as one", text(node))
        return p.Remote(Unseen(f"type of {syntax.words(node)}"), syntax.words(node))


def _owner(entry: Entry) -> Struct:
    return Struct(entry.scope.name, entry.scope)
