"""An edge as people see it: who, what, and the line that shows it."""

from collections.abc import Sequence

import msgspec

from warehouse.graph.queries.edges import Edge
from warehouse.graph.queries.graph import Graph

_DOUBTS = {
    "name": "the receiver's type is not known, and the name matches",
    "override": "through a method that it overrides or implements",
    "ambiguous": "one of several targets",
    "value": "passed as a value, so it may be called later",
    "nested": "defined inside it",
    "protocol": "the language calls it on instances of this class",
}


class Site(msgspec.Struct, frozen=True):
    repo: str
    path: str
    line: int
    kind: str
    caller: str  # A qualified name, or the path for code at the top of a file.
    caller_id: str
    target: str
    target_id: str
    target_path: str
    target_line: int
    reason: str | None  # Why the edge is only possible.
    url: str | None


def is_certain(edge: Edge) -> bool:
    """Passing a function is a resolved use of it, but only a possible call."""
    return edge.doubt is None and edge.kind != "value"


def sites_of(graph: Graph, edges: Sequence[Edge]) -> list[Site]:
    symbols = graph.symbols(node for edge in edges for node in (edge.origin, edge.target))
    return [
        Site(
            edge.origin.repo,
            edge.origin.path,
            edge.line,
            edge.kind,
            symbols[edge.origin].qualified_name,
            symbols[edge.origin].id,
            symbols[edge.target].qualified_name,
            symbols[edge.target].id,
            edge.target.path,
            symbols[edge.target].line,
            None if is_certain(edge) else _DOUBTS[edge.doubt or "value"],
            graph.url(edge.origin.repo, edge.origin.path, edge.line),
        )
        for edge in edges
    ]
