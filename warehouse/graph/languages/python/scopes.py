"""Python's scopes, and what each name holds at the point that the walk has reached."""

from collections.abc import Sequence
from typing import Literal

from tree_sitter import Node

from warehouse.graph.expressions import Expr, Name, either
from warehouse.graph.facts import ReferenceKind
from warehouse.graph.lowering import Lowering

Names = dict[str, Expr]


class Scope:
    def __init__(
        self, kind: Literal["module", "class", "function"], key: str, outer: "Scope | None"
    ) -> None:
        self.kind = kind
        self.key = key
        self.outer = outer
        self.names: Names = {}  # Also dotted ones, such as "self.x", while a test narrows them.
        self.declared: Names = {}  # By annotation.
        self.symbols: set[str] = set()  # Names bound by def, class or import: their uses are edges.
        self.globals: set[str] = set()
        self.returns: list[Expr] = []
        self.yields: list[Expr] = []
        self.receiver: str = outer.receiver if outer else ""  # The name of `self` or `cls`.
        self.class_key: str = key if kind == "class" else outer.class_key if outer else ""
        # Code in a function runs after the module's body has, so it sees the final bindings.
        self.runs_later: bool = kind == "function" or bool(outer and outer.runs_later)


class ScopedLowering(Lowering):
    def begin(self, root: Node) -> None:
        self.module = self.scope = Scope("module", "", None)
        self.narrowed_attributes: set[str] = set()

    def reset(self) -> None:
        super().reset()
        self.scope = self.module

    def look_up(self, name: str) -> tuple[Expr, bool]:
        """What a name holds here, and whether it names a symbol rather than a local variable."""
        scope = self.scope
        while scope.outer:
            if name in scope.names and (scope is self.scope or scope.kind != "class"):
                return scope.names[name], scope.kind == "class" or name in scope.symbols
            scope = scope.outer
        return (Name(name) if self.scope.runs_later else scope.names.get(name) or Name(name)), True

    def use(self, kind: ReferenceKind, node: Node, name: str) -> Expr:
        expr, is_symbol = self.look_up(name)
        if is_symbol:
            self.refer(kind, node, name, expr)
        return expr

    def bind_symbol(self, name: str, expr: Expr) -> None:
        self.scope.names[name] = expr
        self.scope.symbols.add(name)

    def join(self, branches: Sequence[Names]) -> None:
        """Continue after a fork, where each name holds what any of `branches` left in it."""
        if not branches:
            return
        joined = dict(branches[0])
        for branch in branches[1:]:
            for name in [name for name in joined if "." in name and name not in branch]:
                del joined[name]
            for name, expr in branch.items():
                if name in joined:
                    if joined[name] is not expr:
                        joined[name] = either((joined[name], expr))
                elif "." not in name:
                    joined[name] = expr
        self.scope.names = joined
