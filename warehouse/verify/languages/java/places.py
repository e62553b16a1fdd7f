"""What a Java name, field or element stands for."""

from abc import abstractmethod
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import types as ir
from warehouse.verify.languages.flattened import (
    Element,
    Fields,
    Slot,
    Variables,
    child,
    descendants,
    parts,
    refuse,
    refuse_node,
)
from warehouse.verify.languages.java import standard
from warehouse.verify.languages.java.classes import Class, Field
from warehouse.verify.languages.java.context import Located, Unseen
from warehouse.verify.languages.java.literals import LITERALS
from warehouse.verify.languages.java.numbers import OUTSIDE_ARRAY
from warehouse.verify.languages.java.operators import Operators
from warehouse.verify.languages.java.types import INT, STRING, UNKNOWN, VOID, JavaType, Operand

_DEEPEST = 8
_IN_A_CONSTANT = {
    *(*LITERALS, "string_fragment", "escape_sequence", "identifier", "field_access"),
    *("unary_expression", "binary_expression", "parenthesized_expression", "cast_expression"),
    *("integral_type", "floating_point_type"),
} - {"null_literal"}


class Named(NamedTuple):
    """A class before a dot."""

    name: str
    declared: Class | None


class Places(Operators):
    @abstractmethod
    def value(self, node: Node) -> Operand: ...

    def read(self, node: Node) -> Operand:
        return self.load(self.located(node))

    def store(self, target: Located, given: Operand, is_cast: bool = False) -> Operand:
        if isinstance(place := target.place, Unseen):
            name = f"{'cast and write' if is_cast else 'write'} {place.name}"
            self.outside(name, [*place.args, given], VOID)
            return Operand(VOID, given.value)  # What it was converted to is not known.
        stored = self.converted(given, target.type, is_cast=is_cast)
        place.store(self.b, (stored.value,))
        return stored

    def located(self, node: Node) -> Located:
        if node.type == "parenthesized_expression":
            return self.located(parts(node)[0])
        if node.type == "identifier":
            return self._variable(text_of(node))
        if node.type == "array_access":
            return self._element(self.value(child(node, "array")), child(node, "index"))
        if node.type != "field_access" or len(parts(node)) != 2 or parts(node)[1].type == "this":
            refuse_node(node)
        base, name = self.qualifier(child(node, "object")), text_of(child(node, "field"))
        return self._static(base, name) if isinstance(base, Named) else self._member(base, name)

    def qualifier(self, node: Node) -> Named | Operand:
        """A name like `Widget` that is no variable here is taken for a class."""
        name = text_of(node)
        if node.type != "identifier" or name in self.scope or self._field_named(name):
            return self.value(node)
        declared = self.owner.find_class(name)
        is_class = declared or (name[0].isupper() and not name.isupper())
        if not is_class:
            return self.value(node)
        is_known = declared or name in standard.HELPERS or not self.owner.file.is_standard(name)
        if not is_known and self.owner.sees_inherited_names:
            self.assume(f"`{name}` is a class, not an inherited field")
        return Named(name, declared)

    def assume_initialised(self, used: Class) -> None:
        """Its first use would run its initialisers."""
        statics = (x for x in used.fields.values() if "static" in x.modifiers and x.value)
        has_block = any(each.type == "static_initializer" for each in used.members)
        runs_code = used.has_superclass or has_block or not all(map(self._constant, statics))
        if runs_code and used.name != self.unit.home:
            self.assume(f"`{used.name}` is already initialised")

    def class_of(self, kind: JavaType) -> Class | None:
        return self.unit.classes.get(kind.name) if isinstance(kind.form, ir.Record) else None

    def is_modelled_array(self, kind: JavaType) -> bool:
        return isinstance(kind.form, ir.Array)

    def place_of(self, field: Field, owner: Operand | None) -> Located:
        if "volatile" in field.modifiers:
            refuse("a volatile field")
        slots = (Slot(field.key, field.type.form),)
        if "static" in field.modifiers:
            self.assume_initialised(field.owner)
            return Located(field.type, Fields(None, slots))
        if not owner:
            refuse("a field of an enclosing object")
        return Located(field.type, Fields(owner.value, slots, partial(self.check_not_null, owner)))

    def _field_named(self, name: str) -> Field | None:
        return next((x.fields[name] for x in self.owner.outwards() if name in x.fields), None)

    def _variable(self, name: str) -> Located:
        if name in self.scope:
            return self.scope[name]
        if field := self._field_named(name):
            return self._field(field, self.this if field.owner is self.owner else None)
        return self._unseen(name, (self.this,) if self.this else ())

    def _static(self, base: Named, name: str) -> Located:
        if base.declared and name in base.declared.fields:
            return self._field(base.declared.fields[name], None)
        known = standard.CONSTANTS.get(f"{base.name}.{name}")
        if known and self.owner.file.is_standard(base.name):
            self.assume(f"`{base.name}` is java.lang's")
            return Located(known.type, Variables((known.value,), is_writable=False))
        return self._unseen(f"{base.declared.name if base.declared else base.name}.{name}", ())

    def _member(self, base: Operand, name: str) -> Located:
        if name == "length" and self.is_modelled_array(base.type):
            self.check_not_null(base)
            length = self.b.let("length", base.value, to=INT.form)
            return Located(INT, Variables((length,), is_writable=False))
        declared = self.class_of(base.type)
        if declared and (field := declared.fields.get(name)):
            if "static" not in field.modifiers and self._constant(field):
                self.check_not_null(base)
            return self._field(field, base)
        is_length = name == "length" and base.type.element
        return self._unseen(f".{name}", (base,), INT if is_length else UNKNOWN)

    def _element(self, array: Operand, node: Node) -> Located:
        index, kind = self.converted(self.value(node), INT), array.type.element or UNKNOWN
        if not self.is_modelled_array(array.type):
            return self._unseen("[]", (array, index), kind)

        def check() -> None:
            self.check_not_null(array)
            self.check_index(index.value, array.value, OUTSIDE_ARRAY)

        return Located(kind, Element(array.value, index.value, check))

    def _field(self, field: Field, owner: Operand | None) -> Located:
        if self._constant(field) and field.value:
            self.unit.covers.add(field.name)
            here = self.owner, self.scope
            self.owner, self.scope = field.owner, type(self.scope)()
            try:
                value = self.converted(self.value(field.value), field.type).value
            finally:
                self.owner, self.scope = here
            return Located(field.type, Variables((value,), is_writable=False))
        self.unit.relies_on.add(field.name)
        if {"static", "final"} <= field.modifiers:  # It has one value, so it is no input.
            return self._unseen(field.key, (), field.type)
        return self.place_of(field, owner)

    def _constant(self, field: Field, depth: int = 0) -> bool:
        """Whether its value is the same wherever and whenever it is read."""
        is_fit = field.type.is_primitive or field.type == STRING
        if not (field.value and is_fit and "final" in field.modifiers) or depth > _DEEPEST:
            return False
        nodes = descendants(field.value)
        qualified = [each for each in nodes if each.type == "field_access"]
        if any(each.type not in _IN_A_CONSTANT for each in nodes) or not all(
            text_of(x) in standard.CONSTANTS and field.owner.file.is_standard(text_of(parts(x)[0]))
            for x in qualified
        ):
            return False
        names = (text_of(x) for x in nodes if x.type == "identifier" and x.parent not in qualified)
        others = (field.owner.fields.get(name) for name in names)
        return all(x and "static" in x.modifiers and self._constant(x, depth + 1) for x in others)

    def _unseen(self, name: str, args: tuple[Operand, ...], kind: JavaType = UNKNOWN) -> Located:
        self.unit.relies_on.add(name.rpartition(".")[2])
        return Located(kind, Unseen(name, args))
