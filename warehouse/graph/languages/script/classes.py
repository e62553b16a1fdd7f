"""Classes, interfaces, type aliases and enums."""

from functools import partial

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.facts import Definition
from warehouse.graph.languages.script.functions import FunctionLowering
from warehouse.graph.languages.script.scopes import FUNCTIONS, Frame, Hint, Scope, Title
from warehouse.graph.languages.script.vocabulary import CALL, INDEX, NUMBER, RECORD, TYPE, member_of
from warehouse.graph.linking.members import STATIC
from warehouse.graph.syntax import first_part, parts, text_of

_METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
_FIELDS = {"public_field_definition", "field_definition"}


class ClassLowering(FunctionLowering):
    def on_class_declaration(self, node: Node) -> Expr:
        defined = self.on_class(node)
        if definition := self.definition_of(defined):
            if merged := self.declared_here(TYPE + definition.name):
                definition.bases += (e.Instance(e.Defined(merged.key), definition.type_parameters),)
            self.bind(definition.name, defined)
            self.bind(TYPE + definition.name, defined)
        return defined

    on_abstract_class_declaration = on_class_declaration

    def on_class(self, node: Node) -> Expr:
        at = node.child_by_field_name("name")
        name = text_of(at) if at else "(class)"
        title = self.hint_for(node).title or Title(name, at or node, node, self.owner)
        definition = self.define_titled(title, "class", node)
        defined = e.Defined(definition.key)
        self.decorate(definition, node.children)
        outer, owner = self._enter(definition, node)
        self.scope.names |= {name: defined, TYPE + name: defined}
        tags = self.tags_of(title.whole)
        definition.type_parameters += self.declare_templates(tags, node)
        for child in node.named_children:
            if child.type == "class_heritage":
                definition.bases = tuple(x for each in parts(child) for x in self._bases(each))
        match definition.bases, self.tagged(tags, "extends", node):
            case (e.Special("extend", (base,)),), e.Instance(_, arguments):
                definition.bases = (e.Special("extend", (base, *arguments)),)
        self.scope.names["super"] = e.Super(definition.key)
        self._members_of(definition, node.child_by_field_name("body"), e.This(definition.key))
        self.scope, self.owner = outer, owner
        return defined

    def _enter(self, definition: Definition, node: Node) -> tuple[Scope, str]:
        """Open the scope of a type's parameters. Returns the scope and owner to go back to."""
        before = self.scope, self.owner
        self.scope, self.owner = Scope(self.scope), definition.key
        definition.type_parameters = self.declare_type_parameters(node)
        return before

    def _bases(self, clause: Node) -> list[Expr]:
        if clause.type in ("implements_clause", "extends_type_clause"):
            return [self.on_type_identifier(each, "inherit") for each in parts(clause)]
        node = clause.child_by_field_name("value") if clause.type == "extends_clause" else clause
        if node is None:
            return []
        if base := self.path(node):
            self.refer("inherit", node, text_of(node).rpartition(".")[2], base)
        arguments = self.type_arguments(clause.child_by_field_name("type_arguments"))
        base = base or self.visit(node)
        return [e.Special("extend", (base, *arguments))]

    def on_interface_declaration(self, node: Node, body: Node | None = None) -> None:
        at = node.child_by_field_name("name")
        if at is None:
            return
        definition = self.define(text_of(at), "interface", node, at, self.owner)
        defined, merged = e.Defined(definition.key), self.declared_here(TYPE + definition.name)
        if merged:
            merged.bases += (e.Instance(defined, merged.type_parameters),)
        else:
            self.bind(TYPE + definition.name, defined)
        outer, owner = self._enter(definition, node)
        for child in node.named_children:
            if child.type == "extends_type_clause":
                definition.bases = tuple(self._bases(child))
        self.scope.names["this"] = this = e.This(definition.key)
        self._members_of(definition, body or node.child_by_field_name("body"), this)
        self.scope, self.owner = outer, owner

    def on_type_alias_declaration(self, node: Node) -> None:
        at, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if at is None or value is None:
            return
        if value.type == "object_type" and not _mapped_clause(value):
            self.on_interface_declaration(node, value)
            return
        definition = self.define(text_of(at), "type", node, at, self.owner)
        self.bind(TYPE + definition.name, e.Defined(definition.key))
        outer, owner = self._enter(definition, node)
        definition.value = e.TypeOf(self.visit(value))
        self.scope, self.owner = outer, owner

    def on_object_type(self, node: Node) -> Expr:
        if clause := _mapped_clause(node):
            return self._mapped_type(node, clause)
        holder, instance = self.anonymous_class(node)
        self._members_of(holder, node, UNKNOWN)
        return instance

    def _mapped_type(self, node: Node, clause: Node) -> Expr:
        outer = self.scope
        self.scope = Scope(outer)
        key = TYPE + text_of(clause.child_by_field_name("name") or clause)
        self.scope.names[key] = e.TypeOf(UNKNOWN)
        self.visit_all(parts(clause)[1:])
        each = self.annotation(parts(node)[0]) or UNKNOWN
        self.scope = outer
        if type(each) is e.Special and each.name == "index" and each.operands[1] is UNKNOWN:
            return each.operands[0]  # `{[K in keyof T]: T[K]}` has the members of T.
        return e.library(RECORD, UNKNOWN, each)

    def on_enum_declaration(self, node: Node) -> None:
        at = node.child_by_field_name("name")
        if at is None:
            return
        enum = self.define(text_of(at), "enum", node, at, self.owner)
        self.bind(enum.name, e.Defined(enum.key))
        self.bind(TYPE + enum.name, e.Defined(enum.key))
        for child in parts(node.child_by_field_name("body")):
            key = child.child_by_field_name("name") or child
            member = self.define(self.property_name(key) or "", "constant", child, key, enum.key)
            member.value = self.annotation(child, "value") or NUMBER
            self.bind_member(enum.key, STATIC + member.name, e.Defined(member.key))

    def _members_of(self, holder: Definition, body: Node | None, this: Expr) -> None:
        decorators: list[Node] = []
        for node in parts(body):
            kind = node.type
            if kind == "decorator":
                decorators.append(node)
            elif kind in _METHODS:
                self.decorate(self.method(holder, node, this), [*decorators, *node.children])
                decorators = []
            elif kind in _FIELDS:
                self._field(holder, node)
            elif kind == "property_signature":
                self._property_signature(holder, node)
            elif kind == "index_signature":
                self.bind_member(holder.key, INDEX, self.annotation(node) or UNKNOWN)
            elif kind in ("call_signature", "construct_signature"):
                earlier = self.bindings.get(f"{holder.key}.{CALL}", NOTHING)
                self.bind_member(holder.key, CALL, e.either((earlier, self.visit(node))))
            else:
                self._initialize_later(node, e.Defined(holder.key), None)

    def method(
        self, holder: Definition, node: Node, this: Expr, path: str = "", expected: Expr = UNKNOWN
    ) -> Definition:
        at = node.child_by_field_name("name") or node
        name = self.property_name(at) or text_of(at)
        marks = {child.type for child in node.children}
        is_static = "static" in marks or "static get" in marks
        member = STATIC + name if is_static else name
        kind = "constructor" if name == "constructor" and holder.kind == "class" else "method"
        if not marks.isdisjoint(("get", "set", "static get")):
            kind = "property"
        earlier = self.definition_of(self.bindings.get(f"{holder.key}.{member}"))
        hint = Hint(member_of(expected, name), None, e.Defined(holder.key) if is_static else this)
        title = Title(name, at, node, self.owner, path, kind)
        defined = self.define_function(node, title, hint, earlier if kind != "property" else None)
        if not (earlier and "set" in marks):
            self.bind_member(holder.key, member, defined)
        return self.definitions[defined.key]

    def _property_signature(self, holder: Definition, node: Node) -> None:
        at = node.child_by_field_name("name") or node
        name = self.property_name(at) or text_of(at)
        if "hidden" in holder.flags:
            self.bind_member(holder.key, name, self.annotation(node) or UNKNOWN)
            return
        field = self.define(name, "field", node, at, holder.key)
        self.bind_member(holder.key, name, e.Defined(field.key))
        self.owner = field.key
        declared = self.annotation(node) or UNKNOWN
        self.owner = holder.key
        if type(declared) is e.Signature:
            field.kind, field.signatures = "method", (declared,)
        else:
            field.value = declared

    def _field(self, holder: Definition, node: Node) -> None:
        at = node.child_by_field_name("name") or node.child_by_field_name("property") or node
        name, value = self.property_name(at) or text_of(at), node.child_by_field_name("value")
        is_static = any(child.type == "static" for child in node.children)
        this = e.Defined(holder.key) if is_static else e.This(holder.key)
        if value and value.type in FUNCTIONS:
            outer = self.scope
            self.scope = Scope(outer)
            self.scope.names["this"] = this
            title = Title(name, at, node, holder.key, kind="method")
            hint = Hint(self.annotation(node) or UNKNOWN, title, this)
            field = self.definitions[self.define_function(value, title, hint).key]
            self.scope = outer
        else:
            field = self.define(name, "field", node, at, holder.key)
            self.owner = field.key
            declared = self.annotation(node) or self.documented_type(node)
            field.value = declared or NOTHING
            if declared is None:
                self.open_ended.add(e.Defined(field.key))
            if value:
                self._initialize_later(value, this, field)
            self.owner = holder.key
        self.decorate(field, node.children)
        self.bind_member(holder.key, STATIC + name if is_static else name, e.Defined(field.key))

    def _initialize_later(self, node: Node, this: Expr, field: Definition | None) -> None:
        scope = Scope(self.scope, Frame())
        scope.names["this"] = this
        self.later(partial(self._initialize, node, scope, self.owner, field))

    def _initialize(self, node: Node, scope: Scope, owner: str, field: Definition | None) -> None:
        self.scope, self.owner = scope, owner
        is_open = field is None or e.Defined(field.key) in self.open_ended
        value = self.visit_with(node, Hint(field.value if field and not is_open else UNKNOWN))
        if field and is_open:
            field.value = e.either((field.value, value))
            if self.is_typed:
                self.open_ended.discard(e.Defined(field.key))
        self.reset()


def _mapped_clause(object_type: Node) -> Node | None:
    signature = first_part(object_type)
    clause = first_part(signature) if signature and signature.type == "index_signature" else None
    return clause if clause and clause.type == "mapped_type_clause" else None
