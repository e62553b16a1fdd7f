"""Go's declarations and assignments."""

from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import types as ir
from warehouse.verify.languages.flattened import child, descendants, parts, refuse
from warehouse.verify.languages.go import constants, types
from warehouse.verify.languages.go.calls import Calls
from warehouse.verify.languages.go.context import Located
from warehouse.verify.languages.go.operators import SHIFTS
from warehouse.verify.languages.go.ordering import Draft, T
from warehouse.verify.languages.go.package import names_of, specs
from warehouse.verify.languages.go.places import temporary
from warehouse.verify.languages.go.types import BOOL, GoType, Operand

_ONE = constants.untyped(1, types.INT)


class Assignments(Calls):
    def declaration(self, node: Node) -> None:
        for spec in specs(node):
            names = names_of(spec)
            if node.type == "const_declaration":
                found = [self.constant(spec, at) for at in range(len(names))]
                self.scope.update(zip(map(text_of, names), found, strict=True))
                continue
            declared, given = (spec.child_by_field_name(x) for x in ("type", "value"))
            kind = self.package.type(declared) if declared else None
            if given:
                values = self._values(parts(given), [kind or types.INT] * len(names), names[0])
            else:
                values = [self.zero(kind) for _ in names if kind]
            for name, value in zip(names, values, strict=True):
                self.declare(name, self.assigned(value, kind) if kind else self.settled(value))

    def short_declaration(self, node: Node) -> None:
        names = parts(child(node, "left"))
        known = [self.scope.maps[0].get(text_of(x)) for x in names]
        hints = [x.type if x else types.INT for x in known]
        values = self._values(parts(child(node, "right")), hints, names[0])
        for name, target, value in zip(names, known, values, strict=True):
            if isinstance(target, Located):
                self.store(target, value)
            elif text_of(name) == "err" and value.type.name.startswith("type of a call"):
                self.declare(name, self.assigned(value, types.ERROR))
            else:
                self.declare(name, self.settled(value))

    def assignment(self, node: Node) -> None:
        symbol = text_of(child(node, "operator"))[:-1]
        left, right = parts(child(node, "left")), parts(child(node, "right"))
        if symbol:
            return self.update(left[0], symbol, right[0])
        draft = self.drafted(lambda: [None if text_of(x) == "_" else self.located(x) for x in left])
        targets = self.emitted(draft)
        if targets[0] and self._appends_in_place(node, targets[0]):
            nodes = parts(child(right[0], "arguments"))[1:]
            items = self.arguments(nodes, [targets[0].type.value] * len(nodes))
            return self.store(targets[0], self.grow(self.load(targets[0]), items))
        values = self._values(right, [x.type if x else types.INT for x in targets])
        self._note_target(draft)
        for target, value in zip(targets, values, strict=True):
            if target:
                self.store(target, value)
        return None

    def update(self, left: Node, symbol: str, right: Node | None) -> None:
        draft = self.drafted(partial(self.located, left))
        target = self.emitted(draft)
        hint = types.BASIC["uint"] if symbol in SHIFTS else target.type
        old = self.drafted(partial(self.load, target))
        given = self.drafted(lambda: self.value(right, hint) if right else _ONE)
        if self.is_overtaken(old):
            early, other = self.read_early(old), self.emitted(given)
            current = self.either(early, self.load(target))
        else:
            current, other = self.emitted(old), self.emitted(given)
        self._note_target(draft)
        self.store(target, self.binary(symbol, current, other))

    def _note_target(self, draft: Draft[T]) -> None:
        if self.calls > draft.calls and draft.has_read:
            self.assume("a call on the right of an assignment does not move what is on its left")
        if self.calls > draft.calls and draft.may_panic:
            self.assume("the left of an assignment is found, or panics, before calls on its right")

    def _values(
        self, nodes: list[Node], hints: list[GoType], name: Node | None = None
    ) -> list[Operand]:
        first = nodes[0]
        if name and len(hints) == 1 and self._calls(first, "make"):
            return [self.make(parts(child(first, "arguments")), is_owned=self._is_owned(name))]
        if len(nodes) == len(hints):
            return self.operands(nodes, hints)
        if first.type == "call_expression":
            return self.call(first, len(hints))[: len(hints)]
        if first.type == "type_assertion_expression":
            kind, value = (
                self.package.type(child(first, "type")),
                self.value(child(first, "operand")),
            )
            return self.outside(f".({kind.name}), ok", [value], [kind, BOOL])
        if first.type != "index_expression":
            refuse("several values from this expression")
        whole, key = self.operands([child(first, "operand"), child(first, "index")])
        return self.outside(
            "[], ok", [whole, key], [self.element(temporary(whole), key).type, BOOL]
        )

    def _calls(self, node: Node, name: str) -> bool:
        function = node.child_by_field_name("function")
        return function is not None and text_of(function) == name and self.is_built_in(function)

    def _appends_in_place(self, node: Node, target: Located) -> bool:
        name = target.declaration
        is_modelled = isinstance(target.type.scalar, ir.Array) and self._is_append(node)
        return bool(is_modelled and name and self._is_owned(name))

    def _is_append(self, node: Node) -> bool:
        """Whether it is `x = append(x, item, ...)`."""
        if node.type != "assignment_statement" or len(right := parts(child(node, "right"))) > 1:
            return False
        args = parts(right[0].child_by_field_name("arguments"))
        if not self._calls(right[0], "append") or len(args) < 2 or "variadic" in args[-1].type:
            return False
        return args[0].type == "identifier" and text_of(args[0]) == text_of(child(node, "left"))

    def _is_owned(self, name: Node) -> bool:
        """Whether it starts as a new slice, and no other variable ever refers to its elements."""
        home = name.parent if name.parent and name.parent.type == "var_spec" else _above(name, 2)
        if home.type not in ("var_spec", "short_var_declaration"):
            return False
        for start in parts(home.child_by_field_name("value") or home.child_by_field_name("right")):
            if start.type != "composite_literal" and not self._calls(start, "make"):
                return False
        while home.parent and home.type != "block":
            home = home.parent
        uses = (x for x in descendants(home) if x.type == "identifier" and x.text == name.text)
        return all(x == name or self._keeps_to_itself(x) for x in uses)

    def _keeps_to_itself(self, use: Node) -> bool:
        parent, outer = _above(use, 1), _above(use, 2)
        if parent.type == "index_expression":
            return outer.type not in ("unary_expression", "selector_expression", "slice_expression")
        if parent.type == "range_clause":
            return b"append" not in (outer.text or b"")
        if parent.type == "argument_list":
            is_first = parts(parent)[0] == use
            return self._calls(outer, "len") or (is_first and self._is_append(_above(outer, 2)))
        return outer.type == "return_statement" or self._is_append(outer)


def _above(node: Node, steps: int) -> Node:
    for _ in range(steps):
        node = node.parent or node
    return node
