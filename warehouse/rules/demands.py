"""Rules that some code must do a thing: pass a guard, make a call, or be tested."""

from collections import defaultdict
from collections.abc import Callable

from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.edges import Edge, Node
from warehouse.graph.queries.graph import USE_KINDS
from warehouse.graph.queries.routes import Route
from warehouse.rules.inquiry import Codebase, Inquiry
from warehouse.rules.kinds import MustBeTested, MustCall, MustHaveDecorator, RouteGuard
from warehouse.rules.patterns import route_fits

_POSSIBLY = "only a possible edge leads there"


def is_bound_route(rule: RouteGuard, route: Route) -> bool:
    return (
        any(route_fits(each, route.method, route.pattern) for each in rule.routes)
        and (not rule.methods or route.method in ("ANY", *map(str.upper, rule.methods)))
        and not any(
            route_fits(x, route.method, route.pattern, wholly=True) for x in rule.exceptions
        )
    )


def check_route_guard(inquiry: Inquiry, rule: RouteGuard) -> None:
    served = [route for route in inquiry.codebase.routes if inquiry.binds_file(route.path)]
    for text in rule.routes:
        if not any(route_fits(text, each.method, each.pattern) for each in served):
            inquiry.problems.append(f"{text!r} matches no route")
    for text in rule.exceptions:
        if not any(route_fits(text, each.method, each.pattern, wholly=True) for each in served):
            inquiry.notes.append(f"the exception {text!r} matches no route")
    routes = [route for route in served if is_bound_route(rule, route)]
    inquiry.checked = len(routes)
    guard = inquiry.guard(rule.guard)
    inquiry.doubt_unread({route.path for route in routes}.intersection(inquiry.codebase.unread))
    for route in routes:
        handler = Node.of(route.handler_id) if route.handler_id else None
        if guard.covers_route(route) or (handler and guard.is_called_by(handler)):
            continue
        doubt = None if handler else "its handler is not known"
        if not guard.possible_callers.isdisjoint([handler, *map(Node.of, route.guard_ids)]):
            doubt = _POSSIBLY
        name = f"{route.method} {route.pattern}"
        key = handler.key if handler and handler.path == route.path else ""
        message = f"{name} does not pass through {guard.name}"
        inquiry.report(Node(route.repo, route.path, key), route.line, name, message, doubt)


def check_calls(inquiry: Inquiry, rule: MustCall) -> None:
    functions = inquiry.functions(rule.code)
    guard = inquiry.guard(rule.symbol)
    functions = [each for each in functions if each not in guard.symbols]
    inquiry.checked = len(functions)
    for each in functions:
        if guard.covers_entry(each.node):
            continue
        if isinstance(rule, MustHaveDecorator):
            message = f"{each.qualified_name} lacks the decorator {guard.name}"
            inquiry.report(each.node, each.line, "", message)
        elif not guard.is_called_by(each.node):
            doubt = _POSSIBLY if each.node in guard.possible_callers else None
            message = f"{each.qualified_name} does not call {guard.name}"
            inquiry.report(each.node, each.line, "", message, doubt)


def check_tested(inquiry: Inquiry, rule: MustBeTested) -> None:
    codebase, graph = inquiry.codebase, inquiry.graph
    functions = inquiry.functions(rule.code)
    inquiry.checked = len(functions)
    in_tests = {node for node in codebase.kinds if node[:2] in graph.test_files}
    graph.edges.prepare()
    tests = graph.tests_among(codebase.kinds)
    surely = _reached(codebase, tests, lambda edge: not edge.doubt)
    untested = [each for each in functions if each.node not in surely]
    # No edge leads to a fixture or a set-up method, and yet the runner calls it.
    maybe = _reached(codebase, surely | in_tests, lambda edge: True) if untested and tests else ()
    for each in untested:
        doubt = _POSSIBLY if each.node in maybe else None
        inquiry.report(each.node, each.line, "", f"no test reaches {each.qualified_name}", doubt)


def _reached(codebase: Codebase, starts: set[Node], is_taken: Callable[[Edge], bool]) -> set[Node]:
    unwritten: dict[Node, list[Edge]] = defaultdict(list)
    for node, kind in codebase.kinds.items():
        outer, _, name = node.key.rpartition(".")
        parent = node._replace(key=outer)
        is_closure = codebase.kinds.get(parent) in FUNCTION_KINDS
        if kind in FUNCTION_KINDS and outer and (is_closure or name[:2] == "__" == name[-2:]):
            unwritten[parent].append(Edge(parent, node, 0, "value", "nested"))
    guards = {runs[-1]: runs[:-1] for *_, runs in codebase.graph.served_routes}
    found, frontier = set(starts), starts
    while frontier:
        edges = codebase.graph.edges.out_of(frontier, USE_KINDS)
        edges += (edge for node in frontier for edge in unwritten.get(node, ()))
        edges = list(filter(is_taken, edges))
        passed = (x for edge in edges if edge.kind == "http" for x in guards.get(edge.target, ()))
        frontier = {*(edge.target for edge in edges), *passed} - found
        found |= frontier
    return found
