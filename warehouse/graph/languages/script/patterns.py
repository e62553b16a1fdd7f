"""Destructuring: which part of a value each name in a pattern receives."""

from collections.abc import Iterator

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.languages.script.narrowing import NarrowingLowering
from warehouse.graph.languages.script.vocabulary import first_known, positional
from warehouse.graph.syntax import first_part, parts, text_of

NAMES = ("identifier", "shorthand_property_identifier_pattern")


class PatternLowering(NarrowingLowering):
    def destructure(self, pattern: Node | None, value: Expr) -> Iterator[tuple[Node, Expr]]:
        """Each name or other target in `pattern`, with its value."""
        if pattern is None:
            return
        match pattern.type:
            case "object_pattern":
                whole = self.keep("{...}", value)
                for child in parts(pattern):
                    yield from self._property(child, whole)
            case "array_pattern":
                yield from self._elements(pattern, self.keep("[...]", positional(value)))
            case "assignment_pattern" | "object_assignment_pattern":
                default = self.visit(pattern.child_by_field_name("right"))
                target = pattern.child_by_field_name("left")
                yield from self.destructure(target, first_known(value, default))
            case "rest_pattern":
                yield from self.destructure(first_part(pattern), value)
            case _:
                yield pattern, value

    def _property(self, node: Node, whole: Expr) -> Iterator[tuple[Node, Expr]]:
        if node.type == "rest_pattern":
            return self.destructure(node, whole)
        key = node.child_by_field_name("key") or node.child_by_field_name("left") or node
        target = node.child_by_field_name("value") or node
        name = self.property_name(key)
        if name is None:
            return self.destructure(target, UNKNOWN)
        member = e.Member(whole, name)
        self.refer("read", key, name, member)
        return self.destructure(target, member)

    def _elements(self, pattern: Node, whole: Expr) -> Iterator[tuple[Node, Expr]]:
        position = 0
        for child in pattern.children:
            if child.type == ",":
                position += 1
            elif child.type == "rest_pattern":
                rest = e.library("Array", e.TypeArgument(whole, "Iterable"))
                yield from self.destructure(child, rest)
            elif child.is_named and not child.is_extra:
                yield from self.destructure(child, e.Element(whole, position, "Iterable"))

    def property_name(self, key: Node) -> str | None:
        """None if it is computed at run time."""
        if key.type == "string":
            return text_of(key)[1:-1]
        if key.type != "computed_property_name":
            return text_of(key)
        value = self.visit(first_part(key))
        return value.value if type(value) is e.Text else None

    def bind_locals(self, pattern: Node | None, value: Expr) -> None:
        for target, part in self.destructure(pattern, value):
            if target.type in NAMES:
                name = text_of(target)
                self.block().names[name] = part if part is UNKNOWN else self.reserve(name, part)
