"""Go's control flow."""

from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import line_of, text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import FALSE, UnsupportedError
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.flattened import child, has_token, parts, refuse, refuse_node
from warehouse.verify.languages.go import constants, types
from warehouse.verify.languages.go.assignments import Assignments
from warehouse.verify.languages.go.context import ONE, Located, Unit
from warehouse.verify.languages.go.places import temporary
from warehouse.verify.languages.go.types import BOOL, INT, Operand


class Statements(Assignments):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self.results: list[Located] = []
        self.end = self.b.label()
        self.is_whole = True

    def run(self, statements: list[Node], *, may_defer: bool = False) -> None:
        for at, node in enumerate(statements):
            try:
                if node.type == "defer_statement" and may_defer:
                    return self._defer(node, statements[at + 1 :])
                for each in self.b.written(partial(self._statement, node)):
                    self.b.emit(each)
            except UnsupportedError as error:
                self.is_whole = False
                # What follows may use a name that this would have declared.
                return self.b.emit(code.Unsupported(str(error), line_of(node)))
        return None

    def _block(self, node: Node) -> None:
        with self.nested():
            self.run(statements_of(node))

    def _statement(self, node: Node, label: str | None = None) -> None:
        name = next((text_of(x) for x in parts(node) if x.type == "label_name"), None)
        writers: dict[str, Callable[[], object]] = {
            "block": lambda: self._block(node),
            "empty_statement": tuple,
            "fallthrough_statement": tuple,  # Its switch sees to it.
            "expression_statement": lambda: self._expression(parts(node)[0]),
            "var_declaration": lambda: self.declaration(node),
            "const_declaration": lambda: self.declaration(node),
            "short_var_declaration": lambda: self.short_declaration(node),
            "assignment_statement": lambda: self.assignment(node),
            "inc_statement": lambda: self.update(parts(node)[0], "+", None),
            "dec_statement": lambda: self.update(parts(node)[0], "-", None),
            "return_statement": lambda: self._return(node),
            "break_statement": lambda: self.b.break_(name),
            "continue_statement": lambda: self.b.continue_(name),
            "labeled_statement": lambda: self._statement(parts(node)[-1], name),
        }
        scoped = {
            "if_statement": self._if,
            "for_statement": self._for,
            "expression_switch_statement": self._switch,
            "type_switch_statement": self._switch,
        }
        if node.type in writers:
            writers[node.type]()
            return
        with self.nested():
            self._optional(node, "initializer")
            (scoped.get(node.type) or refuse_node(node))(node, label)

    def _optional(self, node: Node, field: str) -> None:
        if found := node.child_by_field_name(field):
            self._statement(found)

    def _expression(self, node: Node) -> None:
        if node.type != "call_expression":
            refuse_node(node)
        self.call(node, 0)

    def _return(self, node: Node) -> None:
        if given := parts(node):
            values = self.arguments(parts(given[0]), [x.type for x in self.results])
            for target, value in zip(self.results, values, strict=True):
                self.store(target, value)
        self.b.emit(code.Leave(self.end))

    def _defer(self, node: Node, rest: list[Node]) -> None:
        assumed = len(self.unit.assumptions)
        finish = self.prepared(parts(node)[0], 0, is_deferred=True)
        if self.package.recovers(text_of(child(parts(node)[0], "function")).rpartition(".")[2]):
            refuse("`recover`")
        if any("local variable" in x for x in self.unit.assumptions[assumed:]):
            refuse("a deferred method of a local variable whose type is unseen")
        self.assume("a deferred call does not recover from a panic")
        self.assume("a deferred name that is declared elsewhere is not assigned again")
        body = self.b.written(lambda: self.run(rest, may_defer=True))
        self.b.emit(code.Try(body, cleanup=self.b.written(finish)))

    def _if(self, node: Node, _: str | None) -> None:
        then, otherwise = (partial(self._optional, node, x) for x in ("consequence", "alternative"))
        self.b.when(self.test(child(node, "condition")), then, otherwise)

    def _for(self, node: Node, label: str | None) -> None:
        *head, body = parts(node)
        condition, step = head[0] if head else None, None
        if condition and condition.type == "range_clause":
            return self._range(condition, body, label)
        if condition and condition.type == "for_clause":
            self._optional(condition, "initializer")
            step = partial(self._optional, condition, "update")
            condition = condition.child_by_field_name("condition")
        test = partial(self.test, condition) if condition else None
        return self.b.loop(line_of(node), test, lambda: self._block(body), step, name=label)

    def _range(self, clause: Node, body: Node, label: str | None) -> None:
        b, names = self.b, parts(clause.child_by_field_name("left"))
        if names and not has_token(clause, ":="):
            refuse("a range that assigns to existing variables")
        given = child(clause, "right")
        whole = (len(names) < 2 and self.constant_length(given)) or self.settled(self.value(given))
        kind = whole.type

        def one_round(values: Callable[[], list[Operand]]) -> None:
            with self.nested():
                for name, value in zip(names, values(), strict=False):
                    self.declare(name, value)
                self._block(body)

        if kind.kind not in ("int", "string", "array", "slice"):
            return self._range_unseen(whole, len(names), one_round, line_of(clause), label)
        end = whole.one if kind.kind == "int" else self.length(whole)
        index = b.let("copy", Const(0, end.type))

        def current() -> list[Operand]:
            key = Operand(kind if kind.kind == "int" else INT, (b.let("copy", index),))
            if len(names) < 2:
                return [key]
            if kind.kind == "string":
                return [key, Operand(types.RUNE, (self._rune(whole.one, index, "rune"),))]
            return [key, self.load(self.element(temporary(whole), key))]

        def step() -> None:
            is_text = kind.kind == "string"
            width = self._rune(whole.one, index, "width") if is_text else Const(1, end.type)
            b.assign(index, b.let("add", index, width))

        test = partial(b.let, "lt", index, end)
        return b.loop(line_of(clause), test, lambda: one_round(current), step, name=label)

    def _rune(self, text: Value, index: Value, what: str) -> Value:
        """The rune at an index, or its width. Only ASCII is spelled out for the solver."""
        b, kind = self.b, ir.INT32 if what == "rune" else ir.INT64
        first = b.let("at", text, index, to=ir.UINT8)
        return b.choose(
            b.let("lt", first, Const(128, ir.UINT8)),
            lambda: b.let("convert", first, to=kind) if what == "rune" else ONE,
            lambda: b.pure(f"go.{what}_at", text, index, to=kind),
        )

    def _range_unseen(
        self,
        whole: Operand,
        count: int,
        one_round: Callable[[Callable[[], list[Operand]]], None],
        line: int,
        label: str | None,
    ) -> None:
        kind, values = whole.type, list[Operand]()
        kinds = [types.unknown(f"range {kind.name} #{at}") for at in range(2)]
        kinds = list(kind.members.values()) if kind.kind == "map" else kinds
        cursor = self.outside(f"range {count}", [whole], [types.unknown("a range")])

        def advance() -> Value:
            has_more, *values[:] = self.outside("next", cursor, [BOOL, *kinds[:count]])
            return has_more.one

        loop = partial(self.b.loop, line, advance, lambda: one_round(lambda: values), name=label)
        # A function that is ranged over goes on running once the loop is left.
        finish = None if kind.kind == "map" else partial(self.outside, "end of range", cursor)
        self.b.emit(code.Try(self.b.written(loop), cleanup=self.b.written(finish)))

    def _switch(self, node: Node, label: str | None) -> None:
        b, given = self.b, node.child_by_field_name("value")
        tag = self.settled(self.value(given) if given else constants.untyped(True, BOOL))
        cases = [x for x in parts(node) if x.type.endswith("_case")]
        alias = next(iter(parts(node.child_by_field_name("alias"))), None)

        def enter(at: int) -> None:
            with self.nested():
                if alias:
                    self.declare(alias, self._narrowed(tag, cases[at]))
                self.run(statements := statements_of(cases[at]))
            if statements and statements[-1].type == "fallthrough_statement":
                enter(at + 1)

        def choose(remaining: list[int]) -> None:
            for at in remaining[:1]:
                if cases[at].type == "default_case":
                    return enter(at)
                options = cases[at].children_by_field_name("type") or parts(
                    child(cases[at], "value")
                )
                matches: Value = FALSE
                for option in (x for x in options if x.is_named):
                    matches = b.either(matches, partial(self._matches, tag, option, cases[at]))
                b.when(matches, partial(enter, at), partial(choose, remaining[1:]))
            return None

        order = sorted(range(len(cases)), key=lambda at: cases[at].type == "default_case")
        b.breakable(lambda: choose(order), name=label)

    def _matches(self, tag: Operand, option: Node, case: Node) -> Value:
        if case.type == "expression_case":
            return self.assigned(self.binary("==", tag, self.value(option, tag.type)), BOOL).one
        if text_of(option) == "nil":
            return self.b.let("is_null", tag.one)
        return self.unseen(f"is {self.package.type(option).name}", [tag], BOOL).one

    def _narrowed(self, tag: Operand, case: Node) -> Operand:
        options = case.children_by_field_name("type")
        if len(options) != 1 or text_of(options[0]) == "nil":
            return tag
        kind = self.package.type(options[0])
        return self.unseen(f".({kind.name})", [tag], kind)


def statements_of(node: Node) -> list[Node]:
    return [x for each in parts(node) if each.type == "statement_list" for x in parts(each)]
