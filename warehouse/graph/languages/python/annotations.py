"""Python's type annotations, as instances of the types they name."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.facts import ReferenceKind
from warehouse.graph.languages.python.scopes import ScopedLowering
from warehouse.graph.syntax import parser_for, text_of

_TRANSPARENT = {"Annotated", "ClassVar", "Final", "InitVar", "NotRequired", "Required", "Mapped"}
_OPAQUE = {"Any", "object", "Literal", "TypeAlias", "Final", "TypeGuard", "TypeIs", "Concatenate"}
_NEVER = {"NoReturn", "Never"}
TYPE_FORMS = {"Union", "Optional", "Callable", "Type", "type", "Tuple", "tuple", "Annotated"} | {
    *("List", "list", "Dict", "dict", "Set", "set", "Iterable", "Iterator", "Sequence", "Mapping")
}


def last_name(node: Node) -> str:
    """`c` of `a.b.c`."""
    return text_of(node).rpartition(".")[2]


def generic_parts(node: Node) -> tuple[Node, list[Node]]:
    """`A` and `[B, C]` of `A[B, C]`, which the grammar has two forms for."""
    base, *rest = (child for child in node.named_children if child.type != "comment")
    if node.type == "generic_type":
        rest = [child for child in rest[0].named_children if child.type != "comment"]
    return base, rest


class AnnotationLowering(ScopedLowering):
    def annotation(self, node: Node | None, kind: ReferenceKind = "type") -> Expr:
        if node is None:
            return UNKNOWN
        match node.type:
            case "type" | "parenthesized_expression":
                return self.annotation(node.named_child(0), kind)
            case "none":
                return NOTHING
            case "identifier" | "attribute":
                return self._plain(node, kind)
            case "generic_type" | "subscript":
                return self._generic(*generic_parts(node), kind)
            case "union_type" | "binary_operator" | "tuple":
                return e.either(map(self.annotation, node.named_children))
            case "string":
                return self._quoted(node)
        self.visit(node)
        return UNKNOWN

    def _plain(self, node: Node, kind: ReferenceKind) -> Expr:
        name = last_name(node)
        if name == "Self" and self.scope.class_key:
            return e.This(self.scope.class_key)
        if name in _OPAQUE or name in _NEVER:
            return UNKNOWN if name in _OPAQUE else NOTHING
        return e.Instance(self._type_name(node, kind))

    def _type_name(self, node: Node, kind: ReferenceKind) -> Expr:
        if node.type == "identifier":
            name = text_of(node)
            # An annotation may name a class that the module defines further down.
            if kind == "type" and name not in self.scope.names and not self.scope.runs_later:
                self.refer(kind, node, name, e.Name(name))
                return e.Name(name)
            return self.use(kind, node, name)
        if node.type != "attribute":
            return self.visit(node)
        expr = e.Member(self.visit(node.child(0)), last_name(node).strip())
        self.refer(kind, node.children[-1], expr.name, expr)
        return expr

    def _generic(self, base: Node, arguments: list[Node], kind: ReferenceKind) -> Expr:
        name = last_name(base)
        if name in _OPAQUE - _TRANSPARENT or not arguments:
            return UNKNOWN
        if name == "Callable":
            return self._callable(arguments)
        if name in _TRANSPARENT:
            self.visit_all(arguments[1:])
            return self.annotation(arguments[0])
        types = tuple(map(self.annotation, arguments))
        match name:
            case "Optional" | "Union":
                return e.either(types)
            case "Type" | "type":
                return e.TypeOf(types[0])
            case "Tuple" | "tuple":
                repeats = text_of(arguments[-1]) == "..."
                return e.library("tuple", types[0]) if repeats else e.Tuple(types)
        return e.Instance(self._type_name(base, kind), types)

    def _callable(self, arguments: list[Node]) -> Expr:
        first = arguments[0].named_children[0] if arguments[0].type == "type" else arguments[0]
        listed = first.named_children if first.type == "list" else []
        parameters = tuple(e.Parameter("", self.annotation(each)) for each in listed)
        return e.Signature(parameters, self.annotation(arguments[-1]))

    def _quoted(self, node: Node) -> Expr:
        """A forward reference is parsed on its own, padded to the line it stands on."""
        if node.named_child_count != 3:
            return UNKNOWN
        source = b"\n" * node.start_point[0] + b"_: (" + (node.named_children[1].text or b"") + b")"
        root = parser_for("python").parse(source).root_node
        if root.has_error:
            return UNKNOWN
        statement = root.named_children[0]
        assignment = statement if statement.type == "assignment" else statement.named_children[0]
        return self.annotation(assignment.child_by_field_name("type"))
