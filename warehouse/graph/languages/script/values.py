"""Expressions, other than calls and assignments."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.facts import Definition, ReferenceKind
from warehouse.graph.languages.script.classes import ClassLowering
from warehouse.graph.languages.script.scopes import Hint, Title
from warehouse.graph.languages.script.vocabulary import (
    BOOLEAN,
    EXPORTS,
    MODULE_EXPORTS,
    NUMBER,
    STRING,
    awaited,
    first_known,
    member_of,
    positional,
)
from warehouse.graph.lowering import MOST_TEXT_CHARACTERS
from warehouse.graph.syntax import first_part, parts, text_of

MOST_ITEMS = 40
LONG_CHAIN_BYTES = 300  # Each link of a chain repeats those before it, unless they are kept.
_REG_EXP = e.library("RegExp")
_ARITHMETIC = {"-", "*", "/", "%", "**", "|", "&", "^", "<<", ">>", ">>>"}


class ValueLowering(ClassLowering):
    def on_identifier(self, node: Node) -> Expr:
        return self.use("read", node, text_of(node))

    def on_this(self, node: Node) -> Expr:
        return self.find(node.type) or UNKNOWN

    on_super = on_this

    def on_meta_property(self, node: Node) -> Expr:
        return e.Member(e.Name("import"), "meta") if text_of(node) == "import.meta" else UNKNOWN

    def on_null(self, node: Node) -> Expr:
        return NOTHING

    on_undefined = on_null

    def on_number(self, node: Node) -> Expr:
        return NUMBER

    def on_true(self, node: Node) -> Expr:
        return BOOLEAN

    on_false = on_true

    def on_regex(self, node: Node) -> Expr:
        return _REG_EXP

    def on_string(self, node: Node) -> Expr:
        is_long = node.end_byte - node.start_byte > MOST_TEXT_CHARACTERS
        return STRING if is_long else e.Text(text_of(node)[1:-1])

    def on_template_string(self, node: Node) -> Expr:
        pieces = tuple(
            self.visit(first_part(child))
            if child.type == "template_substitution"
            else e.Text(text_of(child))
            for child in node.named_children
        )
        if node.end_byte - node.start_byte > MOST_TEXT_CHARACTERS:
            return STRING
        return pieces[0] if len(pieces) == 1 and type(pieces[0]) is e.Text else e.Concat(pieces)

    def on_member_expression(self, node: Node, kind: ReferenceKind = "read") -> Expr:
        children = node.children
        member = e.Member(self.receiver(children[0]), text_of(children[-1]))
        if member == MODULE_EXPORTS:
            return EXPORTS
        self.refer(kind, children[-1], member.name, member)
        return self.property_at(node, member)

    def receiver(self, node: Node) -> Expr:
        value = self.visit(node)
        is_long = node.end_byte - node.start_byte > LONG_CHAIN_BYTES
        return self.keep("chain", value) if is_long else value

    def on_subscript_expression(self, node: Node, kind: ReferenceKind = "read") -> Expr:
        owner, index = self.receiver(node.children[0]), node.child_by_field_name("index")
        key = self.visit(index)
        if index and type(key) is e.Text:
            member = e.Member(owner, key.value)
            self.refer(kind, index, key.value, member)
            return member
        if index and key is NUMBER and len(digits := text_of(index)) < 3 and digits.isdecimal():
            key = e.Text(digits)
        if owner is UNKNOWN:
            return UNKNOWN
        element = e.Special("index", (owner, key))
        name = self.symbol_key(index)
        return first_known(element, e.Member(owner, name)) if name else element

    def symbol_key(self, index: Node | None) -> str | None:
        """The member that `x[kQueue]` means, where the key is a constant such as a Symbol."""
        key = self.path(index) if index else None
        constant = key.of if type(key) is e.Member else key
        return f"[{text_of(index)}]" if index and type(constant) in (e.Name, e.Defined) else None

    def on_parenthesized_expression(self, node: Node) -> Expr:
        hint, tags = self.hint_for(node), self.inline_tags(node)
        cast = self.tagged(tags, "type", node)
        value = self.visit_with(first_part(node), hint._replace(expected=cast) if cast else hint)
        keeps_value = type(value) in (e.Text, e.Concat) or self._is_titled(value, hint)
        return value if cast is None or keeps_value else cast

    def on_jsx_expression(self, node: Node) -> Expr:
        return self.visit_with(first_part(node), self.hint_for(node))

    on_non_null_expression = on_jsx_expression

    def on_sequence_expression(self, node: Node) -> Expr:
        return [UNKNOWN, *map(self.visit, parts(node))][-1]

    def on_await_expression(self, node: Node) -> Expr:
        return awaited(self.visit(first_part(node)))

    def on_spread_element(self, node: Node) -> Expr:
        return e.Spread(self.visit(first_part(node)))

    def on_as_expression(self, node: Node) -> Expr:
        hint, children = self.hint_for(node), node.children
        if children[-1].type == "const":
            return positional(self.visit_with(children[0], hint))
        asserted = self.visit(children[-1])
        value = self.visit_with(children[0], hint._replace(expected=asserted))
        keeps_value = node.type == "satisfies_expression" or type(value) in (e.Text, e.Concat)
        return value if keeps_value or self._is_titled(value, hint) else asserted

    on_satisfies_expression = on_as_expression

    def _is_titled(self, value: Expr, hint: Hint) -> bool:
        definition = self.definition_of(value)
        return bool(hint.title and definition and definition.name == hint.title.name)

    def on_type_assertion(self, node: Node) -> Expr:
        asserted = self.visit(first_part(node.children[0]))
        self.visit_with(node.children[-1], Hint(asserted))
        return asserted

    def on_instantiation_expression(self, node: Node) -> Expr:
        arguments = self.type_arguments(node.child_by_field_name("type_arguments"))
        return e.Special("apply", (self.visit(node.children[0]), *arguments))

    def on_ternary_expression(self, node: Node) -> Expr:
        field, hint = node.child_by_field_name, Hint(self.hint_for(node).expected)
        condition = field("condition")
        self.visit(condition)
        then = self.visit_under(self.narrowing(condition, True), field("consequence"), hint)
        otherwise = self.visit_under(self.narrowing(condition, False), field("alternative"), hint)
        return e.either((then, otherwise))

    def on_binary_expression(self, node: Node) -> Expr:
        field, hint = node.child_by_field_name, Hint(self.hint_for(node).expected)
        operator = (field("operator") or node).type
        if operator in ("&&", "||"):
            outer = self.scope
            value = self._logical(node, operator, hint)
            self.scope = outer
            return value
        left, right = self.visit(field("left")), self.visit_with(field("right"), hint)
        if operator == "??":
            return e.either((left, right))
        if operator == "+":
            return _sum(left, right)
        return NUMBER if operator in _ARITHMETIC else BOOLEAN

    def _logical(self, node: Node, operator: str, hint: Hint) -> Expr:
        """Each operand of `a && b && c` is narrowed by all before it."""
        operands = []
        while node.type == "binary_expression" and node.children[1].type == operator:
            operands.append(node.children[-1])
            node = node.children[0]
        if not operands:  # A comment stands before the operator.
            node, *operands = parts(node)
        values = [self.visit(node)]
        for operand in reversed(operands):
            self.narrow(self.narrowing(node, operator == "&&"))
            values.append(self.visit_with(node := operand, hint))
        return values[-1] if operator == "&&" else e.either(values)

    def on_array(self, node: Node) -> Expr:
        expected = self.hint_for(node).expected
        hint = Hint(expected if expected is UNKNOWN else e.TypeArgument(expected, "Iterable"))
        items = [self.visit_with(child, hint) for child in parts(node)]
        if len(items) >= MOST_ITEMS:
            items[MOST_ITEMS - 1 :] = [UNKNOWN]
        return e.Items("Array", tuple(items))

    def on_object(self, node: Node) -> Expr:
        hint = self.hint_for(node)
        holder, instance = self.anonymous_class(node)
        expected = self.keep("expected", hint.expected)
        this = first_known(expected, instance) if hint.this is UNKNOWN else hint.this
        path = f"{hint.title.path}{hint.title.name}." if hint.title else ""
        self.fill(holder, node, Hint(expected, None, this), path)
        return instance

    def fill(self, holder: Definition, literal: Node, hint: Hint, path: str = "") -> None:
        """Make the properties of an object literal members of `holder`."""
        for child in parts(literal):
            match child.type:
                case "pair":
                    self._pair(holder, child, hint, path)
                case "method_definition":
                    self._held(self.method(holder, child, hint.this, path, hint.expected), child)
                case "shorthand_property_identifier":
                    self.bind_member(holder.key, text_of(child), self.on_identifier(child))
                case "spread_element":
                    holder.bases = (self.visit(first_part(child)), *holder.bases)
                case _:
                    self.visit(child)

    def _pair(self, holder: Definition, pair: Node, hint: Hint, path: str) -> None:
        key, node = pair.children[0], pair.child_by_field_name("value")
        name = self.property_name(key)
        title = Title(name or text_of(key), key, pair, self.owner, path, "method")
        this = UNKNOWN if node and node.type == "object" else hint.this
        inner = Hint(member_of(hint.expected, title.name), title, this)
        value = self.visit_with(node, inner)
        is_function = self.definition_of(value) is not None
        declared = None if is_function else self.tagged(self.inline_tags(pair), "type", pair)
        self.bind_member(holder.key, title.name, declared or value)
        if node and node.type != "identifier" and (function := self.definition_of(value)):
            self._held(function, key)

    def _held(self, function: Definition, at: Node) -> None:
        """Whoever makes an object hands its functions on, to callers that we may never see."""
        self.refer("read", at, function.name, e.Defined(function.key))


def _sum(left: Expr, right: Expr) -> Expr:
    if left is NUMBER and right is NUMBER:
        return NUMBER
    pieces = (*left.parts, right) if type(left) is e.Concat else (left, right)
    return e.Concat(pieces) if len(pieces) < MOST_ITEMS else STRING
