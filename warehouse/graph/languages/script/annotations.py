"""TypeScript's types. Each is lowered to an instance of itself."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.facts import ReferenceKind
from warehouse.graph.languages.script.scopes import ScopedLowering
from warehouse.graph.languages.script.vocabulary import (
    BOOLEAN,
    NUMBER,
    STRING,
    TYPE,
    awaited,
    result_of,
)
from warehouse.graph.syntax import first_part, parts, text_of

PREDEFINED: dict[str, Expr] = {"string": STRING, "number": NUMBER, "boolean": BOOLEAN}
PREDEFINED |= dict.fromkeys(("void", "never", "undefined", "null"), NOTHING)
PREDEFINED |= dict.fromkeys(("any", "unknown", "object", "Object", "Function", "const"), UNKNOWN)


class AnnotationLowering(ScopedLowering):
    def annotation(self, node: Node, field: str = "type") -> Expr | None:
        annotation = node.child_by_field_name(field)
        return self.visit(annotation) if annotation else None

    def on_type_annotation(self, node: Node) -> Expr:
        inner = first_part(node)
        found = self.visit(inner)
        is_imported = inner and inner.type == "member_expression" and node.type != "type_query"
        if is_imported and type(found) is e.Member:  # The grammar's reading of `import("x").T`.
            return e.Instance(e.Member(found.of, TYPE + found.name))
        return found

    on_parenthesized_type = on_readonly_type = on_optional_type = on_type_annotation
    on_literal_type = on_constraint = on_default_type = on_type_query = on_type_annotation
    on_type_predicate_annotation = on_opting_type_annotation = on_type_annotation
    on_omitting_type_annotation = on_adding_type_annotation = on_type_annotation

    def on_predefined_type(self, node: Node) -> Expr:
        return PREDEFINED.get(text_of(node), UNKNOWN)

    def on_template_literal_type(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return STRING

    def on_this_type(self, node: Node) -> Expr:
        return self.find("this") or UNKNOWN

    def on_type_identifier(self, node: Node, kind: ReferenceKind = "type") -> Expr:
        generic = node.child_by_field_name("type_arguments")
        at = (node.child_by_field_name("name") if generic else None) or node
        arguments = self.type_arguments(generic)
        if at.type != "nested_type_identifier":
            return self.named_type(text_of(at), arguments, at, kind)
        first, *rest, last = (step.strip() for step in text_of(at).split("."))
        owner = self.look_up(first)
        for step in rest:
            owner = e.Member(owner, step)
        named = e.Member(owner, TYPE + last)
        self.refer(kind, at, last, named)
        return e.Instance(named, arguments)

    on_generic_type = on_nested_type_identifier = on_type_identifier

    def type_arguments(self, node: Node | None) -> tuple[Expr, ...]:
        return tuple(map(self.visit, parts(node)))

    def named_type(
        self, name: str, arguments: tuple[Expr, ...], at: Node, kind: ReferenceKind = "type"
    ) -> Expr:
        named = self.look_up(TYPE + name)
        if type(named) is e.TypeOf:
            return named.of
        if type(named) is e.Name and (computed := _computed_type(name, arguments)):
            return computed
        self.refer(kind, at, name, named)
        return e.Instance(named, arguments)

    def on_array_type(self, node: Node) -> Expr:
        return e.library("Array", self.visit(first_part(node)))

    def on_tuple_type(self, node: Node) -> Expr:
        members = parts(node)
        items = tuple(self.annotation(each) or self.visit(each) for each in members)
        if any(each.type == "rest_type" for each in members):
            return e.library("Array", e.either(items))
        return e.Tuple(items)

    def on_rest_type(self, node: Node) -> Expr:
        return e.TypeArgument(self.visit(first_part(node)), "Iterable")

    def on_union_type(self, node: Node) -> Expr:
        return union_of([self.visit(each) for each in _operands(node)])

    def on_intersection_type(self, node: Node) -> Expr:
        holder, instance = self.anonymous_class(node)
        holder.bases = tuple(map(self.visit, _operands(node)))
        return instance

    def on_lookup_type(self, node: Node) -> Expr:
        operands = tuple(map(self.visit, parts(node)))
        return e.Special("index", operands) if len(operands) == 2 else UNKNOWN

    def on_conditional_type(self, node: Node) -> Expr:
        """We do not decide the condition, so only a type with one real branch is known."""
        operands: list[Expr] = [UNKNOWN, UNKNOWN, *map(self.visit, parts(node))]
        then, otherwise = operands[-2:]
        return then if otherwise is NOTHING else otherwise if then is NOTHING else UNKNOWN

    def on_infer_type(self, node: Node) -> None:
        if name := first_part(node):
            self.scope.names.setdefault(TYPE + text_of(name), e.TypeOf(UNKNOWN))

    def on_type_predicate(self, node: Node) -> Expr:
        subject = node.child_by_field_name("name")
        tested = self.annotation(node) or UNKNOWN
        return e.Special("is", (e.Text(text_of(subject) if subject else ""), tested))

    def declare_type_parameters(self, node: Node) -> tuple[Expr, ...]:
        """Bind `<T extends Bound>` in the current scope, which the caller has opened for it."""
        declared = []
        for each in parts(node.child_by_field_name("type_parameters")):
            name = text_of(each.child_by_field_name("name") or each)
            # Named apart from every other T, which it could otherwise be taken for.
            unique = self._unique(f"{self.owner}<{name}>")
            self.scope.names[TYPE + name] = e.TypeOf(e.TypeParameter(unique, UNKNOWN))
            bound, default = self.annotation(each, "constraint"), self.annotation(each, "value")
            parameter = e.TypeParameter(unique, self.keep(name, bound or default or UNKNOWN))
            self.scope.names[TYPE + name] = e.TypeOf(parameter)
            declared.append(parameter)
        self.scope.type_parameters += tuple(declared)
        return tuple(declared)


def union_of(options: list[Expr]) -> Expr:
    if len(options) > e.MOST_OPTIONS:
        options = [STRING if type(each) is e.Text else each for each in options]
    return e.either(options)


def _computed_type(name: str, arguments: tuple[Expr, ...]) -> Expr | None:
    """The library's types that no declaration in the stub can express."""
    match name, arguments:
        case "ReturnType" | "InstanceType", (function,):
            return result_of(function)
        case "Awaited", (promise,):
            return awaited(promise)
    return PREDEFINED.get(name)


def _operands(node: Node) -> list[Node]:
    """The members of `A | B | C`, which the grammar nests to the left."""
    kind, found = node.type, []
    pending = [node]
    while pending:
        each = pending.pop()
        if each.type == kind:
            pending += reversed(parts(each))
        else:
            found.append(each)
    return found
