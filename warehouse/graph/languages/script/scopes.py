"""Block scopes, and what the code around an expression tells about it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.facts import Definition, ReferenceKind
from warehouse.graph.lowering import Lowering

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
_TAKE_HINTS = FUNCTIONS | {
    *("array", "as_expression", "assignment_expression", "binary_expression", "class", "object"),
    *("jsx_expression", "parenthesized_expression", "satisfies_expression", "ternary_expression"),
    *("call_expression",),
}


@dataclass(slots=True)
class Frame:
    """What one function's body gives back."""

    expected: Expr = UNKNOWN
    returns: list[Expr] = field(default_factory=list)
    yields: list[Expr] = field(default_factory=list)


class Scope:
    __slots__ = ("frame", "is_narrowing", "names", "namespace", "outer", "type_parameters")

    def __init__(self, outer: "Scope | None", frame: Frame | None = None) -> None:
        self.outer = outer
        self.names: dict[str, Expr] = {}  # Also "this", and paths such as "a.b" once narrowed.
        self.frame: Frame = frame or (outer.frame if outer else Frame())
        self.type_parameters: tuple[Expr, ...] = outer.type_parameters if outer else ()
        self.namespace: str | None = None  # Its key, where variables are definitions.
        self.is_narrowing = False


class Title(NamedTuple):
    """The name that a function, class or object takes from where it is put."""

    name: str
    at: Node
    whole: Node
    parent: str
    path: str = ""  # What stands between the parent's name and this one, such as "api.users.".
    kind: str = "function"


class Hint(NamedTuple):
    expected: Expr = UNKNOWN
    title: Title | None = None
    this: Expr = UNKNOWN


NO_HINT = Hint()


class ScopedLowering(Lowering):
    def __init__(self, grammar: str, source: bytes) -> None:
        super().__init__(grammar, source)
        self.is_typed = grammar != "javascript"
        self.module = self.scope = Scope(None)
        self.module.namespace = ""
        self.open_ended: set[Expr] = set()  # Variables whose type is whatever is assigned to them.
        self._hints: dict[int, Hint] = {}

    def reset(self) -> None:
        super().reset()
        self.scope = self.module

    def visit_with(self, node: Node | None, hint: Hint) -> Expr:
        if node is not None and hint is not NO_HINT and node.type in _TAKE_HINTS:
            self._hints[node.id] = hint
        return self.visit(node)

    def hint_for(self, node: Node) -> Hint:
        return self._hints.pop(node.id, NO_HINT)

    def find(self, name: str) -> Expr | None:
        scope: Scope | None = self.scope
        while scope:
            if name in scope.names:
                return scope.names[name]
            scope = scope.outer
        return None

    def look_up(self, name: str) -> Expr:
        found = self.find(name)
        # An import is looked up once by its name, and not again at every use.
        is_import = type(found) is not e.Defined and found is self.module.names.get(name)
        return e.Name(name) if found is None or is_import else found

    def use(self, kind: ReferenceKind, node: Node, name: str) -> Expr:
        expr = self.look_up(name)
        if type(expr) is not e.Local and expr is not UNKNOWN:
            self.refer(kind, node, name, expr)
        return expr

    def block(self) -> Scope:
        """Where `let`, `const` and `class` declare."""
        scope = self.scope
        while scope.is_narrowing and scope.outer:
            scope = scope.outer
        return scope

    def function_scope(self) -> Scope:
        """Where `var` declares."""
        scope = self.scope
        while scope.outer and scope.outer.frame is scope.frame and scope.namespace is None:
            scope = scope.outer
        return scope

    def bind(self, name: str, expr: Expr) -> None:
        names = self.block().names
        hoisted = names.get(name)
        if type(hoisted) is e.Name and hoisted.name in self.bindings:
            self.bindings[hoisted.name] = expr
        names[name] = expr

    def hoist(self, name: str) -> None:
        """Let code above a declaration name it. `bind` fills in what it is."""
        self.scope.names[name] = e.Name(self.reserve(name).key)

    def reserve(self, name: str, value: Expr = UNKNOWN) -> e.Local:
        """Like `keep`, for a value that may be filled in or widened later."""
        key = self._unique(f"{self.owner}:{name}")
        self.bindings[key] = value
        return e.Local(key)

    def declared_here(self, name: str) -> Definition | None:
        return self.definition_of(self.block().names.get(name))

    def definition_of(self, expr: Expr | None) -> Definition | None:
        return self.definitions.get(expr.key) if type(expr) is e.Defined else None

    def define_titled(self, title: Title, kind: str, node: Node) -> Definition:
        name, at, whole, parent, path, _ = title
        definition = self.define(path + name, kind, node, at, parent, whole)
        definition.name = name
        if 0 < node.start_byte - whole.start_byte < 200:  # Such as `const name =`.
            lead = self.source[whole.start_byte : node.start_byte].decode()
            definition.signature = " ".join([*lead.split(), definition.signature])
        return definition

    def anonymous_class(self, node: Node) -> tuple[Definition, Expr]:
        """What holds a literal's members, and its instance, which carries the type variables."""
        key, line = self._unique(f"{self.owner}:{{}}"), node.start_point[0] + 1
        place = (line, line, line, node.start_byte, node.start_byte)
        holder = Definition(key, "", key, "interface", self.owner, *place, "", "")
        holder.flags, holder.type_parameters = ("hidden",), self.scope.type_parameters
        self.definitions[key] = holder
        return holder, e.Instance(e.Defined(key), holder.type_parameters)

    def doc_of(self, node: Node, whole: Node) -> str:
        # Climbing the tree is slow, and most definitions have no comment to find.
        line_start = self.source.rfind(b"\n", 0, whole.start_byte)
        above = self.source[self.source.rfind(b"\n", 0, max(line_start, 0)) + 1 : whole.start_byte]
        return super().doc_of(node, whole) if b"/" in above or b")" in above else ""
