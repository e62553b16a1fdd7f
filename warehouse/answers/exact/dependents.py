"""What depends on a symbol or file, followed only as far as a short answer can use.

The `impact` and `tests` commands follow every edge, which takes seconds for a much-used symbol.
"""

from typing import NamedTuple

from warehouse.answers.exact.subjects import Subject, nodes_of
from warehouse.graph.queries.edges import Edge, Node
from warehouse.graph.queries.graph import ALL_KINDS, Graph

_ENOUGH_NODES = 100
_MOST_STEPS = 8


class Dependent(NamedTuple):
    node: Node
    step: Edge  # Its first towards the subject.
    distance: int
    is_certain: bool


class Dependents(NamedTuple):
    starts: set[Node]
    found: list[Dependent]  # The certain first, and of those the nearest.
    is_cut_short: bool


def dependents(graph: Graph, subject: Subject) -> Dependents:
    from warehouse.graph.queries.reach import reach

    starts = nodes_of(graph, subject, members=True)
    distances = dict.fromkeys(starts, 0)
    enough: set[Node] = set()  # The search ends with the round that finds one of these.

    def follow(edge: Edge, onward: Edge | None) -> bool:
        # Importing or annotating with a thing feels a change to it, but not one to what it uses.
        is_weak = edge.kind in ("import", "type") or edge.doubt == "name"
        distance = distances[edge.target] + 1
        if is_weak and onward:
            return False
        distances[edge.origin] = distance
        if len(distances) - len(starts) > _ENOUGH_NODES or distance >= _MOST_STEPS:
            enough.add(edge.origin)
        return True

    reached = reach(
        graph, sorted(starts), ALL_KINDS, follow=follow, is_certain=_is_resolved, goal=enough
    )
    steps = {node: step for node, step in reached.first_step.items() if step}
    for edge in (edge for node in sorted(starts) for edge in reached.incoming[node]):
        if edge.origin not in starts:  # The direct ones count, however soon the search ended.
            steps.setdefault(edge.origin, edge)
    found = [
        Dependent(node, step, distances.get(node, 1), node in reached.certain)
        for node, step in steps.items()
    ]
    found.sort(key=lambda x: (not x.is_certain, x.step.kind == "import", x.distance))
    return Dependents(starts, found, bool(enough))


def _is_resolved(edge: Edge) -> bool:
    return not edge.doubt
