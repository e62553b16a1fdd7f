"""The HTTP routes that a repository serves."""

import msgspec

from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import literals


class Route(msgspec.Struct, frozen=True):
    repo: str
    path: str
    line: int
    framework: str
    method: str
    pattern: str
    handler: str | None
    handler_id: str | None
    guards: list[str]
    guard_ids: list[str]
    url: str | None


class Routes(msgspec.Struct):
    routes: list[Route]
    notes: list[str]


def routes(graph: Graph, containing: str = "") -> Routes:
    """Those whose pattern or handler contains the text."""
    text = containing.lower()
    found = [
        route
        for route in routes_where(graph, f"repo in ({literals(graph.repos)})")
        if text in route.pattern.lower() or text in (route.handler or "").lower()
    ]
    return Routes(found, [*graph.notes])


def routes_where(graph: Graph, condition: str = "true") -> list[Route]:
    rows = graph.snapshot.rows(
        f"""select repo, path, line, framework, method, pattern, handler, handler_id,
                   coalesce(guards, []), coalesce(guard_ids, [])
            from routes where {condition} order by repo, pattern, method, path, line"""
    )
    return [
        msgspec.convert(
            dict(zip(Route.__struct_fields__, (*row, graph.url(*row[:3])), strict=True)), Route
        )
        for row in rows
    ]
