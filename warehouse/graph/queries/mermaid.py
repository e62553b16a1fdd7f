"""Answers as Mermaid flowcharts. A dashed arrow is a possible edge."""

import re
from collections.abc import Iterable

from warehouse.graph.queries.details import Details
from warehouse.graph.queries.graph import Symbol
from warehouse.graph.queries.impact import Dependents, Impact
from warehouse.graph.queries.neighbours import Neighbours
from warehouse.graph.queries.routes import Route, Routes
from warehouse.graph.queries.sites import Site
from warehouse.graph.queries.trace import Trace

GraphAnswer = Details | Neighbours | Routes | Trace | Dependents


def flowchart(answer: GraphAnswer) -> str:
    chart = _Chart()
    if not isinstance(answer, Routes):
        for symbol in answer.symbols or answer.candidates:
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
            chart.add_routes(answer.routes if isinstance(answer, Impact) else [])
            dependents = (*answer.resolved, *answer.possible)
            chart.add_sites(each.through for each in dependents if each.through)
    return "\n".join(["flowchart LR", *(f"    {line}" for line in chart.lines)])


class _Chart:
    def __init__(self) -> None:
        self.lines: dict[str, None] = {}
        self._names: dict[str, str] = {}

    def node(self, identity: str, label: str) -> str:
        if identity not in self._names:
            self._names[identity] = f"n{len(self._names)}"
            self.lines[f'{self._names[identity]}["{_escaped(label)}"]'] = None
        return self._names[identity]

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
