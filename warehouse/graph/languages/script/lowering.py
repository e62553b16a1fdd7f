"""Imports, exports and namespaces."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.languages.script.repair import repaired
from warehouse.graph.languages.script.scopes import FUNCTIONS, Hint, Scope, Title
from warehouse.graph.languages.script.statements import StatementLowering
from warehouse.graph.languages.script.vocabulary import EXPORT, IS_MODULE, TYPE
from warehouse.graph.linking.members import STATIC
from warehouse.graph.syntax import first_part, parts, text_of


class ScriptLowering(StatementLowering):
    def parse(self) -> Node:
        return repaired(self.grammar, self.source, super().parse())

    def end(self) -> None:
        names = self.module.names
        for key, expr in self.bindings.items():
            if type(expr) is e.Name and key.startswith(EXPORT):
                is_only_type = expr.name not in names and TYPE + expr.name in names
                self.bindings[key] = e.Name(TYPE + expr.name) if is_only_type else expr
        self.bindings |= names

    def on_import_statement(self, node: Node) -> None:
        clause = first_part(node)
        if clause and clause.type == "import_require_clause":
            if source := clause.child_by_field_name("source"):
                required = e.Special("require", (self.imported(source),))
                self.bind(text_of(clause.children[0]), required)
        elif source := node.child_by_field_name("source"):
            module = self.imported(source)
            for each in parts(clause) if clause and clause.type == "import_clause" else ():
                self._import(module, each)

    def _import(self, module: e.Import, node: Node) -> None:
        if node.type == "identifier":
            self.bind(text_of(node), default := e.Member(module, "default"))
            self.refer("import", node, text_of(node), default)
        elif node.type == "namespace_import":
            self.bind(text_of(node.children[-1]), e.Special("require", (module,)))
        else:
            for at, name, alias in _specifiers(node):
                self.bind(alias, member := e.Member(module, name))
                self.refer("import", at, name, member)

    def on_import_alias(self, node: Node) -> Expr:
        if len(names := parts(node)) != 2:
            return UNKNOWN
        first, *rest = (step.strip() for step in text_of(names[1]).split("."))
        target = self.look_up(first)
        for step in rest:
            target = e.Member(target, step)
        self.bind(text_of(names[0]), target)
        return e.Tuple((e.Text(text_of(names[0])),))

    def on_export_statement(self, node: Node) -> None:
        self.bindings[IS_MODULE] = UNKNOWN
        field, children = node.child_by_field_name, node.children
        keywords = {child.type: child for child in children}
        if declaration := field("declaration"):
            declared = self.visit(declaration)
            for name in _names_in(declaration, declared):
                self._export("default" if "default" in keywords else name, name)
        elif (value := field("value")) and "default" in keywords:
            declared = self._default(node, keywords["default"], value)
            self._export_value("default", declared)
        elif "=" in keywords and (value := first_part(node)):
            declared = self.export_whole(value, Title("default", children[0], node, self.owner))
        else:
            self._export_list(node, keywords)
            return
        if "decorator" in keywords and (definition := self.definition_of(declared)):
            self.decorate(definition, children)

    def _default(self, statement: Node, at: Node, value: Node) -> Expr:
        title = Title("default", at, statement, self.owner)
        if value.type in (*FUNCTIONS, "class", "identifier"):
            return self.visit_with(value, Hint(title=title))
        constant = self.define_titled(title, "constant", value)
        owner, self.owner = self.owner, constant.key
        constant.value = self.visit(value)
        self.owner = owner
        return e.Defined(constant.key)

    def _export_list(self, node: Node, keywords: dict[str, Node]) -> None:
        source = node.child_by_field_name("source")
        module = self.imported(source) if source else None
        for at, name, alias in _specifiers(keywords.get("export_clause")):
            if module:
                self._export_value(alias, member := e.Member(module, name))
                self.refer("import", at, name, member)
            else:
                self._export(alias, name)
        if module and "namespace_export" in keywords:
            self._export_value(text_of(keywords["namespace_export"].children[-1]), module)
        elif module and "*" in keywords:
            stars = self.bindings.get("*", NOTHING)
            assert type(stars) is e.Either
            self.bindings["*"] = e.Either((*stars.options, module))

    def _export(self, alias: str, name: str) -> None:
        scope = self.block()
        if not scope.namespace:
            self._export_value(alias, e.Name(name))
        for prefix in ("", TYPE) if scope.namespace else ():
            if found := self.find(prefix + name):
                self._export_value(prefix + alias, found)

    def _export_value(self, name: str, value: Expr) -> None:
        if namespace := self.block().namespace:
            self.bind_member(namespace, STATIC + name, value)
        else:
            self.bindings[EXPORT + name] = value

    def on_ambient_declaration(self, node: Node) -> Expr:
        declaration = first_part(node)
        declared = self.visit(declaration)
        names = _names_in(declaration, declared) if declaration else []
        return e.Tuple(tuple(map(e.Text, names)))

    def on_internal_module(self, node: Node) -> None:
        at = node.child_by_field_name("name")
        if at is None:
            return
        outer, owner = self.scope, self.owner
        for depth, name in enumerate([text_of(at)] if at.type == "string" else _steps(at)):
            # A namespace adds to the class, function or namespace that already has its name.
            namespace = self.declared_here(name) or self.define(
                name, "module", node, at, self.owner
            )
            self.bind(name, e.Defined(namespace.key))
            if depth:
                self._export(name, name)
            self.scope, self.owner = Scope(self.scope), namespace.key
            self.scope.namespace = namespace.key
        self.run(parts(node.child_by_field_name("body")))
        if _is_ambient(node):
            for name, expr in self.block().names.items():
                self._export_value(name, expr)
        self.scope, self.owner = outer, owner

    on_module = on_internal_module


def _specifiers(node: Node | None) -> list[tuple[Node, str, str]]:
    """The node, name and alias of each `a as b`."""
    found = []
    for each in parts(node):
        if at := each.child_by_field_name("name"):
            alias = each.child_by_field_name("alias") or at
            found.append((at, text_of(at).strip("'\""), text_of(alias).strip("'\"")))
    return found


def _names_in(declaration: Node, declared: Expr) -> list[str]:
    if type(declared) is e.Tuple:
        return [each.value for each in declared.items if type(each) is e.Text]
    name = declaration.child_by_field_name("name")
    return _steps(name)[:1] if name else []


def _steps(dotted: Node) -> list[str]:
    return [step.strip() for step in text_of(dotted).split(".")]


def _is_ambient(namespace: Node) -> bool:
    """Then it exports all that it declares."""
    return namespace.parent is not None and namespace.parent.type == "ambient_declaration"
