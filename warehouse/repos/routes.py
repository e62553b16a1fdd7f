"""Composes the routes of a whole repository, since a prefix or a guard can be in any file."""

from collections.abc import Iterator
from typing import Any

from warehouse.graph.frameworks.composition import Route, compose
from warehouse.graph.frameworks.matching import InProcessRoutes
from warehouse.graph.frameworks.parts import decode_parts
from warehouse.graph.frameworks.urls import route_shape
from warehouse.store.draft import Draft

_TABLES = ("route_parts", "http_calls", "routes", "in_process_links")


def update_routes(draft: Draft) -> None:
    if _is_as_published(draft):
        return
    files = sorted(draft.rows("route_parts", ["path", "parts"]))
    parts = [part for _, encoded in files for part in decode_parts(encoded)]
    routes = list(compose(parts))
    links = list(_in_process_links(draft, InProcessRoutes(routes, parts)))
    for table, rows in (("routes", map(_row, routes)), ("in_process_links", links)):
        draft.replace(
            table, draft.scan(table, ["path"])[0].unique().to_pylist(), list(dict.fromkeys(rows))
        )


def _is_as_published(draft: Draft) -> bool:
    published, tables = draft.store.published(), draft.manifest().tables
    before = published.tables if published else {}
    return all(tables.get(name, ()) == before.get(name, ()) for name in _TABLES)


def _in_process_links(draft: Draft, routes: InProcessRoutes) -> Iterator[tuple[Any, ...]]:
    """Tests make most calls, and no other repository can serve those, so they need not wait."""
    columns = ["in_process", "shape", "path", "line", "owner", "method", "url"]
    for in_process, shape, path, line, owner, method, url in draft.rows("http_calls", columns):
        for route in routes.serving(method, shape, path, owner) if in_process else ():
            yield (
                path,
                line,
                owner,
                method,
                url,
                route.pattern,
                route.endpoint.handler.symbol or None,
            )


def _row(route: Route) -> tuple[Any, ...]:
    endpoint, pattern, guards = route
    return (
        *(endpoint.at.path, endpoint.at.line, endpoint.framework, endpoint.method, pattern),
        *(endpoint.handler.name or None, endpoint.handler.symbol or None),
        "\n".join(guard.name for guard in guards) or None,
        "\n".join(guard.symbol for guard in guards if guard.symbol) or None,
        *route_shape(pattern),
    )
