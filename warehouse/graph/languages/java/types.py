"""Java's types, each lowered to an instance of itself, and the names that members are bound by."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.facts import ReferenceKind
from warehouse.graph.languages.blocks import BlockLowering
from warehouse.graph.syntax import parts, text_of

# Fields, methods and types have separate namespaces: "size", "size()" and "type Size".
METHOD, TYPE, CONSTRUCTOR = "()", "type ", "new()"
WILDCARD = e.TypeParameter("?", UNKNOWN)
BOOLEAN, INT, VOID = map(e.library, ("boolean", "int", "void"))
_PRIMITIVES = {"integral_type", "floating_point_type", "boolean_type", "void_type"}
_QUALIFIED = {"scoped_type_identifier", "scoped_identifier"}


class TypeLowering(BlockLowering):
    def reset(self) -> None:
        super().reset()
        self.within = ""  # The key of the innermost class.

    def type_name(self, node: Node, kind: ReferenceKind | None = "type") -> Expr:
        """The type itself. Without a `kind`, its last name makes no reference."""
        if node.type == "generic_type":
            return self.type_name(node.children[0], kind)
        at = last_name(node)
        name = text_of(at)
        expr: Expr
        if node.type in _QUALIFIED:
            expr = e.Member(self.type_name(node.children[0]), name)
        else:
            expr = self.local(TYPE + name) or e.Name(name, self.within)
        if kind and type(expr) is not e.TypeOf and not (name.islower() and kind == "type"):
            self.refer(kind, at, name, expr)
        return expr

    def instance(self, node: Node | None, kind: ReferenceKind | None = "type") -> Expr:
        if node is None:
            return UNKNOWN
        match node.type:
            case "type_identifier" | "identifier" | "scoped_type_identifier":
                named = self.type_name(node, kind)
                return named.of if type(named) is e.TypeOf else e.Instance(named)
            case primitive if primitive in _PRIMITIVES:
                return e.library(text_of(node))
            case "generic_type":
                arguments = tuple(map(self.instance, parts(node.children[-1])))
                return e.Instance(self.type_name(node, kind), arguments)
            case "array_type":
                return with_dimensions(self.instance(node.child_by_field_name("element")), node)
            case "annotated_type":
                return self.instance(node.children[-1], kind)
            case "wildcard":
                is_bounded = node.children[-1].type != "?"
                return self.instance(node.children[-1]) if is_bounded else WILDCARD
        return UNKNOWN

    on_type_identifier = on_scoped_type_identifier = on_generic_type = on_array_type = instance

    def declared_type(self, node: Node) -> Expr:
        return with_dimensions(self.instance(node.child_by_field_name("type")), node)

    def type_parameters(self, node: Node) -> tuple[Expr, ...]:
        """Declare a definition's `<T extends Bound>`s in the current scope."""
        bounds: dict[str, list[Node]] = {}
        for each in parts(node.child_by_field_name("type_parameters")):
            if at := child_of_type(each, "type_identifier"):
                bounds[text_of(at)] = parts(child_of_type(each, "type_bound"))
        variables = {name: e.TypeParameter(name, UNKNOWN) for name in bounds}
        self.scopes[-1] |= {TYPE + name: e.TypeOf(each) for name, each in variables.items()}
        for _ in range(2):  # Twice, so that the inner T of `T extends Node<T>` has a bound too.
            for name, nodes in bounds.items():
                if nodes:
                    bound = self.keep(name, e.either(map(self.instance, nodes)))
                    variables[name] = e.TypeParameter(name, bound)
                    self.scopes[-1][TYPE + name] = e.TypeOf(variables[name])
        return tuple(variables.values())


def array_of(element: Expr) -> Expr:
    return e.library("array", element)


def with_dimensions(element: Expr, node: Node) -> Expr:
    for each in node.children_by_field_name("dimensions"):
        for _ in range(sum(child.type == "[" for child in each.children)):
            element = array_of(element)
    return element


def last_name(node: Node) -> Node:
    """The `Entry` of `Map.Entry<K, V>`."""
    while node.child_count:
        node = node.children[0 if node.type == "generic_type" else -1]
    return node


def child_of_type(node: Node, kind: str) -> Node | None:
    return next((child for child in node.children if child.type == kind), None)
