"""How far each piece of code is from what is about to be edited."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import USE_KINDS, Graph, Symbol

_KINDS = (*USE_KINDS, "inherit")
# A second step through a helper that everything calls would reach the whole repository.
_MOST_NEIGHBOURS_TO_PASS_THROUGH = 25

File = tuple[str, str]  # A repository and a path.


class Distance(IntEnum):
    ITSELF = 0
    AROUND = 1  # Its containers, its members and its file.
    ONE_STEP = 2
    TWO_STEPS = 3  # Or elsewhere in its file.
    FOLDER = 4
    REPOSITORY = 5


@dataclass(slots=True)
class Nearness:
    nodes: dict[Node, Distance] = field(default_factory=dict)
    files: dict[File, Distance] = field(default_factory=dict)  # Of all else in an edited file.
    spans: dict[File, list[range]] = field(default_factory=dict)  # The lines of edited symbols.

    def of(self, node: Node, lines: tuple[int, int] | None = None) -> Distance | None:
        file = (node.repo, node.path)
        spans = self.spans.get(file, ())
        if lines and not node.key and any(lines[0] < x.stop and x.start <= lines[1] for x in spans):
            return Distance.ITSELF
        found = (self.nodes.get(node), self.files.get(file))
        return min((each for each in found if each is not None), default=None)

    def reach(self, nodes: Iterable[Node], distance: Distance) -> None:
        for node in nodes:
            self.nodes[node] = min(distance, self.nodes.get(node, distance))


def nearness(graph: Graph | None, symbols: Sequence[Symbol], files: Collection[File]) -> Nearness:
    """A file that holds one of `symbols` only says where that is. Any other is edited whole."""
    homes = {(each.repo, each.path) for each in symbols}
    whole = [file for file in files if file not in homes]
    near = Nearness(files=dict.fromkeys(whole, Distance.ITSELF))
    near.files |= dict.fromkeys(homes, Distance.TWO_STEPS)
    if graph is None:
        return near
    edited = {each.node for each in symbols}
    for each in symbols:
        lines = range(each.start_line, each.end_line + 1)
        near.spans.setdefault((each.repo, each.path), []).append(lines)
    near.reach(edited, Distance.ITSELF)
    for file in homes:
        parents = {each.node: each.parent for each in graph.symbols_in(*file)}
        for node in parents:
            containers = list(_containers(node, parents))
            if node in edited:
                near.reach([*containers, Node(*file, "")], Distance.AROUND)
            elif not edited.isdisjoint(containers):
                near.reach([node], Distance.AROUND)
    inside = {node for node in near.nodes if _is_inside(node, symbols)}
    inside |= {each.node for file in whole for each in graph.symbols_in(*file)}
    first = _neighbours(graph, edited | inside)
    beside = {node for found in first.values() for node in found} - edited - inside
    near.reach(beside, Distance.ONE_STEP)
    for found in _neighbours(graph, {node for node in beside if node.key}).values():
        if len(found) <= _MOST_NEIGHBOURS_TO_PASS_THROUGH:
            near.reach(found, Distance.TWO_STEPS)
    return near


def _containers(node: Node, parents: dict[Node, str]) -> Iterator[Node]:
    while (parent := parents.get(node)) and parent != node.key:
        node = node._replace(key=parent)
        yield node


def _is_inside(node: Node, symbols: Sequence[Symbol]) -> bool:
    return any(node[:2] == x.node[:2] and node.key.startswith(f"{x.key}.") for x in symbols)


def _neighbours(graph: Graph, nodes: set[Node]) -> dict[tuple[Node, str], set[Node]]:
    """By node and direction. A match by name alone is no reason to show a fact."""
    found: dict[tuple[Node, str], set[Node]] = {}
    for edge in graph.edges.into_by_target(nodes, _KINDS):
        if edge.doubt in (None, "override"):
            found.setdefault((edge.target, "in"), set()).add(edge.origin)
    for edge in graph.edges.out_of(nodes, _KINDS):
        if edge.doubt is None:
            found.setdefault((edge.origin, "out"), set()).add(edge.target)
    for method, base in graph.edges.overriding(nodes):
        for here, there, direction in ((method, base, "up"), (base, method, "down")):
            if here in nodes:
                found.setdefault((here, direction), set()).add(there)
    return found
