"""Everything that leads to some symbols, nearest first."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.graph import Edge, Graph, Node
from warehouse.graph.queries.sites import is_certain

MOST_POSSIBLE_NODES = 5000  # Matching by name soon reaches a whole repository.


@dataclass
class Reach:
    first_step: dict[Node, Edge | None]  # Along a shortest way to a start; None at a start.
    certain: set[Node]  # Those that get there by resolved edges alone.
    incoming: dict[Node, list[Edge]] = field(default_factory=dict)  # Followed or not.
    truncated: bool = False

    def path(self, node: Node) -> list[Edge]:
        edges = []
        while edge := self.first_step[node]:
            edges.append(edge)
            node = edge.target
        return edges

    def note(self) -> list[str]:
        cut = f"the search along possible edges was cut short after {MOST_POSSIBLE_NODES:,} symbols"
        return [cut] if self.truncated else []


def reach(
    graph: Graph,
    starts: Iterable[Node],
    kinds: Collection[str],
    *,
    follow: Callable[[Edge], bool] = lambda edge: True,
    goal: Collection[Node] = (),
) -> Reach:
    """Walks resolved edges to their end, then possible ones too. Stops early at any of `goal`."""
    found = Reach(dict.fromkeys(starts), set())
    _spread(graph, found, lambda e: is_certain(e) and follow(e), kinds, goal, None)
    found.certain = set(found.first_step)
    _spread(graph, found, follow, kinds, goal, len(found.certain) + MOST_POSSIBLE_NODES)
    return found


def _spread(
    graph: Graph,
    found: Reach,
    follow: Callable[[Edge], bool],
    kinds: Collection[str],
    goal: Collection[Node],
    most: int | None,
) -> None:
    frontier = list(found.first_step)
    while frontier and not any(node in found.first_step for node in goal):
        if most and len(found.first_step) > most:
            found.truncated = True
            return
        if unasked := {node for node in frontier if node not in found.incoming}:
            found.incoming |= {node: [] for node in unasked}
            for edge in (*graph.edges_into(unasked, kinds), *_unwritten_edges(graph, unasked)):
                found.incoming[edge.target].append(edge)
        edges = [edge for node in frontier for edge in found.incoming[node]]
        frontier = []
        for edge in sorted(edges, key=lambda edge: not is_certain(edge)):
            if edge.origin not in found.first_step and follow(edge):
                found.first_step[edge.origin] = edge
                frontier.append(edge.origin)


def _unwritten_edges(graph: Graph, nodes: set[Node]) -> Iterator[Edge]:
    """Functions that may run though no code names them: closures, and methods like `__eq__`."""
    inner = [each for each in graph.symbols(nodes).values() if each.parent]
    parents = graph.symbols(each.node._replace(key=each.parent) for each in inner)
    for each in inner:
        parent = parents[each.node._replace(key=each.parent)]
        is_special = each.name.startswith("__") and each.name.endswith("__")
        if parent.kind in FUNCTION_KINDS:
            yield Edge(parent.node, each.node, each.line, "value", "nested")
        elif is_special and each.kind == "method" and each.name != "__init__":
            yield Edge(parent.node, each.node, each.line, "implicit", "protocol")
