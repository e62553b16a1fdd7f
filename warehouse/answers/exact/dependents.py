"""What depends on a symbol or file: the search of the `impact` command, with a nearer limit."""

from typing import NamedTuple

from warehouse.answers.exact.subjects import Subject, nodes_of
from warehouse.graph.queries.edges import Edge, Node
from warehouse.graph.queries.graph import Graph

MOST_CERTAIN = 1000
MOST_POSSIBLE = 100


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
    from warehouse.graph.queries.reach import Limits, affected_by

    starts = nodes_of(graph, subject, members=True)
    limits = Limits(MOST_CERTAIN, MOST_POSSIBLE, common_names=False)
    reached = affected_by(graph, sorted(starts), limits)
    distances = reached.distances()
    found = [
        Dependent(node, step, distances[node], node in reached.certain)
        for node, step in reached.first_step.items()
        if step
    ]
    found.sort(key=lambda x: (not x.is_certain, x.step.kind == "import", x.distance))
    return Dependents(starts, found, reached.truncated)
