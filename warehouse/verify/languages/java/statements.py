"""Java's statements."""

from collections.abc import Callable, Sequence
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import line_of, text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const, Value, Var
from warehouse.verify.languages.flattened import (
    child,
    descendants,
    parts,
    refuse,
    refuse_node,
    spelling,
)
from warehouse.verify.languages.java.calls import Calls
from warehouse.verify.languages.java.literals import constant, zero
from warehouse.verify.languages.java.numbers import OF_THE_JVM, PARENTS, lineage
from warehouse.verify.languages.java.types import (
    BOOLEAN,
    INT,
    STRING,
    UNKNOWN,
    VOID,
    JavaType,
    Operand,
    widens,
)

_LOOPS = ("while_statement", "do_statement", "for_statement", "enhanced_for_statement")
_MESSAGES = "the message of an exception that the JVM throws does not matter"


class Statements(Calls):
    result: JavaType = VOID
    made: tuple[Value, ...] = ()  # What a constructor gives, when it is the entry.
    _caught: tuple[Var, ...] = ()

    def run(self, nodes: Sequence[Node]) -> None:
        with self.block():
            for each in nodes:
                self.b.statement(line_of(each), partial(self._statement, each))

    def _statement(self, node: Node, label: str | None = None) -> None:
        writers: dict[str, Callable[[Node], object]] = {
            ";": lambda _: None,
            "block": lambda each: self.run(parts(each)),
            "expression_statement": lambda each: self._effect(parts(each)[0]),
            "local_variable_declaration": self._declaration,
            "if_statement": self._if,
            "labeled_statement": self._labelled,
            "break_statement": lambda each: self.b.break_(*map(text_of, parts(each))),
            "continue_statement": lambda each: self.b.continue_(*map(text_of, parts(each))),
            "return_statement": self._return,
            "throw_statement": lambda each: self._throw(parts(each)[0]),
            "try_statement": self._try,
            "switch_expression": self._switch,
            **dict.fromkeys(_LOOPS[:3], partial(self._loop, label=label)),
            "enhanced_for_statement": partial(self._each, label=label),
        }
        writers.get(node.type, refuse_node)(node)

    def _effect(self, node: Node) -> None:
        (self._switch if node.type == "switch_expression" else self.value)(node)

    def _declaration(self, node: Node) -> None:
        written = child(node, "type")
        for each in node.children_by_field_name("declarator"):
            name, value = text_of(child(each, "name")), each.child_by_field_name("value")
            if text_of(written) == "var":
                self.declare(name, self.value(child(each, "value")))
                continue
            self.declare(name, zero(self.owner.type(written, each)))
            if value:
                self.store(self.scope[name], self.value_as(value, self.scope[name].type))

    def _if(self, node: Node) -> None:
        then, otherwise = (
            partial(self.run, node.children_by_field_name(each))
            for each in ("consequence", "alternative")
        )
        self.b.when(self.condition(child(node, "condition")), then, otherwise)

    def _labelled(self, node: Node) -> None:
        label, *inner = parts(node)
        if inner and inner[0].type in _LOOPS:
            self._statement(inner[0], text_of(label))
        else:
            self.b.breakable(partial(self.run, inner), name=text_of(label), needs_name=True)

    def _return(self, node: Node) -> None:
        values = tuple(self.value_as(x, self.result).value for x in parts(node))
        self.b.emit(code.Return(values or self.made))

    def _loop(self, node: Node, label: str | None) -> None:
        def step() -> None:
            for each in node.children_by_field_name("update"):
                self.value(each)

        with self.block():
            for each in node.children_by_field_name("init"):
                is_declaration = each.type == "local_variable_declaration"
                (self._declaration if is_declaration else self.value)(each)
            test = node.child_by_field_name("condition")
            self.b.loop(
                line_of(node),
                partial(self.condition, test) if test else None,
                partial(self.run, [child(node, "body")]),
                step,
                name=label,
                tests_last=node.type == "do_statement",
            )

    def _each(self, node: Node, label: str | None) -> None:
        source, written = self.value(child(node, "value")), child(node, "type")
        element = source.type.element or UNKNOWN

        def body(item: Operand) -> None:
            if text_of(written) != "var":
                item = self.converted(item, self.owner.type(written, node))
            with self.block():
                self.declare(text_of(child(node, "name")), item)
                self.run([child(node, "body")])

        if self.is_modelled_array(source.type):
            self.check_not_null(source)
            self.count_to(
                self.b.let("length", source.value, to=INT.form),
                lambda at: body(
                    Operand(element, self.b.let("at", source.value, at, to=element.form))
                ),
                line_of(node),
                label,
            )
            return
        self.unit.relies_on.update(("iterator", "hasNext", "next"))
        cursor = [self.outside("iterate", [source], UNKNOWN)]
        self.b.loop(
            line_of(node),
            lambda: self.outside("has more", cursor, BOOLEAN).value,
            lambda: body(self.outside("take the next", cursor, element)),
            name=label,
        )

    def _throw(self, node: Node) -> None:
        if node.type == "object_creation_expression" and len(parts(node)) == 2:
            self._throw_new(child(node, "type"), self.arguments(node))
            return
        thrown = self.value(node)
        if isinstance(thrown.value, Var) and thrown.value in self._caught:
            self.b.emit(code.Rethrow(thrown.value))
            return
        self.outside("throw", [thrown], VOID)
        # It always raises, but an Outside may return.
        self.b.emit(code.Raise(("an exception", code.UNKNOWN_PARENTS)))

    def _throw_new(self, written: Node, args: list[Operand]) -> None:
        name = self._exception(written)
        if name not in PARENTS or any(each.type != STRING for each in args):
            self.unseen_creation(written, args, is_thrown=True)
            self.b.emit(code.Raise((name, code.UNKNOWN_PARENTS)))
            return
        failure = code.Raise(lineage(name), tuple(each.value for each in args))
        if failure in OF_THE_JVM:
            self.assume(_MESSAGES)
        self.b.emit(failure)

    def _exception(self, node: Node) -> str:
        name = spelling(node).replace(" ", "")
        plain = name.removeprefix("java.lang.")
        is_namesake = name in PARENTS and not self.owner.file.is_standard(name)
        return f"{name} (not java.lang's)" if is_namesake else plain

    def _try(self, node: Node) -> None:
        clauses = parts(node)[1:]
        body = self.b.written(partial(self.run, [child(node, "body")]))
        handlers = tuple(self._handler(x) for x in clauses if x.type == "catch_clause")
        last = [x for each in clauses if each.type == "finally_clause" for x in parts(each)]
        self.b.emit(code.Try(body, handlers, self.b.written(partial(self.run, last))))

    def _handler(self, clause: Node) -> code.Handler:
        param, caught, outer = parts(clause)[0], self.b.variable(ir.ANY), self._caught
        written = [x for each in parts(param) if each.type == "catch_type" for x in parts(each)]
        kinds = tuple(map(self._exception, written))
        name = text_of(child(param, "name"))
        is_read = name in map(text_of, descendants(child(clause, "body")))
        if is_read and any(kind in each.kinds for each in OF_THE_JVM for kind in kinds):
            self.assume(_MESSAGES)
        with self.block():
            self.bind(name, Operand(JavaType("|".join(kinds), ir.ANY), caught))
            self._caught = (*outer, caught)
            body = self.b.written(partial(self.run, [child(clause, "body")]))
            self._caught = outer
        return code.Handler(kinds, caught, body)

    def _switch(self, node: Node) -> None:
        chosen, arms = self._arms(node)

        def write() -> None:
            for at, (arm, body) in enumerate(arms):
                is_rule = arm.type == "switch_rule"
                runs = self.b.let("eq" if is_rule else "le", chosen, Const(at, INT.form))
                self.b.when(runs, partial(self.run if is_rule else self._group, body))

        with self.block():
            self.b.breakable(write)

    def _group(self, nodes: Sequence[Node]) -> None:
        """Later groups see its variables without passing here, so no declaration may fail alone."""
        for each in nodes:
            if each.type.endswith("declaration"):
                self._statement(each)
            else:
                self.b.statement(line_of(each), partial(self._statement, each))

    def switch_value(self, node: Node) -> Operand:
        chosen, arms = self._arms(node)
        results: list[Operand] = []

        def give(body: Node) -> None:
            if body.type == "throw_statement":
                return self._statement(body)
            if body.type != "expression_statement":
                refuse("`yield`")
            given = self.value(parts(body)[0])
            results.append(
                results[0] if results else given._replace(value=self.b.variable(given.type.form))
            )
            if given.type != results[0].type or given.type == UNKNOWN:
                refuse("a switch whose type is not known")
            assert isinstance(results[0].value, Var)
            return self.b.assign(results[0].value, given.value)

        for at, (arm, body) in enumerate(arms):
            if arm.type != "switch_rule":
                refuse("`yield`")
            self.b.when(self.b.let("eq", chosen, Const(at, INT.form)), partial(give, body[0]))
        return results[0] if results else refuse_node(node)

    def _arms(self, node: Node) -> tuple[Value, list[tuple[Node, list[Node]]]]:
        """The position of the arm that is taken, and each arm with its statements."""
        subject, arms = self.value(child(node, "condition")), parts(child(node, "body"))
        labels = [
            (at, x) for at, arm in enumerate(arms) for x in parts(arm) if x.type == "switch_label"
        ]
        if any(x.type == "null_literal" for _, label in labels for x in parts(label)):
            refuse("`case null`")
        if subject.type == STRING:
            self.check_not_null(subject)
            self.takes_strings_by_value()
        elif not widens(subject.type, INT):
            refuse("a switch on other than integers or strings")
        default = next((at for at, label in labels if not parts(label)), len(arms))
        chosen = self.b.let("copy", Const(default, INT.form))
        for at, label in labels:
            for each in parts(label):
                case = self.value_as(each, subject.type).value
                choose = partial(self.b.assign, chosen, constant(at, INT).value)
                self.b.when(self.b.let("eq", subject.value, case), choose)
        return chosen, [(arm, [x for x in parts(arm) if x.type != "switch_label"]) for arm in arms]
