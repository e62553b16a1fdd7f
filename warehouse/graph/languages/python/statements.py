"""Python's assignments, imports and control flow."""

from collections.abc import Callable, Iterator

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.facts import Definition
from warehouse.graph.languages.python.annotations import TYPE_FORMS, last_name
from warehouse.graph.languages.python.scopes import Names
from warehouse.graph.languages.python.values import (
    ValueLowering,
    awaited,
    element_of,
    method_result,
)
from warehouse.graph.syntax import text_of

_EXITS = {"return_statement", "raise_statement", "continue_statement", "break_statement"}
_PATTERNS = {"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list"}


class StatementLowering(ValueLowering):
    def on_assignment(self, node: Node) -> Expr:
        target, right = node.children[0], node.child_by_field_name("right")
        annotation = node.child_by_field_name("type")
        scope, owner = self.scope, self.owner
        variable = None
        if scope.kind != "function" and target.type == "identifier":
            variable = self._variable(scope.key, text_of(target), target, node)
            self.owner = variable.key  # So that what a constant is built from is its own edge.
        declared = self.annotation(annotation)
        if right and scope.kind != "function" and _is_alias(annotation, right):
            value: Expr = e.TypeOf(self.annotation(right))
        else:
            value = self.visit(right) if right else NOTHING
        self.owner = owner
        if variable:
            _hold(variable, value, declared)
            scope.names[variable.name] = e.Defined(variable.key)
            if variable.key == "__all__":
                self._export(right)
        elif target.type == "attribute":
            self._assign_attribute(target, value, declared)
        else:
            if declared is not UNKNOWN:
                scope.declared[text_of(target)] = self.keep(text_of(target), declared)
            self.assign(target, value)
        return value

    def on_augmented_assignment(self, node: Node) -> None:
        target, right = node.children[0], node.children[-1]
        self.visit(right)
        self.visit(target)
        if target.text == b"__all__":
            self._export(right)

    def on_type_alias_statement(self, node: Node) -> None:
        left, right = node.named_children[0], node.named_children[-1]
        name = text_of(left).partition("[")[0].strip()
        alias = self.define(name, "type", node, left, self.scope.key)
        alias.value = e.TypeOf(self.annotation(right))
        self.bind_symbol(name, e.Defined(alias.key))

    def assign(self, target: Node | None, value: Expr) -> None:
        if target is None:
            return
        if target.type == "identifier":
            self._assign_name(target, value)
        elif target.type == "attribute":
            self._assign_attribute(target, value, UNKNOWN)
        elif target.type in _PATTERNS:
            whole = self.keep("", value)
            for position, part in enumerate(target.named_children):
                if part.type.startswith("list_splat"):
                    self.assign(part.named_child(0), e.library("list"))
                    whole = UNKNOWN
                else:
                    self.assign(part, e.Element(whole, position, "Iterable"))
        elif target.type in ("as_pattern_target", "parenthesized_expression"):
            self.assign(target.named_child(0), value)
        else:
            self.visit(target)

    def _assign_name(self, target: Node, value: Expr) -> None:
        name, scope = text_of(target), self.scope
        if name in scope.globals:
            variable = self._variable("", name, target, target.parent or target)
            _hold(variable, value, UNKNOWN)
            self.module.names.setdefault(name, e.Defined(variable.key))
            self.refer("write", target, name, e.Defined(variable.key))
        elif scope.kind == "function":
            declared = scope.declared.get(name)
            scope.names[name] = self.keep(name, e.Assigned(declared, value) if declared else value)
            scope.symbols.discard(name)
        else:
            variable = self._variable(scope.key, name, target, target)
            _hold(variable, value, UNKNOWN)
            scope.names[name] = e.Defined(variable.key)

    def _assign_attribute(self, target: Node, value: Expr, declared: Expr) -> None:
        scope, at = self.scope, target.children[-1]
        name = text_of(at)
        if scope.receiver and text_of(target.children[0]) == scope.receiver:
            existing = self.bindings.get(f"{scope.class_key}.{name}")
            if existing is None or self._is_variable(existing):
                field = self._variable(scope.class_key, name, at, target.parent or target)
                _hold(field, value, declared)
                self.bind_member(scope.class_key, name, e.Defined(field.key))
        scope.names.pop(text_of(target), None)
        self.on_attribute(target, "write")

    def _is_variable(self, expr: Expr) -> bool:
        return type(expr) is e.Defined and self.definitions[expr.key].kind == "field"

    def _variable(self, parent: str, name: str, at: Node, node: Node) -> Definition:
        """The one definition of a variable or field, however often it is assigned."""
        if (parent, name) not in self.variables:
            kind = "field" if parent else "constant" if name.isupper() else "variable"
            variable = self.variables[parent, name] = self.define(name, kind, node, at, parent)
            variable.value = NOTHING
            if parent and self.scope.kind == "class":
                variable.flags = ("class attribute",)
        return self.variables[parent, name]

    def begin(self, root: Node) -> None:
        super().begin(root)
        self.variables: dict[tuple[str, str], Definition] = {}

    def _export(self, names: Node | None) -> None:
        """Record `__all__`, unless it is more than a list of strings."""
        listed = names.named_children if names and names.type in ("list", "tuple") else None
        before = self.bindings.get("*exported", e.Tuple(()))
        if listed is None or type(before) is not e.Tuple:
            self.bindings["*exported"] = UNKNOWN
        else:
            texts = (self.on_string(each) for each in listed if each.type == "string")
            self.bindings["*exported"] = e.Tuple((*before.items, *texts))

    def on_global_statement(self, node: Node) -> None:
        self.scope.globals.update(map(text_of, node.named_children))

    def on_nonlocal_statement(self, node: Node) -> None:
        pass

    on_future_import_statement = on_nonlocal_statement

    def on_import_statement(self, node: Node) -> None:
        for at, dotted, alias in _imported(node):
            top = dotted.partition(".")[0]
            self.refer("import", at, dotted, e.Import(dotted))
            self.bind_symbol(alias or top, e.Import(dotted if alias else top))

    def on_import_from_statement(self, node: Node) -> None:
        source = node.child_by_field_name("module_name")
        if source is None:
            return
        module = e.Import("".join(text_of(source).split()))
        self.refer("import", source, module.specifier, module)
        if node.named_children[-1].type == "wildcard_import":
            stars = self.bindings.get("*")
            self.bindings["*"] = e.Either(
                (module, *(stars.options if type(stars) is e.Either else ()))
            )
        for at, name, alias in _imported(node):
            self.refer("import", at, name, e.Member(module, name))
            self.bind_symbol(alias or name, e.Member(module, name))

    def on_return_statement(self, node: Node) -> None:
        self.scope.returns += map(self.visit, node.named_children[:1])

    def on_assert_statement(self, node: Node) -> None:
        self.visit_all(node.named_children)
        self.scope.names |= self.narrowing(node.named_child(0), True)

    def on_if_statement(self, node: Node) -> None:
        ends: list[Names] = []
        for clause in (node, *node.children_by_field_name("alternative")):
            condition = clause.child_by_field_name("condition")
            self.visit(condition)
            before, otherwise = self.scope.names, self.narrowing(condition, False)
            block = clause.child_by_field_name("consequence" if condition else "body")
            ends += self._branch(before | self.narrowing(condition, True), block)
            self.scope.names = before | otherwise if otherwise else before
        self.join(ends if condition is None else [*ends, self.scope.names])

    def on_for_statement(self, node: Node) -> None:
        iterable = self.visit(node.child_by_field_name("right"))
        element = element_of(iterable, is_async=node.children[0].type == "async")
        self._loop(node, lambda: self.assign(node.child_by_field_name("left"), element))

    def on_while_statement(self, node: Node) -> None:
        condition = node.child_by_field_name("condition")
        self.visit(condition)
        self._loop(node, lambda: self.scope.names.update(self.narrowing(condition, True)))

    def _loop(self, node: Node, enter: Callable[[], None]) -> None:
        before = self.scope.names
        self.scope.names = dict(before)
        enter()
        self.visit(node.child_by_field_name("body"))
        self.join([before, self.scope.names])
        self.visit(node.child_by_field_name("alternative"))

    def on_try_statement(self, node: Node) -> None:
        before = dict(self.scope.names)
        self.visit(node.child_by_field_name("body"))
        tried = self.scope.names
        ends = [tried]
        for clause in node.named_children:
            if clause.type.startswith("except"):
                self.join([before, tried])
                ends += self._branch(self.scope.names, clause)
            elif clause.type == "else_clause":
                ends[:1] = self._branch(tried, clause)
        self.join(ends)
        self.visit_all(each for each in node.named_children if each.type == "finally_clause")

    def on_except_clause(self, node: Node) -> None:
        for child in node.named_children:
            if child.type == "as_pattern":
                caught = self.annotation(child.named_child(0))
                self.assign(child.child_by_field_name("alias"), caught)
            else:
                self.visit(child)

    def on_with_item(self, node: Node) -> None:
        item = node.named_children[0]
        if item.type != "as_pattern":
            self.visit(item)
            return
        manager = self.visit(item.named_child(0))
        statement = node.parent.parent if node.parent else None
        if statement and statement.children[0].type == "async":
            entered = awaited(method_result(manager, "__aenter__"))
        else:
            entered = method_result(manager, "__enter__")
        self.assign(item.child_by_field_name("alias"), entered)

    def on_match_statement(self, node: Node) -> None:
        subject, body = node.child_by_field_name("subject"), node.child_by_field_name("body")
        matched, before = self.visit(subject), self.scope.names
        ends = [before]
        for case in body.named_children if body else ():
            self.scope.names = dict(before)
            for pattern in (each for each in case.named_children if each.type == "case_pattern"):
                shown = self._pattern(pattern)
                if shown and subject and subject.type == "identifier":
                    self.scope.names[text_of(subject)] = e.Narrowed(matched, shown)
            self.visit(case.child_by_field_name("guard"))
            ends += self._branch(self.scope.names, case.child_by_field_name("consequence"))
        self.join(ends)

    def _pattern(self, node: Node) -> Expr | None:
        """Bind a pattern's captures. Returns the class that it matches, if it names one."""
        parts = node.named_children
        if node.type == "identifier" or (node.type == "dotted_name" and len(parts) == 1):
            self._assign_name(node, UNKNOWN)
        elif node.type in ("dotted_name", "class_pattern"):
            first, *rest = parts if node.type == "dotted_name" else parts[0].named_children
            named = self.use("read", first, text_of(first))
            for part in rest:
                named = e.Member(named, text_of(part))
                self.refer("read", part, named.name, named)
            if node.type == "class_pattern":
                for part in parts[1:]:
                    self._pattern(part)
                return e.Instance(named)
        else:
            shown = [self._pattern(part) for part in parts[node.type == "keyword_pattern" :]]
            if node.type == "as_pattern" and shown[0]:
                self._assign_name(parts[-1], shown[0])
            return shown[0] if shown and node.type in ("case_pattern", "as_pattern") else None
        return None

    def _branch(self, names: Names, block: Node | None) -> list[Names]:
        """Walk one way through a fork. Returns the names at its end, unless it never gets there."""
        self.scope.names = names
        self.visit(block)
        while block and block.type not in _EXITS and block.named_child_count:
            if block.type not in ("block", "except_clause", "else_clause"):
                break
            block = block.named_child(block.named_child_count - 1)
        return [] if block and block.type in _EXITS else [self.scope.names]


def _hold(variable: Definition, value: Expr, declared: Expr) -> None:
    """A variable is what it is declared as, or else any of the values it is given."""
    if declared is not UNKNOWN:
        variable.value, variable.flags = declared, (*variable.flags, "declared")
    elif "declared" not in variable.flags:
        variable.value = e.either((variable.value, value))


def _is_alias(annotation: Node | None, value: Node) -> bool:
    if annotation:
        return last_name(annotation) == "TypeAlias"
    if value.type == "binary_operator" and value.children[1].type == "|":
        names = text_of(value).split("|")
        return all(
            name.strip()[:1].isalpha() and not name.isupper() for name in names
        ) and "(" not in text_of(value)
    return value.type == "subscript" and last_name(value.children[0]) in TYPE_FORMS


def _imported(statement: Node) -> Iterator[tuple[Node, str, str | None]]:
    for node in statement.children_by_field_name("name"):
        if node.type == "aliased_import":
            yield node, text_of(node.children[0]), text_of(node.children[-1])
        else:
            yield node, text_of(node), None
