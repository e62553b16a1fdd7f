"""Go's types. Each is lowered to an instance of itself; a pointer is what it points to."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.facts import Definition, ReferenceKind
from warehouse.graph.languages.blocks import BlockLowering
from warehouse.graph.syntax import first_part, parts, text_of

BASIC_TYPES = frozenset(
    {"any", "bool", "byte", "comparable", "rune", "string", "uintptr", "int", "uint"}
    | {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
    | {"float32", "float64", "complex64", "complex128"}
)
_WRAPPERS = {"pointer_type", "parenthesized_type", "type_elem", "type_constraint", "negated_type"}


class TypeLowering(BlockLowering):
    def name(self, node: Node, kind: ReferenceKind) -> Expr:
        """Use an identifier. Only what is not a local variable makes a reference."""
        name = text_of(node)
        expr = self.local(name)
        if expr is None:
            expr = e.Name(name)
        elif type(expr) is not e.Defined or self.definitions[expr.key].name != name:
            return expr
        if name not in BASIC_TYPES and name != "_":
            self.refer(kind, node, name, expr)
        return expr

    def type_name(self, node: Node | None, kind: ReferenceKind = "type") -> Expr:
        """The type itself, which the grammar may have mistaken for a value, or the reverse."""
        if node is None:
            return UNKNOWN
        if node.type in ("type_identifier", "identifier"):
            return self.name(node, kind)
        if node.type not in ("qualified_type", "selector_expression"):
            return e.TypeOf(self.instance(node, kind))
        package, at = node.children[0], node.children[-1]
        expr = e.Member(self.qualifier(package), text_of(at))
        self.refer(kind, at, expr.name, expr)
        return expr

    def qualifier(self, node: Node) -> Expr:
        if node.type == "package_identifier":
            return self.name(node, "read")
        return self.receiver(node)

    def instance(self, node: Node | None, kind: ReferenceKind = "type") -> Expr:
        if node is None:
            return UNKNOWN
        match node.type:
            case "type_identifier" | "identifier" | "qualified_type" | "selector_expression":
                named = self.type_name(node, kind)
                return named.of if type(named) is e.TypeOf else e.Instance(named)
            case "generic_type":
                named = self.type_name(node.child_by_field_name("type"), kind)
                arguments = parts(node.child_by_field_name("type_arguments"))
                return e.Instance(named, tuple(map(self.instance, arguments)))
            case "slice_type" | "array_type" | "implicit_length_array_type":
                self.field(node, "length")
                return slice_of(self.instance(node.child_by_field_name("element")))
            case "map_type":
                key, value = node.child_by_field_name("key"), node.child_by_field_name("value")
                return e.library("container", self.instance(key), self.instance(value))
            case "channel_type":
                return e.library("channel", self.instance(node.child_by_field_name("value")))
            case "function_type":
                with self.scope():
                    return self.signature(node)
            case "struct_type" | "interface_type":
                return self._anonymous(node)
            case wrapper if wrapper in _WRAPPERS or wrapper == "unary_expression":
                options = [self.instance(each, kind) for each in parts(node)]
                return options[0] if len(options) == 1 else UNKNOWN
        self.visit(node)
        return UNKNOWN

    def _anonymous(self, node: Node) -> Expr:
        if not _members_of(node):
            return UNKNOWN
        kind = node.type.removesuffix("_type")
        definition = self.define(kind, kind, node, node, self.owner)
        definition.flags = ("hidden",)
        self.members(definition, node)
        return e.Instance(e.Defined(definition.key))

    def members(self, definition: Definition, node: Node) -> None:
        """Define a struct's fields or an interface's methods, and note what it embeds."""
        for member in _members_of(node):
            names = member.children_by_field_name("name")
            if member.type == "method_elem" and names:
                method = self._member(definition, "method", member, names[0])
                with self.scope(method.key):
                    method.signatures = (self.signature(member),)
            elif member.type == "type_elem":
                definition.bases += (self.instance(member, "inherit"),)
            elif declared := member.child_by_field_name("type"):
                value = self.instance(declared, "type" if names else "inherit")
                if not names:
                    definition.bases += (value,)
                for at in names or [base_name(declared)]:
                    self._member(definition, "field", member, at).value = value

    def _member(self, owner: Definition, kind: str, node: Node, at: Node) -> Definition:
        member = self.define(text_of(at), kind, node, at, owner.key)
        self.bind_member(owner.key, member.name, e.Defined(member.key))
        return member

    def type_parameters(self, node: Node) -> tuple[Expr, ...]:
        """Declare a definition's `[T Constraint]`s in the current scope."""
        declarations = parts(node.child_by_field_name("type_parameters"))
        names = [list(map(text_of, each.children_by_field_name("name"))) for each in declarations]
        variables = {name: e.TypeParameter(name, UNKNOWN) for group in names for name in group}
        self.scopes[-1] |= {name: e.TypeOf(each) for name, each in variables.items()}
        # Last to first, because `[S ~[]E, E Node]` is the usual order.
        for declaration, group in zip(reversed(declarations), reversed(names), strict=True):
            bound = self.instance(declaration.child_by_field_name("type"))
            for name in group:
                variables[name] = e.TypeParameter(name, bound)
                self.scopes[-1][name] = e.TypeOf(variables[name])
        return tuple(variables.values())

    def signature(self, node: Node) -> e.Signature:
        """Also declares the parameters and named results in the current scope."""
        parameters = self._parameters(node.child_by_field_name("parameters"))
        result = node.child_by_field_name("result")
        if result and result.type != "parameter_list":
            results = [e.Parameter("", self.instance(result))]
        else:
            results = self._parameters(result)
        for each in (*parameters, *results):
            if each.name:
                self.declare(each.name, slice_of(each.type) if each.variadic else each.type)
        types = tuple(each.type for each in results)
        returns = e.Tuple(types) if len(types) > 1 else types[0] if types else NOTHING
        return e.Signature(tuple(parameters), returns)

    def _parameters(self, node: Node | None) -> list[e.Parameter]:
        found = []
        for each in parts(node):
            declared = self.instance(each.child_by_field_name("type"))
            variadic = each.type == "variadic_parameter_declaration"
            names = list(map(text_of, each.children_by_field_name("name"))) or [""]
            found += [e.Parameter(name, declared, variadic=variadic) for name in names]
        return found


def slice_of(element: Expr) -> Expr:
    return e.library("slice", element)


def unwrapped(node: Node) -> Node:
    while node.type in _WRAPPERS and (inner := first_part(node)):
        node = inner
    return node


def base_name(node: Node) -> Node:
    """The `T` of `*pkg.T[U]`."""
    node = unwrapped(node)
    node = node.child_by_field_name("type") or node
    return node.child_by_field_name("name") or node


def _members_of(node: Node) -> list[Node]:
    return parts(first_part(node) if node.type == "struct_type" else node)
