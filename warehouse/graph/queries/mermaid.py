"""Answers as Mermaid flowcharts. A dashed arrow is a possible edge."""

import re
from collections.abc import Iterable

from warehouse.graph.queries.details import Details
from warehouse.graph.queries.graph import Symbol
from warehouse.graph.queries.impact import Dependent, Dependents, Impact
from warehouse.graph.queries.neighbours import Neighbours
from warehouse.graph.queries.routes import Route, Routes
from warehouse.graph.queries.sites import Site
from warehouse.graph.queries.trace import Trace

GraphAnswer = Details | Neighbours | Routes | Trace | Dependents

# More than this cannot be read. Routes and the subjects themselves each get a share of it.
MOST_NODES = 40
_SHARE = 10


def flowchart(answer: GraphAnswer) -> str:
    chart = _Chart()
    if not isinstance(answer, Routes):
        most = _SHARE if isinstance(answer, Dependents) else None
        for symbol in answer.symbols[:most] or answer.candidates:
            chart.node(symbol.id, symbol.qualified_name)
    match answer:
        case Routes():
            chart.add_routes(answer.routes)
        case Details():
            chart.add_routes(answer.routes)
            chart.add_inheritance(answer.symbols[:1], answer.bases)
            chart.add_inheritance(answer.derived, answer.symbols[:1])
        case Neighbours():
            chart.add_sites([*answer.resolved, *answer.possible])
        case Trace():
            paths = [*answer.resolved, *answer.possible]
            chart.add_routes(path.route for path in paths if path.route)
            chart.add_sites(step for path in paths for step in path.steps)
        case Dependents():
            _add_dependents(chart, answer)
    return "\n".join(["flowchart LR", *(f"    {line}" for line in chart.lines)])


def _add_dependents(chart: "_Chart", answer: Dependents) -> None:
    """The resolved ones first, and of each kind the nearest."""
    routes = answer.routes if isinstance(answer, Impact) else []
    shown = routes[: _SHARE // 2]
    resolved = _add_fitting(chart, answer.resolved, MOST_NODES - 2 * len(shown))
    chart.add_routes(shown)
    possible = _add_fitting(chart, answer.possible, MOST_NODES)
    left_out = {
        "changed": sum(each.id not in chart.names for each in answer.symbols),
        "resolved": answer.total_resolved - resolved,
        "possible": answer.total_possible - possible,
        "route" if len(routes) == len(shown) + 1 else "routes": len(routes) - len(shown),
    }
    if counts := [f"{count} {kind}" for kind, count in left_out.items() if count]:
        chart.node("left out", f"Not drawn: {', '.join(counts)}")


def _add_fitting(chart: "_Chart", dependents: list[Dependent], most_nodes: int) -> int:
    """Returns how many were drawn."""
    for drawn, each in enumerate(dependents):
        if len(chart.names) + 2 > most_nodes:
            return drawn
        chart.node(each.symbol.id, each.symbol.qualified_name)
        chart.add_sites(filter(None, [each.through]))
    return len(dependents)


class _Chart:
    def __init__(self) -> None:
        self.lines: dict[str, None] = {}
        self.names: dict[str, str] = {}

    def node(self, identity: str, label: str) -> str:
        if identity not in self.names:
            self.names[identity] = f"n{len(self.names)}"
            self.lines[f'{self.names[identity]}["{_escaped(label)}"]'] = None
        return self.names[identity]

    def add_sites(self, sites: Iterable[Site]) -> None:
        for site in sites:
            caller = self.node(site.caller_id, site.caller)
            arrow = "-.->" if site.reason else "-->"
            self.lines[f"{caller} {arrow} {self.node(site.target_id, site.target)}"] = None

    def add_routes(self, routes: Iterable[Route]) -> None:
        for route in routes:
            title = f"{route.method} {route.pattern}"
            start = self.node(f"{route.repo} {title}", title)
            handler = self.node(route.handler_id or f"{title} handler", route.handler or "?")
            label = f'|"{_escaped(", ".join(route.guards))}"|' if route.guards else ""
            self.lines[f"{start} -->{label} {handler}"] = None

    def add_inheritance(self, children: list[Symbol], bases: list[Symbol]) -> None:
        for child in children:
            for base in bases:
                ends = (self.node(each.id, each.qualified_name) for each in (child, base))
                self.lines[" -->|extends| ".join(ends)] = None


def _escaped(label: str) -> str:
    return re.sub(r"[^\w ./:,()-]|__", lambda m: "".join(f"#{ord(c)};" for c in m[0]), label)
