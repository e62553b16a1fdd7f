"""What a Rust `for` goes through."""

from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.flattened import child, has_token, parts
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.calls import handle
from warehouse.verify.languages.rust.expressions import Expressions
from warehouse.verify.languages.rust.places import ONE, SEQUENCES, ZERO, range_ends
from warehouse.verify.languages.rust.types import BOOL, USIZE, Located, Operand


class Cursor(NamedTuple):
    has_next: Callable[[], Value]
    take: Callable[[], list[Operand]]  # Two for `enumerate`, since one may be a `&mut`.


class Loops(Expressions):
    def cursor(self, node: Node) -> Cursor:
        found: list[Cursor | None] = []
        body = self.b.written(lambda: found.append(self._modelled(node, is_reversed=False)))
        if found[0]:
            for each in body:
                self.b.emit(each)
            return found[0]
        source = self.unseen(node, "into_iter", [self.value(node)])
        iterator = self.own(source, "temporaries")
        item = self.types.unseen((node.id, "item"), f"an item of {source.type.name}")
        current: list[Operand] = []

        def has_next() -> Value:
            pair = self.outside("next", [handle(iterator)], types.tuple_of([BOOL, item]))
            current[:] = [Operand(item, pair.row[1:])]
            return pair.one

        return Cursor(has_next, lambda: current)

    def _modelled(self, node: Node, *, is_reversed: bool) -> Cursor | None:
        while node.type == "parenthesized_expression":
            node = parts(node)[0]
        if node.type == "range_expression":
            return self._range(node, is_reversed=is_reversed)
        function = node.child_by_field_name("function")
        if not function or function.type != "field_expression" or parts(child(node, "arguments")):
            found = self.find(node)
            mode = found.type.kind if found.type.kind in ("&", "&mut") else ""
            return self._items(
                self.followed(found if mode else self.read(found)), mode, is_reversed
            )
        name, inner = text_of(child(function, "field")), child(function, "value")
        if name in ("iter", "iter_mut", "bytes"):
            whole = self.followed(self.find(inner))
            if (whole.type.kind == "str") != (name == "bytes"):
                return None
            return self._items(whole, {"iter": "&", "iter_mut": "&mut"}.get(name, ""), is_reversed)
        if name == "rev":
            return self._modelled(inner, is_reversed=not is_reversed)
        if name == "enumerate" and not is_reversed:
            cursor = self._modelled(inner, is_reversed=False)
            return cursor and self._counted(cursor)
        return None

    def _counted(self, cursor: Cursor) -> Cursor:
        count = self.b.let("copy", ZERO)

        def take() -> list[Operand]:
            index = Operand(USIZE, (self.b.let("copy", count),))
            self.b.assign(count, self.b.let("add", count, ONE))
            return [index, self.joined(cursor.take())]

        return Cursor(cursor.has_next, take)

    def joined(self, items: list[Operand]) -> Operand:
        if len(items) == 1:
            return items[0]
        return self.built(types.tuple_of([x.type for x in items]), None, items)

    def _range(self, node: Node, *, is_reversed: bool) -> Cursor | None:
        first, last = range_ends(node)
        if not first or not last:
            return None
        low, high = self.operands([first, last])
        low, high = self.coerced(low, high.type), self.coerced(high, low.type)
        if not low.type.is_number:
            return None
        if not has_token(node, "..="):
            return self._between(low, high.one, is_reversed)
        b, one = self.b, Const(1, low.one.type)
        at, end = (high.one, low.one) if is_reversed else (low.one, high.one)
        index, has_more = b.let("copy", at), b.let("le", low.one, high.one)

        def take() -> list[Operand]:
            found = b.let("copy", index)
            b.assign(has_more, self.numbers.binary(">" if is_reversed else "<", index, end))
            b.assign(index, b.let("sub" if is_reversed else "add", index, one))
            return [Operand(low.type, (found,))]

        return Cursor(lambda: has_more, take)

    def _between(self, low: Operand, high: Value, is_reversed: bool) -> Cursor:
        b, one = self.b, Const(1, high.type)
        start, end = b.let("copy", low.one), b.let("copy", high)

        def take() -> list[Operand]:
            if is_reversed:
                b.assign(end, b.let("sub", end, one))
            found = b.let("copy", end if is_reversed else start)
            if not is_reversed:
                b.assign(start, b.let("add", start, one))
            return [Operand(low.type, (found,))]

        return Cursor(lambda: b.let("lt", start, end), take)

    def _items(self, whole: Located, mode: str, is_reversed: bool) -> Cursor | None:
        if self.is_unseen(whole) or whole.type.kind not in (*SEQUENCES, "str"):
            return None
        indices = self._between(Operand(USIZE, (ZERO,)), self.length(whole), is_reversed)

        def take() -> list[Operand]:
            item = self.element(whole, indices.take()[0].one)
            return [self.borrowed(item, is_mutable=mode == "&mut") if mode else self.take(item)]

        return Cursor(indices.has_next, take)
