"""Rust's expressions, apart from control flow."""

import re
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.flattened import (
    MOST_SLOTS,
    child,
    has_token,
    parts,
    refuse,
    refuse_node,
    spelling,
)
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.calls import handle, is_spelled, spelled
from warehouse.verify.languages.rust.context import NOTHING
from warehouse.verify.languages.rust.macros import Macros
from warehouse.verify.languages.rust.operators import COMPARISONS
from warehouse.verify.languages.rust.places import part_of, range_ends
from warehouse.verify.languages.rust.types import BOOL, Located, Operand, Ty


class Expressions(Macros):
    def test(self, node: Node) -> Value:
        return self.full(lambda: self.given(node, BOOL).one)

    def on_place_expression(self, node: Node) -> Operand:
        return self.read(self.find(node))

    def on_unit_expression(self, _: Node) -> Operand:
        return NOTHING

    def on_unary_expression(self, node: Node) -> Operand:
        symbol, operand = node.children[0].type, parts(node)[0]
        if symbol == "*":
            return self.on_place_expression(node)
        while operand.type == "parenthesized_expression":
            operand = parts(operand)[0]
        if symbol == "-" and operand.type in ("integer_literal", "float_literal"):
            return self.number(operand, is_negative=True)
        return self.unary(node, symbol, self.value(operand))

    def on_reference_expression(self, node: Node) -> Operand:
        if has_token(node, "raw"):
            refuse_node(node)
        found, is_mutable = self.find(child(node, "value")), has_token(node, "mutable_specifier")
        if isinstance(found, Operand):
            is_passed = node.parent and node.parent.type in ("arguments", "for_expression")
            if not is_passed and any(map(types.is_owned, found.type.slots)):
                refuse("a borrowed temporary, which may live on")
            found = self.own(found, "temporaries", is_mutable=is_mutable)
        return self.borrowed(found, is_mutable=is_mutable)

    def on_binary_expression(self, node: Node) -> Operand:
        symbol, left, right = (
            text_of(child(node, "operator")),
            child(node, "left"),
            child(node, "right"),
        )
        if symbol in ("&&", "||"):
            choose = self.b.both if symbol == "&&" else self.b.either
            return Operand(BOOL, (choose(self.test(left), partial(self.test, right)),))
        if symbol in COMPARISONS:
            return self.compared(node, symbol, left, right)
        if is_spelled(right):
            first = self.value(left)
            is_known = self.plain(first).type.is_scalar
            return self.binary(
                node, symbol, first, self.value(right) if is_known else spelled(right)
            )
        return self.binary(node, symbol, *self.operands([left, right]))

    def on_type_cast_expression(self, node: Node) -> Operand:
        operand, to = child(node, "value"), self.type(child(node, "type"))
        value = self.value(operand)
        if value.type.kind == "hole" and value.type.is_scalar:
            while operand.type == "parenthesized_expression" or (
                operand.type == "unary_expression" and not has_token(operand, "*")
            ):
                operand = parts(operand)[0]
            if operand.type.endswith("literal"):
                self.types.unify(value.type, types.U8 if to == types.CHAR else to)
            elif operand.type in ("block", "if_expression", "match_expression"):
                self.types.expose(value.type)  # The cast may reach into it.
        return self.converted(value, to)

    def on_assignment_expression(self, node: Node) -> Operand:
        left, value = child(node, "left"), self.value(child(node, "right"))
        if left.type != "tuple_expression":
            self.overwrite(self._target(left), value)
        elif value.type.kind == "tuple" and len(value.type.args) == len(parts(left)):
            for at, each in enumerate(parts(left)):
                item = Operand(value.type.args[at], value.row[slice(*value.type.span(at))])
                self.overwrite(self._target(each), item)
        else:
            refuse_node(node)
        return NOTHING

    def on_compound_assignment_expr(self, node: Node) -> Operand:
        """For numbers the right side comes first, and for other types the left."""
        symbol, left, right = (
            text_of(child(node, "operator")),
            child(node, "left"),
            child(node, "right"),
        )
        found: list[Located] = []
        self.b.written(lambda: self.full(lambda: found.append(self._target(left))))
        if not found[0].type.is_scalar or self.is_unseen(found[0]):
            if not (is_spelled(right) or right.type == "identifier"):
                self.assume(f"`{symbol}` on a type that is not seen evaluates its right side first")
            args = self.for_outside([right])
            return self.outside(symbol, [handle(self._target(left)), *args], types.UNIT)
        value, target = self.value(right), self._target(left)
        if not value.type.is_scalar and left.type != "identifier" and right.type != "identifier":
            self.assume(f"`{symbol}` on a type that is not seen evaluates its right side first")
        if not self.plain(value).type.is_scalar:
            return self.outside(symbol, [handle(target), value], types.UNIT)
        self.overwrite(target, self.binary(node, symbol[:-1], self.take(target), value))
        return NOTHING

    def on_tuple_expression(self, node: Node) -> Operand:
        items = self.operands(parts(node))
        return self.built(types.tuple_of([x.type for x in items]), None, items)

    def on_array_expression(self, node: Node) -> Operand:
        element, length = self.types.hole(node.id), node.child_by_field_name("length")
        nodes = parts(node)[: 1 if length else None]
        items = self.operands(nodes, [element] * len(nodes))
        count = self.whole_number(length) if length else len(items)
        if (
            not count
            or count * len(items[0].row) > MOST_SLOTS
            or (length and not items[0].type.is_scalar)
        ):
            refuse("an array of this size or type")
        return self.built(
            Ty("array", args=(element,), count=count), None, items * count if length else items
        )

    def on_range_expression(self, node: Node) -> Operand:
        ends = range_ends(node)
        items = self.for_outside([x for x in ends if x])
        dots = "..=" if has_token(node, "..=") else ".."
        name = dots.join("x" if x else "" for x in ends)
        return self.outside(name, items, types.unknown(f"{name} of {[x.type.name for x in items]}"))

    def on_struct_expression(self, node: Node) -> Operand:
        fields, made = parts(child(node, "body")), self.constructor(child(node, "name"))
        base = fields.pop() if fields and fields[-1].type == "base_field_initializer" else None
        if any(x.type not in ("field_initializer", "shorthand_field_initializer") for x in fields):
            refuse_node(node)
        if base and not (made and not any(map(types.is_owned, made[0].slots))):
            refuse("a struct that is built from another, with fields whose type is not seen")
        names, nodes = [text_of(parts(x)[0]) for x in fields], [parts(x)[-1] for x in fields]
        if not made:
            label = f"{self.own_path(child(node, 'name'))} {{{', '.join(names)}}}"
            return self.unseen(node, label, self.for_outside(nodes))
        kind, position = made
        body = kind if position is None else kind.args[position]
        rest = [x for x in body.labels if x not in names] if base else []
        if sorted(names + rest) != sorted(body.labels):
            refuse_node(node)
        items = self.operands(nodes, [body.args[body.labels.index(x)] for x in names])
        if base:
            other = self.located(self.given(parts(base)[0], kind))
            items += [self.take(part_of(other, body.labels.index(x))) for x in rest]
            names += rest
        return self.built(kind, position, [items[names.index(x)] for x in body.labels])

    def on_closure_expression(self, node: Node) -> Operand:
        """It is known by its text and what it may capture, which nothing else uses meanwhile."""
        words = dict.fromkeys(re.findall(r"[^\W\d]\w*", text_of(node)))
        self.unit.relies_on.update(words)
        names = [x for x in words if x in self.scope]
        captured = [
            x if isinstance(x, Operand) else handle(x) for x in map(self.scope.__getitem__, names)
        ]
        return self.unseen(node, f"{spelling(node)} with {', '.join(names)}", captured)

    def whole_number(self, node: Node) -> int | None:
        row = self.given(node, types.USIZE).row
        return row[0].value if isinstance(row[0], Const) and isinstance(row[0].value, int) else None

    def _target(self, node: Node) -> Located:
        found = self.find(node)
        return found if isinstance(found, Located) else refuse("an assignment to such a place")
