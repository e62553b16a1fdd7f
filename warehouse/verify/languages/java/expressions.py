"""Java's expressions, apart from calls, in the order in which they are evaluated."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import FALSE
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.walking import statements_in
from warehouse.verify.languages.flattened import child, parts, refuse, refuse_node, spelling
from warehouse.verify.languages.java.literals import LITERALS, constant, literal, zero
from warehouse.verify.languages.java.numbers import NEGATIVE_SIZE
from warehouse.verify.languages.java.places import Places
from warehouse.verify.languages.java.types import (
    BOOLEAN,
    INT,
    NULL,
    STRING,
    UNKNOWN,
    JavaType,
    Operand,
    array_of,
    promoted,
)


class Expressions(Places, ABC):
    @abstractmethod
    def call(self, node: Node) -> Operand: ...

    @abstractmethod
    def creation(self, node: Node) -> Operand: ...

    @abstractmethod
    def switch_value(self, node: Node) -> Operand: ...

    def value(self, node: Node) -> Operand:
        if node.type in LITERALS:
            return literal(node)
        readers: dict[str, Callable[[Node], Operand]] = {
            **dict.fromkeys(("identifier", "field_access", "array_access"), self.read),
            "parenthesized_expression": lambda each: self.value(parts(each)[0]),
            "this": lambda _: self.this or refuse("`this` in a static method"),
            "unary_expression": self._unary,
            "binary_expression": self._binary,
            "ternary_expression": self._ternary,
            "cast_expression": self._cast,
            "instanceof_expression": self._instance_test,
            "assignment_expression": self._assignment,
            "update_expression": self._update,
            "array_creation_expression": self._new_array,
            "method_invocation": self.call,
            "object_creation_expression": self.creation,
            "switch_expression": self.switch_value,
        }
        return readers.get(node.type, refuse_node)(node)

    def value_as(self, node: Node, kind: JavaType) -> Operand:
        if node.type != "array_initializer":
            return self.converted(self.value(node), kind)
        element = kind.element or refuse_node(node)
        items = [self.value_as(each, element) for each in parts(node)]
        if not self.is_modelled_array(kind):
            return self.outside(f"new {kind.name}", items, kind)
        array = self.b.let(
            "new_array", Const(len(items), INT.form), zero(element).value, to=kind.form
        )
        for at, item in enumerate(items):
            self.b.emit(code.Store(array, Const(at, INT.form), item.value))
        return Operand(kind, array)

    def condition(self, node: Node) -> Value:
        return self.value_as(node, BOOLEAN).value

    def _unary(self, node: Node) -> Operand:
        return self.unary(text_of(child(node, "operator")), self.value(child(node, "operand")))

    def _binary(self, node: Node) -> Operand:
        left, right = child(node, "left"), child(node, "right")
        operator = text_of(child(node, "operator"))
        if operator in ("&&", "||"):
            join = self.b.both if operator == "&&" else self.b.either
            return Operand(BOOLEAN, join(self.condition(left), partial(self.condition, right)))
        return self._applied(operator, self.value(left), right)

    def _applied(self, operator: str, left: Operand, node: Node) -> Operand:
        """Java unboxes `left` before it evaluates `node`, and calls `toString` before or after."""
        right, body = self._apart(node)
        is_identity = operator in ("==", "!=") and not (
            right.type.is_primitive or right.type == UNKNOWN
        )
        held = [] if is_identity else self._objects_in(left)
        self._emit_while_holding(held, body, is_closed=operator == "+")
        result = self.binary(operator, left, right)
        if operator == "+":
            self.joined[result.value] = held + self._objects_in(right)
        return result

    def _objects_in(self, given: Operand) -> list[Operand]:
        is_plain = given.type.is_primitive or given.type in (STRING, NULL)
        return self.joined.get(given.value, []) + ([] if is_plain else [given])

    def arguments(self, node: Node) -> list[Operand]:
        """Java unboxes each one, if the callee needs that, before it evaluates the next."""
        args: list[Operand] = []
        for each in parts(child(node, "arguments")):
            given, body = self._apart(each)
            self._emit_while_holding([x for x in args if x.type.may_be_a_box], body)
            args.append(given)
        return args

    def _apart(self, node: Node) -> tuple[Operand, code.Body]:
        found: list[Operand] = []
        body = self.b.written(lambda: found.append(self.value(node)))
        return found[0], body

    def _emit_while_holding(
        self, held: Sequence[Operand], body: code.Body, *, is_closed: bool = False
    ) -> None:
        """Marks where `held` may be converted, so that no proof moves `body` past that."""
        mark = code.Outside((), "convert", tuple(x.value for x in held), is_for_proofs=True)
        marks = (mark,) if held and any(map(_has_a_time, statements_in(body))) else ()
        for each in (*marks, *body, *(marks if is_closed else ())):
            self.b.emit(each)

    def _ternary(self, node: Node) -> Operand:
        test, arms = self.condition(child(node, "condition")), list[Operand]()
        bodies = [
            self.b.written(partial(lambda x: arms.append(self.value(x)), child(node, name)))
            for name in ("consequence", "alternative")
        ]
        kind = _joined(arms[0].type, arms[1].type)
        result = self.b.variable(kind.form)

        def give(arm: Operand) -> None:
            self.b.assign(result, self.converted(arm, kind).value)

        then, otherwise = (
            x + self.b.written(partial(give, y)) for x, y in zip(bodies, arms, strict=True)
        )
        self.b.emit(code.If(test, then, otherwise))
        return Operand(kind, result)

    def _cast(self, node: Node) -> Operand:
        [written, *bounds], operand = node.children_by_field_name("type"), child(node, "value")
        kind = self.owner.type(written)
        # `(a) - b` is a subtraction, though it may be parsed as a cast.
        if bounds or (not kind.is_primitive and text_of(operand)[0] in "+-"):
            refuse_node(node)
        return self.converted(self.value(operand), kind, is_cast=True)

    def _instance_test(self, node: Node) -> Operand:
        if len(parts(node)) != 2 or not (kind := node.child_by_field_name("right")):
            refuse("a pattern")
        given, name = self.value(child(node, "left")), f"instanceof {spelling(kind)}"
        is_null = self.b.let("is_null", given.value)
        return Operand(
            BOOLEAN,
            self.b.choose(
                is_null, lambda: FALSE, lambda: self.outside(name, [given], BOOLEAN).value
            ),
        )

    def _assignment(self, node: Node) -> Operand:
        operator = text_of(child(node, "operator"))[:-1]
        target, right = self.located(child(node, "left")), child(node, "right")
        if operator:
            return self.store(target, self._applied(operator, self.load(target), right), True)
        return self.store(target, self.value(right))

    def _update(self, node: Node) -> Operand:
        [operand] = parts(node)
        target, operator = (
            self.located(operand),
            "+" if "++" in {x.type for x in node.children} else "-",
        )
        before = self.load(target)
        after = self.store(target, self.binary(operator, before, constant(1, INT)), True)
        return before if node.children[0] == operand else after

    def _new_array(self, node: Node) -> Operand:
        kind, brackets = (
            self.owner.type(child(node, "type")),
            node.children_by_field_name("dimensions"),
        )
        sizes = [parts(each)[-1] for each in brackets if each.type == "dimensions_expr"]
        for each in brackets:
            for _ in range(1 if each.type == "dimensions_expr" else spelling(each).count("[")):
                kind = array_of(kind)
        if items := node.child_by_field_name("value"):
            return self.value_as(items, kind)
        lengths = [self.value_as(each, INT) for each in sizes]
        if not self.is_modelled_array(kind):
            return self.outside(f"new {kind.name} of size", lengths, kind)
        for _, length in lengths:
            self.b.fail_if(self.b.let("lt", length, Const(0, INT.form)), NEGATIVE_SIZE)
        return Operand(kind, self._filled(kind, [each.value for each in lengths]))

    def _filled(self, kind: JavaType, lengths: list[Value]) -> Value:
        element = kind.element
        assert element
        array = self.b.let("new_array", lengths[0], zero(element).value, to=kind.form)
        if lengths[1:]:
            self.count_to(
                lengths[0],
                lambda at: self.b.emit(code.Store(array, at, self._filled(element, lengths[1:]))),
            )
        return array

    def count_to(
        self, end: Value, body: Callable[[Value], object], line: int = 0, name: str | None = None
    ) -> None:
        b, at = self.b, self.b.let("copy", Const(0, INT.form))

        def step() -> None:
            b.assign(at, b.let("add", at, Const(1, INT.form)))

        b.loop(line, lambda: b.let("lt", at, end), lambda: body(at), step, name=name)


def _has_a_time(statement: code.Statement) -> bool:
    """Whether it can matter what comes before it."""
    if isinstance(statement, code.Let):
        return statement.op == "at"
    return not isinstance(statement, code.Pure | code.If)


def _joined(left: JavaType, right: JavaType) -> JavaType:
    """Between a narrow type and an int it depends on constants, and with a box on unboxing."""
    if left == right != UNKNOWN:
        return left
    kinds = {left, right}
    if left.is_number and right.is_number and promoted(left, right) != INT:
        return promoted(left, right)
    if NULL in kinds and (other := (kinds - {NULL}).pop()) != UNKNOWN and not other.is_primitive:
        return other
    if STRING in kinds or kinds == {NULL, UNKNOWN}:  # So neither side is unboxed.
        return JavaType(" or ".join(sorted(each.name for each in kinds)), ir.ANY)
    return refuse("a conditional whose type is not known")
