"""Composes the routes of a whole repository, since a prefix or a guard can be in any file."""

from typing import Any

from warehouse.graph.frameworks.composition import Route, compose
from warehouse.graph.frameworks.parts import decode_parts
from warehouse.graph.frameworks.urls import route_shape
from warehouse.store.draft import Draft


def update_routes(draft: Draft) -> None:
    files = sorted(draft.rows("route_parts", ["path", "parts"]))
    routes = compose(part for _, parts in files for part in decode_parts(parts))
    outdated = {path for (path,) in draft.rows("routes", ["path"])}
    draft.replace("routes", outdated, list(dict.fromkeys(map(_row, routes))))


def _row(route: Route) -> tuple[Any, ...]:
    endpoint, pattern, guards = route
    return (
        *(endpoint.at.path, endpoint.at.line, endpoint.framework, endpoint.method, pattern),
        *(endpoint.handler.name or None, endpoint.handler.symbol or None),
        "\n".join(guard.name for guard in guards) or None,
        "\n".join(guard.symbol for guard in guards if guard.symbol) or None,
        *route_shape(pattern),
    )
