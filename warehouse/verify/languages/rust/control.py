"""Rust's blocks and control flow, all of which are expressions."""

from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import line_of, text_of
from warehouse.verify.ir import code
from warehouse.verify.ir.builder import TRUE
from warehouse.verify.languages.flattened import child, has_token, parts, refuse, refuse_node, zeros
from warehouse.verify.languages.rust import patterns, types
from warehouse.verify.languages.rust.context import DIVERGED, NOTHING, Join
from warehouse.verify.languages.rust.loops import Loops
from warehouse.verify.languages.rust.module import is_plain
from warehouse.verify.languages.rust.types import BOOL, Located, Operand

_PLACES = {"identifier", "self", "scoped_identifier", "field_expression", "index_expression"}


class Control(Loops):
    _breaks: tuple[tuple[str | None, bool, Join], ...] = ()  # A label, and whether it is a loop's.

    def value(self, node: Node) -> Operand:
        if node.type.endswith("_literal"):
            return self.literal(node)
        if node.type in _PLACES or node.type == "parenthesized_expression":
            return self.on_place_expression(node)
        known = {"call_expression": self.call, "macro_invocation": self.macro}
        lower = known.get(node.type) or getattr(self, f"on_{node.type}", None) or refuse_node(node)
        return lower(node)

    def on_block(self, node: Node) -> Operand:
        if not (label := _label(node)):
            return self.nested(partial(self._statements, parts(node)))
        join, write = Join(self), partial(self._statements, parts(node)[1:])
        body = self._breakable(label, False, join, lambda: join.give(self.nested(write)))
        self.b.breakable(body, name=label, needs_name=True)
        return join.value()

    def on_if_expression(self, node: Node) -> Operand:
        join, end = Join(self), self.b.label()

        def then() -> None:
            join.give(self.full(partial(self.value, child(node, "consequence"))))
            self.b.emit(code.Leave(end))

        def write() -> None:
            self._if_holds(child(node, "condition"), then)
            other = parts(node.child_by_field_name("alternative"))
            join.give(self.full(partial(self.value, other[0])) if other else NOTHING)

        self.b.emit(code.Block(end, self.b.written(write)))
        return join.value()

    def on_match_expression(self, node: Node) -> Operand:
        subject, join, end = self._subject(child(node, "value")), Join(self), self.b.label()
        arms = parts(child(node, "body"))

        def enter(arm: Node, pattern: Node) -> None:
            self.bind(pattern, subject)
            join.give(self.full(partial(self.value, child(arm, "value"))))
            self.b.emit(code.Leave(end))

        def attempt(arm: Node) -> None:
            if arm.type != "match_arm" or has_token(arm, "attribute_item"):
                refuse_node(arm)
            pattern = patterns.parts(child(arm, "pattern"))[0]
            guard = child(arm, "pattern").child_by_field_name("condition")
            found = self.matches(pattern, subject)
            if guard:
                if "|" in text_of(pattern) and "(" in text_of(guard):
                    refuse("a guard with a call, after alternatives")  # It may run for each.
                found = self.b.both(found, lambda: self.nested(partial(guarded, pattern, guard)))
            body = partial(self.nested, partial(enter, arm, pattern))
            # A match is exhaustive.
            self.b.when(TRUE if arm == arms[-1] and not guard else found, body)

        def guarded(pattern: Node, guard: Node) -> code.Value:
            self.bind(pattern, subject, is_trial=True)
            return self.test(guard)

        def write() -> None:
            for arm in arms:
                attempt(arm)
            self.b.emit(code.Unsupported("a match that no arm takes", line_of(node)))

        self.b.emit(code.Block(end, self.b.written(write)))
        return join.value()

    def on_loop_expression(self, node: Node) -> Operand:
        return self._loop(node, partial(self._round, node))

    def on_while_expression(self, node: Node) -> Operand:
        def then() -> None:
            self._round(node)
            self.b.continue_()

        def one_round() -> None:
            self._if_holds(child(node, "condition"), then)
            self.b.break_()

        if (condition := child(node, "condition")).type != "let_condition":
            self._loop(node, partial(self._round, node), partial(self.test, condition))
        else:
            self._loop(node, lambda: self.full(one_round))
        return NOTHING

    def on_for_expression(self, node: Node) -> Operand:
        def one_round(items: list[Operand]) -> None:
            pattern = child(node, "pattern")
            inner = patterns.parts(pattern) if pattern.type == "tuple_pattern" else []
            is_apart = len(items) == len(inner) == 2 and ".." not in text_of(pattern)
            pairs = zip(inner, items, strict=True) if is_apart else [(pattern, self.joined(items))]
            for each, item in pairs:
                self.bind(each, item if item.target else self.own(item, "locals"))
            self._round(node)

        def write() -> None:
            has_next, take = self.cursor(child(node, "value"))
            self._loop(node, lambda: self.nested(lambda: one_round(take())), has_next)

        self.full(write)
        return NOTHING

    def on_break_expression(self, node: Node) -> Operand:
        label, given = _label(node), [x for x in parts(node) if x.type != "label"]
        joins = [
            join for name, is_loop, join in self._breaks if (name == label if label else is_loop)
        ]
        value = self.value(given[0]) if given else NOTHING
        (joins or refuse_node(node))[-1].give(value)
        self.b.break_(label)
        return DIVERGED

    def on_continue_expression(self, node: Node) -> Operand:
        self.b.continue_(_label(node))
        return DIVERGED

    def on_return_expression(self, node: Node) -> Operand:
        self.give_back(self.value(parts(node)[0]) if parts(node) else NOTHING)
        return DIVERGED

    def on_try_expression(self, node: Node) -> Operand:
        value, result = self.value(parts(node)[0]), self.result
        kind = value.type
        if kind.kind != "enum" or kind.head != result.head or kind.head not in ("Option", "Result"):
            held = self.types.unseen(node.id, f"{kind.name}?")
            rest = types.unknown(f"the rest of {kind.name}")
            whole = types.tuple_of([BOOL, rest, held])
            row = self.outside("?", [value], whole).row
            leave = partial(self.outside, "from_residual", [Operand(rest, row[1:2])], result)
            self.b.when(row[0], lambda: self.give_back(leave()))
            return Operand(held, row[2:])

        def fail() -> None:
            error = Operand(kind.args[0], value.row[slice(*kind.span(0))])
            if error.type.name != result.args[0].name:
                error = self.outside("From::from", [error], result.args[0])
            self.give_back(self.variant(result, 0, error.row))

        self.b.when(self.is_variant(value.one, 0), fail)
        return Operand(kind.args[1].inner, value.row[slice(*kind.span(1))])

    def give_back(self, value: Operand) -> None:
        if value.type.kind != "never":
            self.b.emit(code.Return(self.row_of(self.coerced(value, self.result))))

    def _statements(self, nodes: list[Node]) -> Operand:
        last = NOTHING
        for node in (x for x in nodes if x.type not in ("empty_statement", "attribute_item")):
            if not is_plain(node):
                refuse("a statement with an attribute")
            inner = parts(node)[0] if node.type == "expression_statement" else node
            if node.type == "let_declaration":
                found = self.full(partial(self._let, node))
            elif node == nodes[-1] and not has_token(node, ";"):
                found = self.value(inner)
                return DIVERGED if last is DIVERGED and found.type == types.UNIT else found
            else:
                found = self.full(partial(self._discard, inner))
            last = DIVERGED if found.type.kind == "never" else last
        return last

    def _discard(self, node: Node) -> Operand:
        value = self.value(node)
        if not value.target:
            self.located(value)
        return value

    def _let(self, node: Node) -> Operand:
        pattern, is_mutable = child(node, "pattern"), has_token(node, "mutable_specifier")
        declared, given = (node.child_by_field_name(x) for x in ("type", "value"))
        kind = self.type(declared) if declared else None
        if not given:
            kind = kind or self.types.hole(node.id)
            if pattern.type != "identifier":
                refuse_node(node)
            self.declare(text_of(pattern), Operand(kind, zeros(kind.slots)), is_mutable=True)
            return NOTHING
        if pattern.type == "identifier" and not text_of(pattern)[0].isupper():
            value = self.given(given, kind) if kind else self.value(given)
            self.declare(text_of(pattern), value, is_mutable=is_mutable)
            return value
        if is_mutable or (kind and "ref " in text_of(pattern)):
            refuse_node(node)
        subject = self._subject(given)
        if kind and not self.types.unify(subject.type, kind):
            refuse("a pattern whose value is coerced")
        if "ref " in text_of(pattern) and any(map(types.is_owned, subject.type.slots)):
            refuse("a borrowed temporary, which may live on")
        if other := node.child_by_field_name("alternative"):
            self._let_else(pattern, subject, other)
        self.bind(pattern, subject)
        return NOTHING

    def _let_else(self, pattern: Node, subject: Located | Operand, other: Node) -> None:
        def leave() -> None:
            self.drop_temporaries()
            self.value(other)
            self.b.emit(code.Unsupported("an `else` that goes on", line_of(other)))

        self.b.when(self.matches(pattern, subject), tuple, leave)

    def _subject(self, node: Node) -> Located | Operand:
        found = self.find(node)
        return found if isinstance(found, Operand) and found.target else self.located(found)

    def _if_holds(self, condition: Node, then: Callable[[], object]) -> None:
        if condition.type != "let_condition":
            self.b.when(self.test(condition), then)
            return
        pattern, subject = child(condition, "pattern"), self._subject(child(condition, "value"))

        def enter() -> None:
            self.bind(pattern, subject)
            then()

        self.b.when(self.matches(pattern, subject), lambda: self.nested(enter))

    def _round(self, node: Node) -> None:
        self.full(partial(self.given, child(node, "body"), types.UNIT))

    def _loop(
        self, node: Node, body: Callable[[], object], test: Callable[[], code.Value] | None = None
    ) -> Operand:
        join, label = Join(self), _label(node)
        self.b.loop(line_of(node), test, self._breakable(label, True, join, body), name=label)
        return join.value()

    def _breakable(
        self, label: str | None, is_loop: bool, join: Join, body: Callable[[], object]
    ) -> Callable[[], None]:
        def write() -> None:
            outer, self._breaks = self._breaks, (*self._breaks, (label, is_loop, join))
            body()
            self._breaks = outer

        return write


def _label(node: Node) -> str | None:
    return next((text_of(x) for x in parts(node)[:1] if x.type == "label"), None)
