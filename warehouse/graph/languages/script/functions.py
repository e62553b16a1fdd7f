"""Functions of every spelling, their overloads and their decorators."""

from collections.abc import Iterable
from functools import partial
from itertools import islice

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.facts import Definition
from warehouse.graph.languages.script.jsdoc_tags import Tag
from warehouse.graph.languages.script.patterns import PatternLowering
from warehouse.graph.languages.script.scopes import NO_HINT, Frame, Hint, Scope, Title
from warehouse.graph.languages.script.vocabulary import (
    TYPE,
    awaited,
    first_known,
    positional,
    result_of,
)
from warehouse.graph.syntax import first_part, parts, text_of

_ARRAY = TYPE + "Array"
_PROPERTY_MODIFIERS = {"accessibility_modifier", "override_modifier", "readonly"}


class FunctionLowering(PatternLowering):
    def on_function_declaration(self, node: Node) -> Expr:
        at = node.child_by_field_name("name")
        if at is None:
            return UNKNOWN
        title = Title(text_of(at), at, node, self.owner)
        defined = self.define_function(node, title, earlier=self.declared_here(title.name))
        self.bind(title.name, defined)
        return defined

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def on_arrow_function(self, node: Node) -> Expr:
        hint = self.hint_for(node)
        own_name = node.child_by_field_name("name")
        title = hint.title or (own_name and Title(text_of(own_name), own_name, node, self.owner))
        if not title:
            return self._signature(node, hint, None, self.inline_tags(node))
        outer = self.scope
        self.scope = inner = Scope(outer)
        defined = self.define_function(node, title, hint)
        self.scope = outer
        if own_name:
            inner.names[text_of(own_name)] = defined
        if not hint.title:
            self.refer("read", title.at, title.name, defined)
        return defined

    on_function_expression = on_generator_function = on_arrow_function

    def on_function_type(self, node: Node) -> Expr:
        return self._signature(node, NO_HINT, None, [])

    on_constructor_type = on_call_signature = on_construct_signature = on_function_type

    def define_function(
        self, node: Node, title: Title, hint: Hint = NO_HINT, earlier: Definition | None = None
    ) -> e.Defined:
        """`earlier` is what has this name so far. If it is overloads, they are folded in."""
        overloaded = self.forget(earlier.key) if earlier and "overload" in earlier.flags else None
        definition = self.define_titled(title, title.kind, node)
        if hint.this is UNKNOWN and title.kind == "function" and title.name[:1].isupper():
            hint = hint if self.is_typed else hint._replace(this=e.This(definition.key))
        owner, self.owner = self.owner, definition.key
        tags = self.inline_tags(node) if node != title.whole else []
        signature = self._signature(node, hint, definition, tags or self.tags_of(title.whole))
        self.owner = owner
        definition.signatures = (signature,)
        if node.child_by_field_name("body") is None:
            definition.flags = ("overload",)
        if overloaded:
            own = definition.signatures if definition.flags else ()
            definition.signatures = overloaded.signatures + own
            definition.type_parameters = overloaded.type_parameters or definition.type_parameters
            definition.doc = definition.doc or overloaded.doc
        if title.kind == "property":
            definition.value = signature.returns
        return e.Defined(definition.key)

    def _signature(
        self, node: Node, hint: Hint, definition: Definition | None, tags: list[Tag]
    ) -> e.Signature:
        outer, body = self.scope, node.child_by_field_name("body")
        self.scope = scope = Scope(outer, Frame())
        type_parameters = self.declare_type_parameters(node) or self.declare_templates(tags, node)
        if tags:
            expected = self.tagged(tags, "type", node) or hint.expected
            hint = Hint(expected, hint.title, self.tagged(tags, "this", node) or hint.this)
        if node.type != "arrow_function" and (body or hint.this is not UNKNOWN):
            scope.names["this"] = _receiver(hint)
        if definition:
            definition.type_parameters = type_parameters
        documented = self.documented_parameters(tags, node) if tags else {}
        parameters = self._parameters(node, hint.expected, documented, definition)
        returns = self.annotation(node, "return_type") or self.annotation(node)
        returns = returns or self.tagged(tags, "returns", node)
        if body:
            inferred = None if returns else self.reserve("return")
            scope.frame.expected = returns or result_of(hint.expected)
            returns = returns or inferred
            self.later(partial(self._body, node, body, scope, self.owner, inferred))
        self.scope = outer
        return e.Signature(parameters, returns or UNKNOWN)

    def _parameters(
        self, node: Node, expected: Expr, documented: dict[str, Expr], definition: Definition | None
    ) -> tuple[e.Parameter, ...]:
        bare = node.child_by_field_name("parameter")
        parameters: list[e.Parameter] = []
        receiver: list[e.Parameter] = []
        for child in [bare] if bare else parts(node.child_by_field_name("parameters")):
            pattern, default = _pattern_and_default(child)
            name = text_of(pattern) if pattern.type == "identifier" else ""
            declared = self.annotation(child) or _documented(documented, pattern, len(parameters))
            declared = declared or self.tagged(self.inline_tags(child), "type", child)
            if pattern.type == "this":
                self.scope.names["this"] = declared or UNKNOWN
                receiver = [e.Parameter("this", declared or UNKNOWN, optional=True)]
                continue
            fallback = self.visit_with(default, Hint(declared or UNKNOWN)) if default else UNKNOWN
            variadic = pattern.type == "rest_pattern"
            given = UNKNOWN if expected is UNKNOWN else e.ParameterOf(expected, len(parameters))
            inferred = e.library("Array", given) if variadic else given
            held = declared or (first_known(inferred, fallback) if default else inferred)
            self.bind_locals(pattern, held)
            if definition and pattern is not child:
                self._parameter_extras(child, pattern, held, definition)
            each = e.TypeArgument(declared, "Iterable") if variadic and declared else declared
            optional = default is not None or child.type == "optional_parameter"
            parameters.append(e.Parameter(name, each or UNKNOWN, optional, variadic))
        return (*parameters, *receiver)  # Last, so that it shifts no positions.

    def _parameter_extras(self, node: Node, pattern: Node, held: Expr, of: Definition) -> None:
        """Decorators, and the modifiers that make a constructor's parameter a field."""
        if node.start_byte == pattern.start_byte:
            return
        decorators = self.decorators(node.children)
        if of.kind == "constructor" and any(x.type in _PROPERTY_MODIFIERS for x in node.children):
            field = self.define(text_of(pattern), "field", node, pattern, of.parent)
            field.value, field.decorators = held, decorators
            self.bind_member(of.parent, field.name, e.Defined(field.key))

    def _body(
        self, node: Node, body: Node, scope: Scope, owner: str, inferred: e.Local | None
    ) -> None:
        self.scope, self.owner, frame = scope, owner, scope.frame
        marks = {child.type for child in node.children}
        if "async" in marks:
            frame.expected = awaited(frame.expected)
        if body.type == "statement_block":
            self.visit(body)
        else:
            frame.returns.append(self.visit_with(body, Hint(frame.expected)))
        if inferred:
            result = e.either(map(positional, frame.returns))
            if "*" in marks:
                result = e.library("Generator", e.either(frame.yields))
            elif "async" in marks:
                result = e.library("Promise", awaited(result))
            self.bindings[inferred.key] = result
        self.reset()

    def on_return_statement(self, node: Node) -> None:
        if value := first_part(node):
            frame = self.scope.frame
            frame.returns.append(self.visit_with(value, Hint(frame.expected)))

    def on_yield_expression(self, node: Node) -> None:
        value = self.visit(first_part(node))
        delegates = any(child.type == "*" for child in node.children)
        self.scope.frame.yields.append(e.TypeArgument(value, "Iterable") if delegates else value)

    def decorators(self, nodes: Iterable[Node]) -> tuple[Expr, ...]:
        return tuple(self.visit(each) for each in nodes if each.type == "decorator")

    def decorate(self, definition: Definition, nodes: Iterable[Node]) -> None:
        if decorators := [each for each in nodes if each.type == "decorator"]:
            owner, self.owner = self.owner, definition.key
            definition.decorators = self.decorators(decorators) + definition.decorators
            definition.start_line = min(definition.start_line, decorators[0].start_point[0] + 1)
            definition.start_byte = min(definition.start_byte, decorators[0].start_byte)
            self.owner = owner


def _pattern_and_default(parameter: Node) -> tuple[Node, Node | None]:
    field = parameter.child_by_field_name
    if parameter.type == "assignment_pattern":
        return field("left") or parameter, field("right")
    return field("pattern") or parameter, field("value")


def _documented(types: dict[str, Expr], pattern: Node, position: int) -> Expr | None:
    if not types:
        return None
    if pattern.type in ("object_pattern", "array_pattern"):  # It has no name to go by.
        found = next(islice(types.values(), position, None), UNKNOWN)
    else:
        found = types.get(text_of(pattern).removeprefix("..."), UNKNOWN)
    if found is UNKNOWN:
        return None
    is_array = type(found) is e.Instance and found.type in (e.Library("Array"), e.Name(_ARRAY))
    return e.library("Array", found) if pattern.type == "rest_pattern" and not is_array else found


def _receiver(hint: Hint) -> Expr:
    if hint.this is UNKNOWN and hint.expected is not UNKNOWN:
        return e.Special("receiver", (hint.expected,))
    return hint.this
