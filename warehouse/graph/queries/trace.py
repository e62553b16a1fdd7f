"""How control gets from one symbol to another, or to one without passing a guard."""

from collections import defaultdict
from functools import partial

import msgspec

from warehouse.graph.queries.edges import Edge, Node, ordered
from warehouse.graph.queries.graph import USE_KINDS, Graph, Symbol
from warehouse.graph.queries.guards import Guard
from warehouse.graph.queries.lookup import find_symbols, is_ambiguous
from warehouse.graph.queries.reach import Reach, StepTest, reach
from warehouse.graph.queries.routes import Route, routes_where
from warehouse.graph.queries.sites import Site, is_certain, sites_of

DEFAULT_LIMIT = 50


class Path(msgspec.Struct, frozen=True):
    start: Symbol
    route: Route | None
    steps: list[Site]


class Trace(msgspec.Struct, kw_only=True):
    symbols: list[Symbol] = []  # Where the paths end.
    candidates: list[Symbol] = []  # If a name is ambiguous. Then there are no paths.
    resolved: list[Path] = []
    possible: list[Path] = []  # Each has a step that is only possible.
    truncated: bool = False
    lower_bound: bool = True  # Reflection and callbacks can always hide a path.
    notes: list[str] = []


_Way = tuple[Node, Route | None, list[Edge]]


def trace(graph: Graph, origin: str, target: str, *, limit: int = DEFAULT_LIMIT) -> Trace:
    """The shortest paths, one for each first step. Possible ones only if none is resolved."""
    origins, targets = find_symbols(graph, origin), find_symbols(graph, target)
    if unclear := [each for found in (origins, targets) if is_ambiguous(found) for each in found]:
        return Trace(candidates=unclear, notes=[*graph.notes])
    goal = {each.node for each in origins}
    found = reach(
        graph,
        (each.node for each in targets),
        USE_KINDS,
        follow=partial(_passes_control, graph),
        is_certain=is_certain,
        goal=goal,
    )
    leaving = ordered(e for edges in found.incoming.values() for e in edges if e.origin in goal)
    firsts = {(edge.origin, edge.target): edge for edge in reversed(leaving)}
    ways: list[_Way] = [
        (edge.origin, None, [edge, *found.path(edge.target)])
        for edge in firsts.values()
        if _passes_control(graph, edge, found.first_step[edge.target])
    ]
    resolved = [way for way in ways if all(map(is_certain, way[2]))]
    return _answer(graph, targets, found, resolved or ways, limit)


def trace_entries(
    graph: Graph, target: str, *, without: str | None = None, limit: int = DEFAULT_LIMIT
) -> Trace:
    """The routes and entry points that reach `target`, and can do so without passing `without`."""
    targets, routes = find_symbols(graph, target), routes_where(graph)
    guard = Guard(graph, without, routes) if without else None
    named = (targets, guard.symbols if guard else [])
    if unclear := [each for found in named if is_ambiguous(found) for each in found]:
        return Trace(candidates=unclear, notes=[*graph.notes])
    served: dict[Node, list[Route]] = defaultdict(list)
    for route in routes:
        if route.handler_id:
            served[Node.of(route.handler_id)].append(route)
    in_tests = any(each.node[:2] in graph.test_files for each in targets)

    def is_way_in(edge: Edge, onward: Edge | None) -> bool:
        registers = edge.target in served and edge.kind in ("value", "http")
        from_test = not in_tests and edge.origin[:2] in graph.test_files
        return _passes_control(graph, edge, onward) and not registers and not from_test

    def follow(edge: Edge, onward: Edge | None) -> bool:
        return is_way_in(edge, onward) and not (guard and guard.covers_call(edge))

    found = reach(
        graph, (each.node for each in targets), USE_KINDS, follow=follow, is_certain=is_certain
    )
    ways: list[_Way] = []
    for node in found.incoming:
        path = found.path(node)
        if node in served:
            ways += ((node, r, path) for r in served[node] if not (guard and guard.covers_route(r)))
        elif _is_entry(node, found, is_way_in) and not (guard and guard.covers_entry(node)):
            ways.append((node, None, path))
    return _answer(graph, targets, found, ways, limit)


def _is_entry(node: Node, found: Reach, is_way_in: StepTest) -> bool:
    """Nothing is known to call it, so something outside does. A namesake's caller is no proof."""
    return not any(
        is_way_in(edge, found.first_step[node]) and edge.origin != node and edge.doubt != "name"
        for edge in found.incoming[node]
    )


def _passes_control(graph: Graph, edge: Edge, onward: Edge | None) -> bool:
    """A read runs code if it is of a property, but one matched by name is too weak to follow."""
    if edge.kind not in ("read", "write"):
        return True
    if edge.doubt or not onward or onward.kind in ("value", "read"):
        return not edge.doubt
    # What a variable's initialiser calls has run long before anything reads the variable.
    return graph.symbols([edge.target])[edge.target].kind not in ("variable", "constant", "field")


def _answer(
    graph: Graph, targets: list[Symbol], found: Reach, ways: list[_Way], limit: int
) -> Trace:
    answer = Trace(symbols=targets, truncated=found.truncated, notes=[*graph.notes, *found.note()])
    order = {node: position for position, node in enumerate(found.first_step)}  # Surest first.
    ways.sort(key=lambda way: (way[1] is None, order.get(way[0], len(order)), len(way[2])))
    for paths, certain in ((answer.resolved, True), (answer.possible, False)):
        chosen = [way for way in ways if all(map(is_certain, way[2])) == certain]
        symbols = graph.symbols(node for node, _, _ in chosen[:limit])
        paths += (
            Path(symbols[n], route, sites_of(graph, edges)) for n, route, edges in chosen[:limit]
        )
        if len(chosen) > limit:
            answer.truncated = True
            kind = "resolved" if certain else "possible"
            answer.notes.append(
                f"cut short at {limit} of {len(chosen)} {kind} paths: raise --limit"
            )
    return answer
