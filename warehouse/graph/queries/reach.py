"""Everything that leads to some symbols: by the surest edges first, and then the nearest."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.edges import Edge, Node
from warehouse.graph.queries.graph import Graph

MOST_POSSIBLE_NODES = 3000  # Matching by name soon reaches a whole repository.

EdgeTest = Callable[[Edge], bool]
StepTest = Callable[[Edge, Edge | None], bool]  # Of an edge, and the next one towards a start.


@dataclass
class Reach:
    first_step: dict[Node, Edge | None]  # Along the way to a start; None at a start.
    certain: set[Node] = field(default_factory=set)  # Those that need no possible edge.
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
    follow: StepTest,
    is_certain: EdgeTest,
    goal: Collection[Node] = (),
) -> Reach:
    """Stops early at any of `goal`."""
    graph.edges.prepare()
    found = Reach(dict.fromkeys(starts))

    def is_likely(edge: Edge) -> bool:
        return edge.doubt != "name" or not graph.has_common_name(edge.target)

    def spread(is_taken: EdgeTest, most: float) -> None:
        frontier = list(found.first_step)
        while frontier and not any(node in found.first_step for node in goal):
            if len(found.first_step) > most:
                found.truncated = True
                return
            _ask_incoming(graph, found, frontier, kinds)
            edges = [edge for node in frontier for edge in found.incoming[node]]
            frontier = []
            for edge in sorted(edges, key=lambda edge: edge.doubt is not None):
                is_new = edge.origin not in found.first_step
                if is_new and is_taken(edge) and follow(edge, found.first_step[edge.target]):
                    found.first_step[edge.origin] = edge
                    frontier.append(edge.origin)

    spread(is_certain, float("inf"))
    found.certain = set(found.first_step)
    for is_taken in (is_likely, lambda edge: True):
        spread(is_taken, len(found.certain) + MOST_POSSIBLE_NODES)
    return found


def _ask_incoming(graph: Graph, found: Reach, nodes: list[Node], kinds: Collection[str]) -> None:
    unasked: dict[Node, list[Edge]] = {node: [] for node in nodes if node not in found.incoming}
    if unasked:
        edges = graph.edges.into(unasked, kinds, one_namesake=True)
        for edge in (*edges, *_unwritten_edges(graph, unasked)):
            unasked[edge.target].append(edge)
        found.incoming |= unasked


def _unwritten_edges(graph: Graph, nodes: Iterable[Node]) -> Iterator[Edge]:
    """Functions that may run though no code names them: closures, and methods like `__eq__`."""
    inner = [
        (Node(node.repo, node.path, parent), node, name, kind, line)
        for node, parent, name, kind, line in graph.facts(nodes, "parent", "name", "kind", "line")
        if parent
    ]
    kinds = dict(graph.facts((each[0] for each in inner), "kind"))
    for parent, node, name, kind, line in inner:
        if kinds.get(parent) in FUNCTION_KINDS:
            yield Edge(parent, node, line, "value", "nested")
        elif name[:2] == "__" == name[-2:] and kind == "method" and name != "__init__":
            yield Edge(parent, node, line, "implicit", "protocol")
