"""Rules that some code must do a thing: pass a guard, or make a call."""

from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.routes import Route
from warehouse.rules.inquiry import ONLY_POSSIBLE, Inquiry
from warehouse.rules.kinds import MustCall, MustHaveDecorator, RouteGuard
from warehouse.rules.patterns import route_fits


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
            doubt = ONLY_POSSIBLE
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
            doubt = ONLY_POSSIBLE if each.node in guard.possible_callers else None
            message = f"{each.qualified_name} does not call {guard.name}"
            inquiry.report(each.node, each.line, "", message, doubt)
