"""Java's imports, classes and members."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.facts import Definition
from warehouse.graph.languages.java.statements import StatementLowering
from warehouse.graph.languages.java.types import (
    CONSTRUCTOR,
    METHOD,
    TYPE,
    VOID,
    array_of,
    child_of_type,
    last_name,
)
from warehouse.graph.syntax import parts, text_of

# Prefixes of the bindings for single imports. Each gives a type, or a static member's owner.
IMPORTED, STATIC_IMPORTED = "import ", "import static "
_CLASS_KINDS = {
    "class_declaration": "class",
    "record_declaration": "class",
    "enum_declaration": "enum",
    "interface_declaration": "interface",
    "annotation_type_declaration": "interface",
}
_FLAGS = {"public", "protected", "private", "static", "abstract", "final"}
_FIELDS = {"field_declaration", "constant_declaration"}


class JavaLowering(StatementLowering):
    def on_package_declaration(self, node: Node) -> None:
        self.package = _dotted_name(node)

    def on_module_declaration(self, node: Node) -> None:
        pass

    def on_import_declaration(self, node: Node) -> None:
        dotted = _dotted_name(node)
        outer, _, name = dotted.rpartition(".")
        imported = e.Import(dotted)
        if child_of_type(node, "asterisk"):
            self._also_bind("*", imported)
        elif child_of_type(node, "static"):
            name, imported = outer.rpartition(".")[2], e.Import(outer)
            self._also_bind(STATIC_IMPORTED + dotted[len(outer) + 1 :], imported)
        else:
            self.bindings[IMPORTED + name] = imported
        self.refer("import", node, name, imported)

    def _also_bind(self, key: str, expr: Expr) -> None:
        before = self.bindings.get(key)
        self.bindings[key] = e.Either((*(before.options if type(before) is e.Either else ()), expr))

    def _define(self, kind: str, node: Node, at: Node) -> Definition:
        """A definition in the current owner, with its modifiers and annotations."""
        definition = self.define(text_of(at), kind, node, at, self.owner)
        modifiers = child_of_type(node, "modifiers")
        listed = modifiers.children if modifiers else []
        flags = [each.type for each in listed if each.type in _FLAGS]
        outer = self.definitions.get(self.owner)
        if outer and outer.kind == "interface" and "private" not in flags:
            flags.append("public")
        definition.flags = tuple(flags)
        if annotations := [each for each in listed if each.type.endswith("annotation")]:
            with self.scope(definition.key):
                definition.decorators = tuple(map(self.visit, annotations))
            head = self.source[annotations[-1].end_byte : node.end_byte][:300]
            definition.signature = _signature(head) or definition.signature
        return definition

    def on_annotation(self, node: Node) -> Expr:
        named = node.child_by_field_name("name")
        if named is None:
            return UNKNOWN
        arguments, keywords = [], []
        for each in parts(node.child_by_field_name("arguments")):
            if each.type == "element_value_pair":
                keywords.append((text_of(each.children[0]), self.field(each, "value")))
            else:
                arguments.append(self.visit(each))
        call = e.Call(self.type_name(named, None), tuple(arguments), tuple(keywords))
        self.refer("decorator", last_name(named), text_of(last_name(named)), call)
        return call

    on_marker_annotation = on_annotation

    def on_class_declaration(self, node: Node) -> None:
        at = node.child_by_field_name("name")
        if at is None:
            return
        definition = self._define(_CLASS_KINDS[node.type], node, at)
        defined, name = e.Defined(definition.key), TYPE + definition.name
        if not self.owner:
            self.bindings[definition.name] = defined
        elif self.owner == self.within:
            self.bind_member(self.owner, name, defined)
        else:
            self.scopes[-1][name] = defined
        with self.scope(definition.key):
            definition.type_parameters = self.type_parameters(node)
            definition.bases = tuple(self.instance(each, "inherit") for each in _supertypes(node))
            if definition.kind == "enum":
                definition.bases = (e.library("Enum", e.Instance(defined)), *definition.bases)
            elif node.type == "annotation_type_declaration":
                definition.bases = (e.library("Annotation"),)
            body = node.child_by_field_name("body")
            self._class_body(definition, body, node.child_by_field_name("parameters"))

    on_record_declaration = on_enum_declaration = on_class_declaration
    on_interface_declaration = on_annotation_type_declaration = on_class_declaration

    def anonymous_class(self, at: Node, body: Node, base: Expr) -> Expr:
        definition = self.define(text_of(at), "class", body, at, self.owner)
        definition.flags, definition.bases = ("hidden",), (base,)
        with self.scope(definition.key):
            self._class_body(definition, body)
        return e.Instance(e.Defined(definition.key))

    def _class_body(self, owner: Definition, body: Node | None, header: Node | None = None) -> None:
        outer = self.within, self.returns, self.returned
        self.within = owner.key
        members = parts(body)
        for member in members:
            for declarator in _declarators(member):
                self.scopes[-1][text_of(declarator.children[0])] = None
        components = self._record_components(header) if header else ()
        for member in members:
            if member.type == "compact_constructor_declaration":
                self.on_constructor_declaration(member, components)
            else:
                self.visit(member)
        for component, node in zip(components, parts(header), strict=False):
            self._accessor(component, node)
        self.within, self.returns, self.returned = outer

    def _record_components(self, header: Node) -> tuple[e.Parameter, ...]:
        components = tuple(map(self._parameter, parts(header)))
        for each in components:
            self.scopes[-1][each.name] = None
        return components

    def _accessor(self, component: e.Parameter, node: Node) -> None:
        """A record's component is a private field, and a method unless the body declares one."""
        held, at = _held_by(component), _parameter_name(node)
        self.bind_member(self.within, component.name, held)
        namesakes = self._methods(component.name + METHOD)
        if all(self.definitions[key].signatures[0].parameters for key in namesakes):
            method = self.define(component.name, "method", node, at, self.within)
            method.flags, method.signatures = ("public",), (e.Signature((), held),)
            self._bind_method(component.name + METHOD, method)

    def on_enum_constant(self, node: Node) -> None:
        at = node.child_by_field_name("name")
        if at is None:
            return
        constant = self._define("constant", node, at)
        constant.value = e.Instance(e.Defined(self.within))
        self.bind_member(self.within, constant.name, e.Defined(constant.key))
        with self.scope(constant.key):
            constructor = e.Special("constructor", (e.This(self.within),))
            self.refer("call", at, constant.name, self.call(constructor, node))
        if body := node.child_by_field_name("body"):
            self.anonymous_class(at, body, constant.value)

    def on_field_declaration(self, node: Node) -> None:
        declared = None
        for declarator in _declarators(node):
            field = self._define("field", node, declarator.children[0])
            if node.type == "constant_declaration" or {"static", "final"} <= set(field.flags):
                field.kind = "constant"
            self.bind_member(self.within, field.name, e.Defined(field.key))
            with self.scope(field.key):
                declared = declared or self.instance(node.child_by_field_name("type"))
                is_final = field.kind == "constant" or "final" in field.flags
                field.value = self.initialized(declarator, declared, keeps_text=is_final)

    on_constant_declaration = on_field_declaration

    def on_method_declaration(self, node: Node) -> None:
        if at := node.child_by_field_name("name"):
            method = self._define("method", node, at)
            if not node.child_by_field_name("body") and "abstract" not in method.flags:
                method.flags += ("abstract",)
            self._function(method, node, method.name + METHOD)

    on_annotation_type_element_declaration = on_method_declaration

    def on_constructor_declaration(self, node: Node, implied: tuple[e.Parameter, ...] = ()) -> None:
        if at := node.child_by_field_name("name"):
            self._function(self._define("constructor", node, at), node, CONSTRUCTOR, implied)

    def _function(
        self, definition: Definition, node: Node, name: str, implied: tuple[e.Parameter, ...] = ()
    ) -> None:
        with self.scope(definition.key):
            definition.type_parameters = self.type_parameters(node)
            listed = parts(node.child_by_field_name("parameters"))
            parameters = implied or tuple(
                self._parameter(each) for each in listed if each.type != "receiver_parameter"
            )
            for each in parameters:
                self.declare(each.name, _held_by(each))
            result = VOID if name == CONSTRUCTOR else self.declared_type(node)
            definition.signatures = (e.Signature(parameters, result),)
            self._bind_method(name, definition)
            self.returns, self.returned = lambda: result, []
            self.visit(child_of_type(node, "throws"))
            self.field(node, "body")

    def _parameter(self, node: Node) -> e.Parameter:
        self.visit(child_of_type(node, "modifiers"))
        name = text_of(_parameter_name(node))
        if node.type != "spread_parameter":
            return e.Parameter(name, self.declared_type(node))
        element = next((each for each in parts(node) if each.type != "modifiers"), None)
        return e.Parameter(name, self.instance(element), variadic=True)

    def _methods(self, name: str) -> tuple[str, ...]:
        bound = self.bindings.get(f"{self.within}.{name}")
        if type(bound) is e.Overloads:
            return bound.keys
        return (bound.key,) if type(bound) is e.Defined else ()

    def _bind_method(self, name: str, method: Definition) -> None:
        keys = (*self._methods(name), method.key)
        self.bind_member(self.within, name, e.Overloads(keys) if keys[1:] else e.Defined(*keys))


def _dotted_name(node: Node) -> str:
    names = (text_of(each) for each in node.named_children if each.type.endswith("identifier"))
    return "".join(next(names, "").split())


def _signature(after_annotations: bytes) -> str:
    head = after_annotations.partition(b"{")[0].partition(b";")[0]
    return " ".join(head.decode(errors="ignore").split())


def _supertypes(node: Node) -> list[Node]:
    interfaces = node.child_by_field_name("interfaces") or child_of_type(node, "extends_interfaces")
    listed = [each for group in parts(interfaces) for each in parts(group)]
    return parts(node.child_by_field_name("superclass")) + listed


def _declarators(member: Node) -> list[Node]:
    return member.children_by_field_name("declarator") if member.type in _FIELDS else []


def _parameter_name(node: Node) -> Node:
    return node.child_by_field_name("name") or last_name(node)


def _held_by(parameter: e.Parameter) -> Expr:
    return array_of(parameter.type) if parameter.variadic else parameter.type
