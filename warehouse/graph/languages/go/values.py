"""Go's expressions."""

import re

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.facts import ReferenceKind
from warehouse.graph.languages.blocks import plus, text_literal
from warehouse.graph.languages.go.types import TypeLowering
from warehouse.graph.syntax import first_part, parts, text_of

_FORMAT_VERB = re.compile(r"%[-+# \d.]*[a-zA-Z]")
_ARITHMETIC = {"-", "*", "/", "%", "&", "|", "^", "&^"}
_NAMED = {"identifier", "type_identifier", "selector_expression", "qualified_type"}
_SPRINTF = e.Member(e.Name("fmt"), "Sprintf")
_ALLOCATORS = (e.Name("new"), e.Name("make"))


class ValueLowering(TypeLowering):
    def on_identifier(self, node: Node) -> Expr:
        return self.name(node, "read")

    def on_selector_expression(self, node: Node, kind: ReferenceKind = "read") -> Expr:
        return self.type_name(node, kind)

    def _type_as_value(self, node: Node) -> Expr:
        return e.TypeOf(self.instance(node))

    on_type_identifier = on_qualified_type = on_generic_type = on_pointer_type = _type_as_value
    on_slice_type = on_array_type = on_map_type = on_channel_type = _type_as_value
    on_function_type = on_struct_type = on_interface_type = _type_as_value

    def on_nil(self, node: Node) -> Expr:
        return NOTHING

    def on_interpreted_string_literal(self, node: Node) -> Expr:
        return text_literal(text_of(node)[1:-1], "string")

    on_raw_string_literal = on_interpreted_string_literal

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.visit(first_part(node))

    on_literal_element = on_parenthesized_expression

    def on_variadic_argument(self, node: Node) -> Expr:
        return e.Spread(self.visit(first_part(node)))

    def on_unary_expression(self, node: Node) -> Expr:
        operand = self.field(node, "operand")
        return element_of(operand) if node.children[0].type == "<-" else operand

    def operation(self, left: Expr, operator: str, right: Expr) -> Expr:
        if operator == "+":
            return plus(left, right)
        if operator in _ARITHMETIC:
            return right if left is UNKNOWN else left
        return left if operator in ("<<", ">>") else UNKNOWN

    def on_index_expression(self, node: Node) -> Expr:
        return e.Special("index", (self.field(node, "operand"), self.field(node, "index")))

    def on_slice_expression(self, node: Node) -> Expr:
        sliced, *_ = [self.visit(each) for each in parts(node)] or [UNKNOWN]
        return e.library("string") if type(sliced) is e.Text else sliced

    def on_type_assertion_expression(self, node: Node) -> Expr:
        self.field(node, "operand")
        return self.instance(node.child_by_field_name("type"))

    def on_type_instantiation_expression(self, node: Node) -> Expr:
        generic, *arguments = parts(node)
        return e.Special("index", (self.type_name(generic, "read"), *map(self.visit, arguments)))

    def on_type_conversion_expression(self, node: Node) -> Expr:
        target, operand = node.child_by_field_name("type"), node.child_by_field_name("operand")
        if target and operand and target.type == "generic_type":  # Or else `f[T](x)`, `fs[i](x)`.
            indexes = parts(target.child_by_field_name("type_arguments"))
            return self._call(target.children[0], indexes, [operand])
        self.visit(operand)
        return self.instance(target)

    def on_call_expression(self, node: Node) -> Expr:
        function = node.children[0]
        indexes = parts(node.child_by_field_name("type_arguments"))
        if function.type == "index_expression" and function.children[0].type in _NAMED:
            function, *indexes = parts(function)
        return self._call(function, indexes, parts(node.child_by_field_name("arguments")))

    def _call(self, function: Node, indexes: list[Node], given: list[Node]) -> Expr:
        while function.type == "parenthesized_expression" and (inner := first_part(function)):
            function = inner
        if function.type not in _NAMED:
            return e.Call(self.visit(function), self._arguments("func", given))
        at = function.children[-1] if function.child_count else function
        name = text_of(at)
        if function.child_count:
            callee: Expr = e.Member(self.qualifier(function.children[0]), name)
        else:
            callee = self.local(name) or e.Name(name)
        if callee in _ALLOCATORS and given:
            self.visit_all(given[1:])
            return self.instance(given[0])
        if indexes:
            self.refer("read", at, name, callee)
            callee = e.Special("index", (callee, *(e.TypeOf(self.instance(x)) for x in indexes)))
        call = e.Call(callee, self._arguments(name, given))
        self.refer("call", at, name, call)
        return _formatted(call) if callee == _SPRINTF else call

    def _arguments(self, called: str, nodes: list[Node]) -> tuple[Expr, ...]:
        arguments: list[Expr] = []
        for node in nodes:
            if node.type == "func_literal" and arguments and type(arguments[0]) is e.Text:
                arguments.append(self._named_literal(f'{called}("{arguments[0].value}")', node))
            else:
                arguments.append(self.visit(node))
        return tuple(arguments)

    def _named_literal(self, name: str, node: Node) -> Expr:
        """A handler or a subtest becomes a symbol, named for the call that it is passed to."""
        definition = self.define(name, "function", node, node, self.owner)
        expr = e.Defined(definition.key)
        self.refer("read", node, name, expr)
        definition.signatures = (self.on_func_literal(node, definition.key),)
        return expr

    def on_func_literal(self, node: Node, owner: str | None = None) -> e.Signature:
        with self.scope(owner):
            signature = self.signature(node)
            self.function_body(node)
        return signature

    def function_body(self, node: Node) -> None:
        """It shares its scope with the parameters: `:=` there does not hide them."""
        self.visit_all(parts(node.child_by_field_name("body")))

    def on_composite_literal(self, node: Node) -> Expr:
        instance = self.instance(node.child_by_field_name("type"))
        self._elements(node.child_by_field_name("body"), instance)
        return instance

    def _elements(self, body: Node | None, instance: Expr) -> None:
        for element in parts(body):
            value: Node | None = element
            if element.type == "keyed_element":
                self._key(first_part(element.child_by_field_name("key")), instance)
                value = element.child_by_field_name("value")
            value = first_part(value)
            if value and value.type == "literal_value":
                self._elements(value, element_of(instance))
            else:
                self.visit(value)

    def _key(self, key: Node | None, instance: Expr) -> None:
        if key and key.type == "identifier":  # A struct's field, or a constant that keys a map.
            name = text_of(key)
            otherwise = UNKNOWN if self.local(name) else e.Name(name)
            self.refer("read", key, name, e.Special("key", (instance, e.Text(name), otherwise)))
        elif key and key.type == "literal_value":
            self._elements(key, e.TypeArgument(instance, "container", 0))
        else:
            self.visit(key)


def element_of(container: Expr) -> Expr:
    return e.TypeArgument(container, "container", 1)


def _formatted(call: e.Call) -> Expr:
    if not call.arguments or type(template := call.arguments[0]) is not e.Text:
        return e.library("string")
    first, *rest = _FORMAT_VERB.split(template.value)
    values = iter(call.arguments[1:])
    pieces = (piece for text in rest for piece in (next(values, UNKNOWN), e.Text(text)))
    return e.Concat((e.Text(first), *pieces))
