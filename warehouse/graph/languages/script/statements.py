"""Blocks, variables and control flow."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.languages.script.assignments import AssignmentLowering
from warehouse.graph.languages.script.patterns import NAMES
from warehouse.graph.languages.script.scopes import FUNCTIONS, Hint, Scope, Title
from warehouse.graph.languages.script.vocabulary import (
    STRING,
    TYPE,
    awaited,
    first_known,
    result_of,
)
from warehouse.graph.syntax import first_part, parts, text_of

_HOISTED = {
    "function_declaration": ("",),
    "generator_function_declaration": ("",),
    "class_declaration": ("", TYPE),
    "interface_declaration": (TYPE,),
    "type_alias_declaration": (TYPE,),
}
_EXITS = {"return_statement", "throw_statement", "break_statement", "continue_statement"}
_WRAPPERS = {"parenthesized_expression", "as_expression", "satisfies_expression"}


class StatementLowering(AssignmentLowering):
    def on_statement_block(self, node: Node) -> None:
        outer = self.scope
        self.scope = Scope(outer)
        self.run(node.named_children)
        self.scope = outer

    on_for_statement = on_statement_block

    def run(self, statements: list[Node]) -> None:
        for statement in statements:
            if statement.type == "export_statement":
                statement = statement.child_by_field_name("declaration") or statement
            for prefix in _HOISTED.get(statement.type, ()):
                name = prefix + text_of(statement.child_by_field_name("name") or statement)
                if name not in self.scope.names:
                    self.hoist(name)
        self.visit_all(statements)

    def on_lexical_declaration(self, node: Node) -> Expr:
        """Returns the names that it declares, for `export`."""
        keyword = node.children[0].type
        scope = self.function_scope() if keyword == "var" else self.block()
        declarators = [each for each in node.named_children if each.type == "variable_declarator"]
        names = [
            name
            for each in declarators
            for name in self._declare(each, node if len(declarators) == 1 else each, keyword, scope)
        ]
        return e.Tuple(tuple(map(e.Text, names)))

    on_variable_declaration = on_using_declaration = on_lexical_declaration

    def _declare(self, node: Node, whole: Node, keyword: str, scope: Scope) -> list[str]:
        pattern, value = node.children[0], node.child_by_field_name("value")
        if pattern.type != "identifier":
            return self._declare_parts(node, whole, keyword, scope)
        name = text_of(pattern)
        title = Title(name, pattern, whole, self.owner)
        if value and _unwrapped(value).type in (*FUNCTIONS, "class"):
            scope.names[name] = self._function_variable(value, self._declared(node, whole), title)
        elif value and self._is_require(value):
            scope.names[name] = self.visit(value)
        elif keyword == "var" and scope.names.get(name) in self.open_ended:
            self.widen(scope.names[name], self.visit(value) if value else NOTHING)
        else:
            self._variable(node, title, keyword, scope)
        return [name]

    def _function_variable(self, value: Node, declared: Expr, title: Title) -> Expr:
        defined = self.visit_with(value, Hint(declared, title))
        if declared is not UNKNOWN and (function := self.definition_of(defined)):
            function.signatures = tuple(
                e.Signature(each.parameters, first_known(result_of(declared), each.returns))
                for each in function.signatures
            )
        return defined

    def _variable(self, node: Node, title: Title, keyword: str, scope: Scope) -> None:
        initial, owner = node.child_by_field_name("value"), self.owner
        variable = scope.names[title.name] = self._new_variable(title, node, keyword, scope)
        definition = self.definition_of(variable)
        self.owner = definition.key if definition else owner
        declared = self._declared(node, title.whole)
        is_declared = declared is not UNKNOWN or node.child_by_field_name("type") is not None
        hint = Hint(declared, None if definition else title)
        value = self.visit_with(initial, hint) if initial else NOTHING
        self.owner = owner
        if is_declared:
            is_fixed = keyword == "const" and initial is not None
            value = e.Special("declared", (declared, value)) if is_fixed else declared
        elif keyword != "const":
            self.open_ended.add(variable)
        self._set(variable, value)

    def _declare_parts(self, node: Node, whole: Node, keyword: str, scope: Scope) -> list[str]:
        initial = node.child_by_field_name("value")
        declared = self.annotation(node) or self.documented_type(whole)
        value = self.visit(initial)
        is_import = initial is not None and self._is_require(initial)
        names = []
        for target, part in self.destructure(node.children[0], declared or value):
            if target.type in NAMES:
                names.append(name := text_of(target))
                if is_import:
                    scope.names[name] = part
                    continue
                title = Title(name, target, whole, self.owner)
                scope.names[name] = self._new_variable(title, node, keyword, scope)
                self._set(scope.names[name], part)
        return names

    def _declared(self, node: Node, whole: Node) -> Expr:
        return self.annotation(node) or self.documented_type(whole) or UNKNOWN

    def _new_variable(self, title: Title, node: Node, keyword: str, scope: Scope) -> Expr:
        if scope.namespace is None:
            return self.reserve(title.name)
        kind = "constant" if keyword == "const" else "variable"
        return e.Defined(self.define_titled(title, kind, node).key)

    def _set(self, variable: Expr, value: Expr) -> None:
        if type(variable) is e.Local:
            self.bindings[variable.key] = value
        elif definition := self.definition_of(variable):
            definition.value = value

    def _is_require(self, node: Node) -> bool:
        """`require("x")` and `require("x").y` are imports, and declare nothing of their own."""
        while node.type == "member_expression":
            node = node.children[0]
        return node.type == "call_expression" and node.children[0].text == b"require"

    def on_for_in_statement(self, node: Node) -> None:
        field, outer = node.child_by_field_name, self.scope
        marks = {child.type for child in node.children}
        iterated = self.visit(field("right"))
        each: Expr = e.TypeArgument(iterated, "Iterable") if "of" in marks else STRING
        each = awaited(each) if "await" in marks else each
        self.scope = Scope(outer)
        if field("kind"):
            self.bind_locals(field("left"), each)
        elif left := field("left"):
            self.assign(left, each)
        self.visit(field("body"))
        self.scope = outer

    def on_catch_clause(self, node: Node) -> None:
        outer = self.scope
        self.scope = Scope(outer)
        self.bind_locals(node.child_by_field_name("parameter"), UNKNOWN)
        self.visit(node.child_by_field_name("body"))
        self.scope = outer

    def on_if_statement(self, node: Node) -> None:
        field = node.child_by_field_name
        condition, then, otherwise = field("condition"), field("consequence"), field("alternative")
        self.visit(condition)
        self.visit_under(self.narrowing(condition, True), then)
        if otherwise:
            self.visit_under(self.narrowing(condition, False), otherwise)
        if self.scope is not self.module and _exits(then) != _exits(first_part(otherwise)):
            self.narrow(self.narrowing(condition, not _exits(then)))

    def on_while_statement(self, node: Node) -> None:
        condition = node.child_by_field_name("condition")
        self.visit(condition)
        self.visit_under(self.narrowing(condition, True), node.child_by_field_name("body"))

    def on_switch_statement(self, node: Node) -> None:
        tested, outer = first_part(node.child_by_field_name("value")), self.scope
        self.visit(tested)
        shared = Scope(outer)
        labels: list[Node | None] = []  # Of the cases that reach this one; None for `default`.
        for case in parts(node.child_by_field_name("body")):
            self.scope = shared
            labels.append(case.child_by_field_name("value"))
            self.visit(labels[-1])
            body = case.children_by_field_name("body")
            if tested and body and all(labels):
                self.narrow(self.equality(tested, list(filter(None, labels)), True))
            self.visit_all(body)
            if body and _exits(body[-1]):
                labels = []
        self.scope = outer


def _unwrapped(node: Node) -> Node:
    while node.type in _WRAPPERS and (inner := first_part(node)):
        node = inner
    return node


def _exits(statement: Node | None) -> bool:
    while statement and statement.type == "statement_block":
        statement = next(reversed(parts(statement)), None)
    return statement is not None and statement.type in _EXITS
