"""Names that were taken for functions or variables, though a header out of view may define them."""

from collections.abc import Iterator

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.normal.pairs import Pair, own_form
from warehouse.verify.normal.versions import Version
from warehouse.verify.sources import Subject


def assumed_of_macros(pair: Pair, old: Subject, new: Subject) -> tuple[str, ...]:
    """It matters only in a statement that is written otherwise than it was."""
    if not pair.new.dialect.layout.reads_in_order:
        return ()
    edited = set(_uses(old, pair.old)) ^ set(_uses(new, pair.new))
    names = ", ".join(sorted({f"`{name}`" for name, _ in edited}))
    return (f"these are functions or variables, or macros that act as one: {names}",) * bool(names)


def _uses(subject: Subject, version: Version) -> Iterator[tuple[str, object]]:
    """Each name that nothing in view declares, with how its statement is written and placed."""
    free = {x.name for x in own_form(subject, version).mentions if x.name not in version.named}
    waiting: list[tuple[Node, Node, tuple[str, ...]]] = [(subject.node, subject.node, ())]
    while waiting:
        node, statement, around = waiting.pop()
        if node.type.endswith(("statement", "declaration")):
            statement, around = node, (*around, node.type)
        if node.type == "identifier" and text_of(node) in free:
            body = [
                statement.child_by_field_name(x) for x in ("body", "consequence", "alternative")
            ]
            head = [x for x in statement.children if x not in body]
            yield text_of(node), (around, tuple(x for each in head for x in _leaves(each)))
        waiting += [(x, statement, around) for x in node.children]


def _leaves(node: Node) -> Iterator[bytes | None]:
    waiting = [node]
    while waiting:
        each = waiting.pop()
        waiting += each.children
        if not each.child_count and each.type != "comment":
            yield each.text
