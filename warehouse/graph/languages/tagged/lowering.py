"""Definitions from a query, of which this sees only the capture names."""

from functools import cache
from pathlib import Path

from tree_sitter import Node, Query, QueryCursor

from warehouse.graph.facts import Facts
from warehouse.graph.lowering import Lowering
from warehouse.graph.syntax import parser_for, text_of

_QUERIES = {"typescript": ("javascript", "typescript"), "tsx": ("javascript", "typescript")}


@cache
def _query(grammar: str) -> Query:
    names = _QUERIES.get(grammar, (grammar,))
    patterns = "".join(Path(__file__).with_name(f"{name}.scm").read_text() for name in names)
    language = parser_for(grammar).language
    assert language
    return Query(language, patterns)


class TaggedLowering(Lowering):
    def __init__(self, grammar: str, source: bytes) -> None:
        super().__init__(grammar, source)
        self.grammar = grammar

    def lower(self, root: Node) -> Facts:
        found = {}
        for _, captures in sorted(
            QueryCursor(_query(self.grammar)).matches(root), key=lambda m: -m[0]
        ):
            name, _ = captures.pop("name")[0], captures.pop("owner", None)
            ((kind, (node,)),) = captures.items()
            found[name.start_byte] = (node, name, kind)  # The earliest pattern wins.
        enclosing: list[tuple[int, str]] = []
        for _, (node, name, kind) in sorted(found.items()):
            while enclosing and enclosing[-1][0] <= node.start_byte:
                enclosing.pop()
            key, parent = text_of(name), enclosing[-1][1] if enclosing else ""
            if kind != "extension":
                key = self.define(key, kind, node, name, parent).key
            enclosing.append((node.end_byte, key))
        return Facts(list(self.definitions.values()))
