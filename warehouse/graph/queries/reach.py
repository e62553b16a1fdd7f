"""Everything that leads to some symbols: by the surest edges first, and then the nearest."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.edges import Edge, Node, rank
from warehouse.graph.queries.graph import ALL_KINDS, Graph

MOST_POSSIBLE_NODES = 3000  # Matching by name soon reaches a whole repository.

NodeTest = Callable[[Node], bool]
EdgeTest = Callable[[Edge], bool]
StepTest = Callable[[Edge, Edge | None], bool]  # Of an edge, and the next one towards a start.


class Limits(NamedTuple):
    """How many symbols are enough. The round that passes a limit is finished."""

    certain: float
    possible: float
    common_names: bool = True  # Whether to follow them, past the starts' own.


@dataclass
class Reach:
    first_step: dict[Node, Edge | None]  # Along the way to a start; None at a start.
    certain: set[Node] = field(default_factory=set)  # Those that need no possible edge.
    incoming: dict[Node, list[Edge]] = field(default_factory=dict)  # Seen, in no order.
    truncated: bool = False

    def path(self, node: Node) -> list[Edge]:
        edges = []
        while edge := self.first_step[node]:
            edges.append(edge)
            node = edge.target
        return edges

    def distances(self) -> dict[Node, int]:
        found: dict[Node, int] = {}
        for node, step in self.first_step.items():  # Each comes after its step's target.
            found[node] = found[step.target] + 1 if step else 0
        return found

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
    limits: Limits | None = None,
) -> Reach:
    """Stops early at any of `goal`. By default, only possible edges have a limit."""
    graph.edges.prepare()
    search = _Search(graph, starts, kinds, follow, goal)
    found, first = search.found, list(search.found.first_step)
    limits = limits or Limits(float("inf"), MOST_POSSIBLE_NODES)
    search.spread(len(first) + limits.certain, is_certain, by_name=lambda node: False)
    found.certain = set(found.first_step)
    most = len(found.certain) + limits.possible
    if not found.truncated:
        search.spread(most, _always, by_name=lambda node: not graph.has_common_name(node))
    if not found.truncated and limits.common_names:
        search.spread(most, _always, by_name=_always)
    elif not search.is_at_goal():
        search.step(first, _always, by_name=_always)  # The direct ones count, whatever the limits.
    return found


def affected_by(graph: Graph, starts: Iterable[Node], limits: Limits | None = None) -> Reach:
    """What can feel a change to `starts`."""

    def follow(edge: Edge, onward: Edge | None) -> bool:
        # Importing or annotating with a thing feels a change to it, but not one to what it uses.
        is_weak = edge.kind in ("import", "type") or (edge.doubt == "name" and edge.kind != "call")
        return not (is_weak and onward)

    return reach(
        graph, starts, ALL_KINDS, follow=follow, is_certain=lambda x: not x.doubt, limits=limits
    )


class _Search:
    def __init__(
        self,
        graph: Graph,
        starts: Iterable[Node],
        kinds: Collection[str],
        follow: StepTest,
        goal: Collection[Node],
    ) -> None:
        self.found = Reach(dict.fromkeys(starts))
        self._graph = graph
        self._kinds = kinds
        self._follow = follow
        self._goal = goal
        self._matched_by_name: set[Node] = set()

    def is_at_goal(self) -> bool:
        return any(node in self.found.first_step for node in self._goal)

    def spread(self, most: float, is_taken: EdgeTest, by_name: NodeTest) -> None:
        frontier = list(self.found.first_step)
        while frontier and not self.is_at_goal():
            if len(self.found.first_step) > most:
                self.found.truncated = True
                return
            frontier = self.step(frontier, is_taken, by_name)

    def step(self, frontier: list[Node], is_taken: EdgeTest, by_name: NodeTest) -> list[Node]:
        """Returns the nodes that are new."""
        incoming, steps, follow = self.found.incoming, self.found.first_step, self._follow
        self._ask([node for node in frontier if node not in incoming])
        self._ask_by_name([x for x in frontier if x not in self._matched_by_name and by_name(x)])
        edges = [edge for node in frontier for edge in incoming[node] if edge.origin not in steps]
        added = []
        for edge in sorted(filter(is_taken, edges), key=rank):
            if edge.origin not in steps and follow(edge, steps[edge.target]):
                steps[edge.origin] = edge
                added.append(edge.origin)
        return added

    def _ask(self, nodes: list[Node]) -> None:
        incoming = self.found.incoming
        incoming |= {node: [] for node in nodes}
        edges = self._graph.edges.into_by_target(nodes, self._kinds)
        for edge in (*edges, *_unwritten_edges(self._graph, nodes)):
            incoming[edge.target].append(edge)

    def _ask_by_name(self, nodes: list[Node]) -> None:
        """Put off until a search would follow them, since they outnumber all other edges."""
        self._matched_by_name.update(nodes)
        for edge in self._graph.edges.into_by_name(nodes, self._kinds, one_namesake=True):
            self.found.incoming[edge.target].append(edge)


def _always(_: object) -> bool:
    return True


def _unwritten_edges(graph: Graph, nodes: Iterable[Node]) -> Iterator[Edge]:
    """Functions that may run though no code names them: closures, and methods like `__eq__`."""
    rows = graph.facts(nodes, "parent", "name", "kind", "line")
    parents = {(row[0][0], row[0][1], row[1]) for row in rows if row[1]}
    functions = {node for node, kind in graph.facts(parents, "kind") if kind in FUNCTION_KINDS}
    for node, outer, name, kind, line in rows:
        if (node[0], node[1], outer) in functions:
            yield Edge(node._replace(key=outer), node, line, "value", "nested")
        elif name[:2] == "__" == name[-2:] and kind == "method" and name != "__init__" and outer:
            yield Edge(node._replace(key=outer), node, line, "implicit", "protocol")
