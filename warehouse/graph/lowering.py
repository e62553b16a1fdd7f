"""The base of every language's walk over its syntax tree.

A subclass has an `on_<node type>` method for each construct it understands. The method records
what the node defines and refers to, and returns the expression for its value.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, cast

from tree_sitter import Node

from warehouse.graph.expressions import (
    UNKNOWN,
    Defined,
    Expr,
    Local,
    Name,
    Text,
    This,
    Tuple,
    Unknown,
)
from warehouse.graph.facts import Definition, Facts, Reference, ReferenceKind, pack_references
from warehouse.graph.syntax import comment_above, parser_for, signature_of

MOST_TEXT_CHARACTERS = 200  # Longer strings are prose or data, not paths or names.
MOST_NESTED_FUNCTIONS = 100  # Qualified names make the cost grow with the square of the depth.
TOO_DEEP = "nested too deeply: those parts are searchable as text only"
_SMALL = (Unknown, Defined, Local, Name, This)


class Lowering:
    def __init__(self, grammar: str, source: bytes) -> None:
        self.grammar = grammar
        self.source = source
        self.definitions: dict[str, Definition] = {}
        self.bindings: dict[str, Expr] = {}
        self.references: list[Reference] = []
        self.package = ""
        self.problem: str | None = None
        self.owner = ""  # The key of the definition whose code is being walked.
        self._handlers = _handlers(cast(Any, type(self)), grammar)
        self._later: deque[tuple[int, Callable[[], object]]] = deque()  # Each with its depth.
        self._depth = 0
        self._repeats: Counter[str] = Counter()
        self._members: dict[str, list[str]] = {}

    def parse(self) -> Node:
        """The tree to walk. A subclass may parse a patched source, in which nothing has moved."""
        return parser_for(self.grammar).parse(self.source).root_node

    def lower(self, root: Node) -> Facts:
        self.begin(root)
        self._later.extendleft((0, partial(self.visit, n)) for n in reversed(root.named_children))
        while self._later:
            self._depth, work = self._later.popleft()
            try:
                work()
            except RecursionError:
                self.problem = TOO_DEEP
                self.reset()
        self.end()
        for key, names in self._members.items():
            self.bindings[f"{key}.*"] = Tuple(tuple(map(Text, names)))
        definitions = sorted(self.definitions.values(), key=lambda d: (d.start_line, -d.end_line))
        references = pack_references(self.references)
        return Facts(definitions, self.bindings, self.package, self.problem, references)

    def begin(self, root: Node) -> None:
        """Called before the walk."""

    def end(self) -> None:
        """Called after the walk, and after all that was put off until `later`."""

    def reset(self) -> None:
        """Return to the top of the file, after a statement had to be abandoned."""
        self.owner = ""

    def visit(self, node: Node | None) -> Expr:
        if node is None:
            return UNKNOWN
        handler = self._handlers.get(node.kind_id)
        if handler:
            return handler(self, node) or UNKNOWN
        for child in node.named_children:
            self.visit(child)
        return UNKNOWN

    def visit_all(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self.visit(node)

    def later(self, work: Callable[[], object]) -> None:
        """Put off a function's body until the scopes around it are complete."""
        if self._depth < MOST_NESTED_FUNCTIONS:
            self._later.append((self._depth + 1, work))
        else:
            self.problem = TOO_DEEP

    def define(
        self,
        name: str,
        kind: str,
        node: Node,
        at: Node,
        parent: str = "",
        whole: Node | None = None,
    ) -> Definition:
        """Record a definition, named `at` a node. `whole` is `node` with its decorators."""
        whole = whole or node
        outer = self.definitions.get(parent)
        prefix = outer.qualified_name if outer else parent
        definition = Definition(
            key=self._unique(f"{parent}.{name}" if parent else name),
            name=name,
            qualified_name=f"{prefix}.{name}" if prefix else name,
            kind=kind,
            parent=parent,
            line=at.start_point[0] + 1,
            start_line=whole.start_point[0] + 1,
            end_line=node.end_point[0] + 1,
            start_byte=whole.start_byte,
            end_byte=node.end_byte,
            signature=signature_of(self.source, node),
            doc=self.doc_of(node, whole),
        )
        self.definitions[definition.key] = definition
        return definition

    def forget(self, key: str) -> Definition:
        """Take back the latest definition of a name, so that the next one gets its key."""
        self._repeats[key.rpartition("~")[0] if "~" in key.rpartition(".")[2] else key] -= 1
        return self.definitions.pop(key)

    def doc_of(self, node: Node, whole: Node) -> str:
        return comment_above(whole)

    def bind_member(self, owner: str, name: str, expr: Expr) -> None:
        key = f"{owner}.{name}"
        if key not in self.bindings:
            self._members.setdefault(owner, []).append(name)
        self.bindings[key] = expr

    def keep(self, name: str, expr: Expr) -> Expr:
        """Store a local variable's value once, and return a short stand-in for it."""
        if type(expr) in _SMALL:
            return expr
        key = self._unique(f"{self.owner}:{name}")
        self.bindings[key] = expr
        return Local(key)

    def refer(self, kind: ReferenceKind, at: Node, name: str, expr: Expr) -> None:
        self.references.append(Reference(kind, at.start_point[0] + 1, name, self.owner, expr))

    def _unique(self, key: str) -> str:
        repeats = self._repeats[key] = self._repeats.get(key, 0) + 1
        return key if repeats == 1 else f"{key}~{repeats}"


@cache
def _handlers(lowering: Any, grammar: str) -> dict[int, Callable[[Any, Node], Expr | None]]:
    language = parser_for(grammar).language
    assert language
    return {
        kind: handler
        for kind in range(language.node_kind_count)
        if (handler := getattr(lowering, f"on_{language.node_kind_for_id(kind)}", None))
    }
