"""Go's declarations and statements."""

import re

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.facts import Definition
from warehouse.graph.languages.blocks import BlockLowering
from warehouse.graph.languages.go.types import base_name, unwrapped
from warehouse.graph.languages.go.values import ValueLowering
from warehouse.graph.syntax import first_part, parts, text_of

# Keys of bindings. A space keeps them apart from the names that a package declares.
PACKAGE_NAME, IMPORTED_AS, PLAIN_IMPORTS = "package ", "import ", "plain imports"
CONSTRAINT = "build constraint"
_BUILD_LINE = re.compile(rb"^//go:build (.{1,300})", re.MULTILINE)
_TYPE_KINDS = {"struct_type": "struct", "interface_type": "interface"}
_STRING = e.Instance(e.Name("string"))


class GoLowering(ValueLowering):
    on_block = on_if_statement = on_for_statement = BlockLowering.block
    on_expression_switch_statement = on_expression_case = BlockLowering.block
    on_default_case = on_communication_case = BlockLowering.block

    def begin(self, root: Node) -> None:
        super().begin(root)
        self._plain_imports: list[Expr] = []
        self._dot_imports: list[Expr] = []

    def end(self) -> None:
        self.bindings[PLAIN_IMPORTS] = e.Tuple(tuple(self._plain_imports))
        if self._dot_imports:
            self.bindings["*"] = e.Either(tuple(self._dot_imports))

    @property
    def _at_top(self) -> bool:
        return len(self.scopes) == 1

    def on_package_clause(self, node: Node) -> None:
        if line := _BUILD_LINE.search(self.source, endpos=node.start_byte):
            self.bindings[CONSTRAINT] = e.Text(line[1].decode(errors="ignore"))
        if name := first_part(node):
            self.package = text_of(name)
            self.bindings[PACKAGE_NAME + self.package] = UNKNOWN

    def on_import_spec(self, node: Node) -> None:
        path, alias = node.children[-1], node.child_by_field_name("name")
        module = e.Import(text_of(path)[1:-1])
        self.refer("import", path, module.specifier, module)
        if alias is None:
            self._plain_imports.append(module)
        elif alias.type == "dot":
            self._dot_imports.append(module)
        else:
            self.bindings[IMPORTED_AS + text_of(alias)] = module

    def _define_named(self, at: Node, kind: str, node: Node) -> Definition:
        definition = self.define(text_of(at), kind, node, at, self.owner)
        if not self._at_top:
            self.scopes[-1][definition.name] = e.Defined(definition.key)
        elif definition.name not in ("_", "init"):
            self.bindings[definition.name] = e.Defined(definition.key)
        return definition

    def on_type_spec(self, node: Node) -> None:
        at, underlying = node.child_by_field_name("name"), node.child_by_field_name("type")
        if at is None or underlying is None:
            return
        is_alias = node.type == "type_alias"
        kind = "type" if is_alias else _TYPE_KINDS.get(underlying.type, "class")
        definition = self._define_named(at, kind, node)
        with self.scope(definition.key):
            definition.type_parameters = self.type_parameters(node)
            if is_alias:
                definition.value = e.TypeOf(self.instance(underlying))
            elif kind == "class":
                definition.bases = (self.instance(underlying),)
            else:
                self.members(definition, underlying)

    on_type_alias = on_type_spec

    def on_function_declaration(self, node: Node) -> None:
        if at := node.child_by_field_name("name"):
            definition = self._define_named(at, "function", node)
            with self.scope(definition.key):
                definition.type_parameters = self.type_parameters(node)
                definition.signatures = (self.signature(node),)
                self.function_body(node)

    def on_method_declaration(self, node: Node) -> None:
        at = node.child_by_field_name("name")
        receiver = first_part(node.child_by_field_name("receiver"))
        declared = receiver and receiver.child_by_field_name("type")
        if at is None or receiver is None or declared is None:
            return
        owner = text_of(base_name(declared))
        definition = self.define(text_of(at), "method", node, at, owner)
        self.bind_member(owner, definition.name, e.Defined(definition.key))
        with self.scope(definition.key):
            # A method may call its type's parameters what it likes, so they go by position.
            arguments = parts(unwrapped(declared).child_by_field_name("type_arguments"))
            for position, argument in enumerate(arguments):
                variable = e.Special("type parameter", (e.Name(owner), e.Text(str(position))))
                self.scopes[-1][text_of(argument)] = e.TypeOf(variable)
            this = self.instance(declared)
            if name := receiver.child_by_field_name("name"):
                self.declare(text_of(name), this)
            definition.signatures = (self.signature(node),)
            self.function_body(node)

    def on_const_declaration(self, node: Node) -> None:
        values: list[Expr] = []
        for spec in parts(node):
            is_repeat = spec.child_by_field_name("value") is None
            values = self._variables(spec, "constant", values if is_repeat else None)

    def on_var_spec(self, node: Node) -> None:
        self._variables(node, "variable")

    def _variables(self, spec: Node, kind: str, repeated: list[Expr] | None = None) -> list[Expr]:
        names = [each for each in spec.children_by_field_name("name") if each.is_named]
        definitions = [self._define_named(at, kind, spec) for at in names if self._at_top]
        with self.scope(definitions[0].key if definitions else None):
            values = repeated or self._values(spec.child_by_field_name("value"), len(names))
            declared = self.instance(spec.child_by_field_name("type"))
        if declared is not UNKNOWN or spec.child_by_field_name("type"):
            is_text = declared == _STRING
            values = [e.Assigned(declared, x) if is_text else declared for x in values]
        for definition, value in zip(definitions, values, strict=False):
            definition.value = value
        for at, value in zip(() if definitions else names, values, strict=False):
            self.declare(text_of(at), value)
        return values

    def _values(self, node: Node | None, count: int) -> list[Expr]:
        """What each of `count` variables gets from the right of an assignment."""
        nodes = parts(node) if node and node.type == "expression_list" else [node]
        values = [self.visit(each) for each in nodes]
        if len(values) == 1 < count and type(values[0]) is e.Call:
            results = self.keep("results", values[0])
            rest = (e.Element(results, position) for position in range(1, count))
            return [e.Special("first", (results,)), *rest]
        return values + [UNKNOWN] * (count - len(values))

    def on_short_var_declaration(self, node: Node) -> None:
        targets = parts(node.child_by_field_name("left"))
        self._assign(node, targets, self._values(node.child_by_field_name("right"), len(targets)))

    on_assignment_statement = on_receive_statement = on_short_var_declaration

    def on_range_clause(self, node: Node) -> None:
        ranged = self.field(node, "right")
        values: list[Expr] = [e.Special("range", (ranged, e.Text(x))) for x in "01"]
        self._assign(node, parts(node.child_by_field_name("left")), values)

    def _assign(self, node: Node, targets: list[Node], values: list[Expr]) -> None:
        declares = any(child.type == ":=" for child in node.children)
        for target, value in zip(targets, values, strict=False):
            if declares:
                name = text_of(target)
                if name != "_" and name not in self.scopes[-1]:
                    self.declare(name, value)
            elif target.type in ("identifier", "selector_expression"):
                self.type_name(target, "write")
            else:
                self.visit(target)

    def on_type_switch_statement(self, node: Node) -> None:
        with self.scope():
            self.field(node, "initializer")
            subject = self.field(node, "value")
            alias = node.child_by_field_name("alias")
            for case in parts(node):
                if case.type in ("type_case", "default_case"):
                    self._type_case(case, alias, subject)

    def _type_case(self, case: Node, alias: Node | None, subject: Expr) -> None:
        listed = [each for each in case.children_by_field_name("type") if each.is_named]
        types = [subject if text_of(each) == "nil" else self.instance(each) for each in listed]
        with self.scope():
            if alias:
                self.declare(text_of(alias), types[0] if len(types) == 1 else subject)
            self.visit_all(each for each in parts(case) if each not in listed)
