"""Offers of the routes and models that a task touches."""

from collections.abc import Collection, Iterator, Sequence

from warehouse.context.code import Core
from warehouse.context.items import Offer
from warehouse.context.reading import Reading
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import ALL_KINDS, CALL_KINDS
from warehouse.graph.queries.routes import Route
from warehouse.store.snapshot import literals
from warehouse.text.wording import short_line

_MOST_ROUTES = 8
_MOST_MODELS = 4
_LEAST_COVERAGE = 0.25
_STEPS_TO_A_HANDLER = 3


def routes_near(reading: Reading, core: Core, paths: Collection[str]) -> list[Route]:
    """Those that lead to the core, then those beside it or named like the task."""
    if not reading.routes:
        return []
    nearness = {symbol.node: 2.0 for symbol in core}
    frontier = set(nearness)
    for step in range(_STEPS_TO_A_HANDLER):
        edges = reading.graph.edges.into_by_target(frontier, CALL_KINDS)
        frontier = {edge.origin for edge in edges if not edge.doubt} - nearness.keys()
        nearness |= dict.fromkeys(frontier, 1 / (step + 1))
    is_library = any(reading.roles.get(path) == "source" for path in paths)

    def worth(route: Route) -> float:
        handler = Node.of(route.handler_id or "")
        is_beside = route.path in paths or handler.path in paths
        if is_library and not is_beside and reading.roles[route.path] != "source":
            return 0
        named = reading.coverage(f"{route.pattern} {route.handler or ''}")
        return nearness.get(handler, 0) + 0.3 * is_beside + named * (named >= _LEAST_COVERAGE)

    scored = sorted(((worth(x), x) for x in reading.routes), key=lambda pair: -pair[0])
    return [route for score, route in scored[:_MOST_ROUTES] if score]


def route_offers(reading: Reading, routes: Sequence[Route]) -> Iterator[Offer]:
    alike: dict[tuple[object, ...], list[Route]] = {}
    for each in routes:
        alike.setdefault((each.path, each.line, each.pattern, *each.guards), []).append(each)
    for n, (route, *others) in enumerate(alike.values()):
        guards = f"behind {', '.join(route.guards)}" if route.guards else "no guard"
        text = short_line(f"{route.handler or 'handler unknown'}, {guards}", 300)
        title = f"{'|'.join(each.method for each in (route, *others))} {route.pattern}"
        item = reading.remark("routes", route.path, route.line, title, text)
        yield Offer(item, 0.75 * 0.9**n, item)


def model_offers(reading: Reading, core: Core) -> Iterator[Offer]:
    graph, repo = reading.graph, literals([reading.repo])
    sql = f"select symbol_id, path, line, name, table_name from models where repo = {repo}"
    if not (models := [x for x in graph.snapshot.rows(sql) if reading.roles[x[1]] != "test"]):
        return
    nodes = {symbol.node for symbol in core}
    nodes |= {edge.target for edge in graph.edges.out_of(nodes, ALL_KINDS) if not edge.doubt}
    used = nodes | {node._replace(key=node.key.rpartition(".")[0]) for node in nodes}
    scored = [((Node.of(row[0]) in used) + reading.coverage(row[3]), row) for row in models]
    scored.sort(key=lambda pair: (-pair[0], pair[1][0]))
    chosen = [row for score, row in scored[:_MOST_MODELS] if score >= _LEAST_COVERAGE]
    fields = dict(
        graph.snapshot.rows(
            f"""select model_id, string_agg(concat_ws(' ', name, type), ', ' order by path, line)
                from model_fields where model_id in ({literals([x[0] for x in chosen] or [""])})
                group by model_id"""
        )
    )
    for n, (model, path, line, name, table) in enumerate(chosen):
        title = name + f" (table {table})" * bool(table)
        item = reading.remark("models", path, line, title, short_line(fields.get(model, ""), 500))
        yield Offer(item, 0.72 * 0.85**n, item)
