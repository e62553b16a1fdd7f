"""What statically typed languages with block scopes share while they are lowered."""

from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import Expr
from warehouse.graph.lowering import MOST_TEXT_CHARACTERS, Lowering

MOST_CONCATENATED = 16


class BlockLowering(Lowering):
    def begin(self, root: Node) -> None:
        self.reset()

    def reset(self) -> None:
        super().reset()
        # Innermost last. None marks a member that hides the local variables further out.
        self.scopes: list[dict[str, Expr | None]] = [{}]

    @contextmanager
    def scope(self, owner: str | None = None) -> Iterator[None]:
        outer = self.owner
        self.owner = outer if owner is None else owner
        self.scopes.append({})
        yield
        self.scopes.pop()
        self.owner = outer

    def block(self, node: Node) -> None:
        self.scopes.append({})
        self.visit_all(node.named_children)
        self.scopes.pop()

    def declare(self, name: str, expr: Expr) -> Expr:
        kept = self.scopes[-1][name] = self.keep(name, expr)
        return kept

    def local(self, name: str) -> Expr | None:
        for names in reversed(self.scopes):
            if name in names:
                return names[name]
        return None

    def field(self, node: Node, name: str) -> Expr:
        return self.visit(node.child_by_field_name(name))

    def on_binary_expression(self, node: Node) -> Expr:
        """In a loop, because generated code joins thousands of operands."""
        chain: list[Node] = []
        left: Node | None = node
        while left and left.type == "binary_expression":
            chain.append(left)
            left = left.child_by_field_name("left")
        result = self.visit(left)
        for count, each in enumerate(reversed(chain), 1):
            operator = each.child_by_field_name("operator")
            result = self.operation(
                result, operator.type if operator else "", self.field(each, "right")
            )
            if count % MOST_CONCATENATED == 0 and type(result) is e.Special:
                result = self.keep("operands", result)
        return result

    def operation(self, left: Expr, operator: str, right: Expr) -> Expr:
        raise NotImplementedError

    def receiver(self, node: Node | None) -> Expr:
        """What stands before a dot. Each link of a chain would otherwise repeat all before it."""
        expr = self.visit(node)
        is_chain = type(expr) is e.Call and type(expr.callee) is e.Member
        return self.keep("chain", expr) if is_chain else expr


def text_literal(content: str, string_type: str) -> Expr:
    return e.Text(content) if len(content) <= MOST_TEXT_CHARACTERS else e.library(string_type)


def plus(left: Expr, right: Expr) -> Expr:
    """A `Concat` if either side is plainly a string. Otherwise only their types can tell."""
    if not isinstance(left, e.Text | e.Concat) and not isinstance(right, e.Text | e.Concat):
        return e.Special("+", (left, right))
    head = left.parts if type(left) is e.Concat else (left,)
    if len(head) >= MOST_CONCATENATED:
        return e.Concat((*head[:MOST_CONCATENATED], e.UNKNOWN))
    return e.Concat((*head, right))
