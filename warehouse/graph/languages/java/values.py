"""Java's expressions."""

from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.facts import ReferenceKind
from warehouse.graph.languages.blocks import plus, text_literal
from warehouse.graph.languages.java.types import (
    BOOLEAN,
    INT,
    METHOD,
    VOID,
    TypeLowering,
    array_of,
    child_of_type,
    last_name,
    with_dimensions,
)
from warehouse.graph.syntax import first_part, parts, text_of

# The type that an expression's context wants. Few expressions care, so it is built on demand.
Wanted = Callable[[], Expr]

_COMPARISONS = {"==", "!=", "<", "<=", ">", ">=", "&&", "||"}
_SHIFTS = {"<<", ">>", ">>>"}


def anything() -> Expr:
    return UNKNOWN


class ValueLowering(TypeLowering):
    def reset(self) -> None:
        super().reset()
        self.returns: Wanted = anything  # What the innermost method or lambda must return.
        self.returned: list[Expr] = []

    def expression(self, node: Node | None, wanted: Wanted) -> Expr:
        """Visit an expression whose context may give a lambda its parameters' types."""
        match node:
            case Node(type="lambda_expression"):
                return self.on_lambda_expression(node, wanted)
            case Node(type="method_invocation"):
                return self.on_method_invocation(node, wanted)
            case Node(type="object_creation_expression"):
                return self.on_object_creation_expression(node, wanted)
            case Node(type="ternary_expression"):
                return self.on_ternary_expression(node, wanted)
            case Node(type="parenthesized_expression"):
                return self.expression(first_part(node), wanted)
        return self.visit(node)

    def on_identifier(self, node: Node, kind: ReferenceKind = "read") -> Expr:
        name = text_of(node)
        if local := self.local(name):
            return local
        expr = e.Special("variable", (e.Name(name, self.within),))
        self.refer(kind, node, name, expr)
        return expr

    def on_this(self, node: Node) -> Expr:
        return e.This(self.within)

    def on_super(self, node: Node) -> Expr:
        return e.Super(self.within)

    def on_field_access(self, node: Node, kind: ReferenceKind = "read") -> Expr:
        of, at = self.receiver(node.children[0]), node.children[-1]
        if at.type in ("this", "super"):
            return e.Special("qualified this", (of,))
        expr = e.Member(of, text_of(at))
        self.refer(kind, at, expr.name, expr)
        return expr

    def on_method_invocation(self, node: Node, wanted: Wanted = anything) -> Expr:
        at, of = node.child_by_field_name("name"), node.child_by_field_name("object")
        if at is None:
            return UNKNOWN
        name = text_of(at)
        callee: Expr = e.Name(name + METHOD, self.within)
        if of:
            receiver = self.receiver(of)
            if node.child_count > 4 and node.children[2].type == "super":
                receiver = e.Special("qualified super", (receiver,))
            callee = e.Member(receiver, name + METHOD)
        if explicit := parts(node.child_by_field_name("type_arguments")):
            callee = e.Special("type arguments", (callee, *map(self.instance, explicit)))
        call = self.call(callee, node, wanted)
        self.refer("call", at, name, call)
        return call

    def call(self, callee: Expr, node: Node, wanted: Wanted = anything) -> e.Call:
        nodes = parts(node.child_by_field_name("arguments"))
        arguments = list(map(_outline, nodes))

        def parameter(position: int) -> Expr:
            so_far = e.Call(callee, tuple(arguments))
            expected = e.Special("expected", (e.Expected(so_far, position), wanted()))
            return self.keep("expected", expected)

        # Lambdas go last, as in javac: the other arguments settle their parameters' types.
        for position in sorted(range(len(nodes)), key=lambda x: arguments[x] is not UNKNOWN):
            arguments[position] = self.expression(nodes[position], partial(parameter, position))
        return e.Call(callee, tuple(arguments))

    def on_object_creation_expression(self, node: Node, wanted: Wanted = anything) -> Expr:
        named = node.child_by_field_name("type")
        if named is None:
            return UNKNOWN
        at = last_name(named)
        instance = self.instance(named, None)
        if node.children[0].type != "new":  # `outer.new Inner()`
            instance = e.Instance(e.Member(self.visit(node.children[0]), text_of(at)))
        is_plain = type(instance) is e.Instance and not instance.arguments
        callee = instance.type if is_plain and type(instance) is e.Instance else e.TypeOf(instance)
        call = self.call(callee, node, wanted)
        self.refer("call", at, text_of(at), call)
        if body := child_of_type(node, "class_body"):
            return self.anonymous_class(at, body, instance)
        return call

    def anonymous_class(self, at: Node, body: Node, base: Expr) -> Expr:
        raise NotImplementedError

    def on_explicit_constructor_invocation(self, node: Node) -> None:
        self.field(node, "object")
        if at := node.child_by_field_name("constructor"):
            callee = e.Special("constructor", (self.visit(at),))
            self.refer("call", at, at.type, self.call(callee, node))

    def on_method_reference(self, node: Node) -> Expr:
        of, at = self.receiver(node.children[0]), node.children[-1]
        if node.children[0].type.endswith(("_type", "type_identifier")):
            of = e.TypeOf(of)
        if at.type == "new":
            return e.Special("function", (of,))
        method = e.Member(of, text_of(at) + METHOD)
        self.refer("read", at, text_of(at), method)
        return e.Special("function", (method,))

    def on_lambda_expression(self, node: Node, wanted: Wanted = anything) -> Expr:
        interface, body = wanted(), node.child_by_field_name("body")
        outer = self.returns, self.returned
        self.returns, self.returned = lambda: e.Special("result", (interface,)), []
        with self.scope():
            for position, each in enumerate(_lambda_parameters(node)):
                declared = each.child_by_field_name("type")
                held: Expr = e.Special("parameter", (interface, e.Text(str(position))))
                if declared and text_of(declared) != "var":
                    held = self.declared_type(each)
                self.declare(text_of(each.child_by_field_name("name") or last_name(each)), held)
            result = self.expression(body, self.returns)
        if body and body.type == "block":
            throws = any(each.type == "throw_statement" for each in parts(body)[-1:])
            result = common(self.returned) if self.returned else UNKNOWN if throws else VOID
        self.returns, self.returned = outer
        return _lambda(node, self.keep("result", result))

    def on_return_statement(self, node: Node) -> None:
        if value := first_part(node):
            self.returned.append(self.expression(value, self.returns))

    def on_assignment_expression(self, node: Node) -> Expr:
        left = node.children[0]
        if left.type == "identifier":
            target = self.on_identifier(left, "write")
        elif left.type == "field_access":
            target = self.on_field_access(left, "write")
        else:
            target = self.visit(left)
        self.expression(node.child_by_field_name("right"), lambda: target)
        # A local string was known by its first text, and no longer is.
        if type(target) is e.Local and type(held := self.bindings[target.key]) is e.Assigned:
            self.bindings[target.key] = held.declared
        return target

    def on_ternary_expression(self, node: Node, wanted: Wanted = anything) -> Expr:
        self.field(node, "condition")
        branches = map(node.child_by_field_name, ("consequence", "alternative"))
        return common([self.expression(each, wanted) for each in branches])

    def on_cast_expression(self, node: Node) -> Expr:
        target = e.either(map(self.instance, node.children_by_field_name("type")))
        self.expression(node.child_by_field_name("value"), lambda: target)
        return target

    def on_instanceof_expression(self, node: Node) -> Expr:
        self.field(node, "left")
        self.field(node, "pattern")
        tested = self.instance(node.child_by_field_name("right"))
        if at := node.child_by_field_name("name"):
            self.declare(text_of(at), tested)
        return BOOLEAN

    def on_type_pattern(self, node: Node) -> None:
        if len(named := parts(node)) > 1:
            self.declare(text_of(named[-1]), self.instance(named[-2]))

    on_record_pattern_component = on_type_pattern

    def operation(self, left: Expr, operator: str, right: Expr) -> Expr:
        if operator in _COMPARISONS:
            return BOOLEAN
        if operator == "+":
            return plus(left, right)
        return e.Special("arithmetic", (left, INT if operator in _SHIFTS else right))

    def on_unary_expression(self, node: Node) -> Expr:
        operand = self.field(node, "operand")
        return BOOLEAN if node.children[0].type == "!" else e.Special("arithmetic", (operand, INT))

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.visit(first_part(node))

    on_update_expression = on_parenthesized_expression

    def on_array_access(self, node: Node) -> Expr:
        array = self.field(node, "array")
        self.field(node, "index")
        return e.TypeArgument(array, "array")

    def on_array_creation_expression(self, node: Node) -> Expr:
        self.visit_all(node.children_by_field_name("dimensions"))
        self.field(node, "value")
        return with_dimensions(self.instance(node.child_by_field_name("type")), node)

    def on_array_initializer(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return array_of(UNKNOWN)

    def on_element_value_array_initializer(self, node: Node) -> Expr:
        return e.Items("array", tuple(map(self.visit, parts(node))))

    def on_class_literal(self, node: Node) -> Expr:
        return e.library("Class", self.instance(first_part(node)))

    def on_string_literal(self, node: Node) -> Expr:
        return text_literal(text_of(node).strip('"'), "String")

    def on_character_literal(self, node: Node) -> Expr:
        return e.library("char")

    def on_null_literal(self, node: Node) -> Expr:
        return NOTHING

    def on_true(self, node: Node) -> Expr:
        return BOOLEAN

    on_false = on_true

    def on_decimal_integer_literal(self, node: Node) -> Expr:
        return e.library("long") if text_of(node).endswith(("l", "L")) else INT

    on_hex_integer_literal = on_octal_integer_literal = on_decimal_integer_literal
    on_binary_integer_literal = on_decimal_integer_literal

    def on_decimal_floating_point_literal(self, node: Node) -> Expr:
        return e.library("float" if text_of(node).endswith(("f", "F")) else "double")

    on_hex_floating_point_literal = on_decimal_floating_point_literal


def common(options: list[Expr]) -> Expr:
    """The nearest type that all of `options` have."""
    return options[0] if len(options) == 1 else e.Special("common", tuple(options))


def _lambda_parameters(node: Node) -> list[Node]:
    listed = node.children[0]
    return [listed] if listed.type == "identifier" else parts(listed)


def _lambda(node: Node, result: Expr) -> Expr:
    return e.Signature((e.Parameter("", UNKNOWN),) * len(_lambda_parameters(node)), result)


def _outline(argument: Node) -> Expr:
    """What is known of an argument before it is visited."""
    return _lambda(argument, UNKNOWN) if argument.type == "lambda_expression" else UNKNOWN
