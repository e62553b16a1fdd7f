"""The graph's answers, laid out for a terminal or an agent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from lorehouse.cli.output import print_table, say
from warehouse.text.wording import ago, counted

if TYPE_CHECKING:
    from warehouse.graph.queries.details import Details
    from warehouse.graph.queries.graph import Symbol
    from warehouse.graph.queries.impact import Dependents, Impact
    from warehouse.graph.queries.neighbours import Neighbours
    from warehouse.graph.queries.routes import Route, Routes
    from warehouse.graph.queries.sites import Site
    from warehouse.graph.queries.trace import Trace

MOST_LISTED = 30
MOST_ERRORS = 10


class GraphText:
    def __init__(self, repos: Sequence[str] | None, write: Callable[..., None] = say) -> None:
        self._say = write
        self._home = repos[0] if repos and len(repos) == 1 else None  # It goes without saying.

    def print(self, answer: Any, layout: str) -> None:
        if candidates := getattr(answer, "candidates", None):
            self._say(f"The name is ambiguous. Choose one of {len(candidates)}:", bold=True)
            for each in candidates:
                place = self._place(each.repo, each.path, each.key)
                self._say(f"  {place}  ({each.kind}, line {each.line})")
            if not answer.symbols:
                return
            self._say()
        getattr(self, f"_{layout}")(answer)

    def _details(self, answer: Details) -> None:
        for symbol in answer.symbols:
            self._title(symbol)
            for line in filter(None, (symbol.url, symbol.signature, symbol.doc)):
                self._say(f"  {line}")
        changed = ago(answer.last_changed_at) if answer.last_changed_at else None
        history = f"{changed} by {answer.last_author}; {counted(answer.churn, 'commit')} in a year"
        facts = {
            "extends": [each.qualified_name for each in answer.bases],
            "extended by": [each.qualified_name for each in answer.derived],
            "members": [each.name for each in answer.members],
            "uses": [f"{count} {kind}" for kind, count in answer.uses.items()],
            "routes": [f"{route.method} {route.pattern}" for route in answer.routes],
            "environment": answer.environment,
            "owners": answer.owners,
            "file changed": [history] if changed else [],
        }
        for label, values in facts.items():
            more = f" and {len(values) - MOST_LISTED} more" if len(values) > MOST_LISTED else ""
            if values:
                self._say(f"  {label}: {', '.join(values[:MOST_LISTED])}{more}")
        for mention in answer.documents[:MOST_LISTED]:
            self._say(f"  mentioned in {mention.title}: {mention.url or mention.path}")
            self._say(f"    {mention.quote}", dim=True)
        if len(answer.documents) > MOST_LISTED:
            self._say(f"  and in {len(answer.documents) - MOST_LISTED} more")

    def _callers(self, answer: Neighbours) -> None:
        for symbol in answer.symbols:
            self._title(symbol)
            sites = [x for x in (*answer.resolved, *answer.possible) if x.target_id == symbol.id]
            self._sites(sites, "caller", [site.caller for site in sites])

    def _callees(self, answer: Neighbours) -> None:
        for symbol in answer.symbols:
            self._title(symbol)
            sites = [x for x in (*answer.resolved, *answer.possible) if x.caller_id == symbol.id]
            self._sites(sites, "callee", [f"{x.target}  {self._target_place(x)}" for x in sites])
        if answer.external:
            self._say(f"  outside: {', '.join(answer.external)}")

    def _sites(self, sites: list[Site], noun: str, names: list[str]) -> None:
        if not any(site.reason is None for site in sites):
            self._say(f"  no resolved {noun}s")
        named = sorted(zip(sites, names, strict=True), key=lambda pair: pair[0].reason or "")
        for reason, group in groupby(named, key=lambda pair: pair[0].reason):
            if reason:
                self._say(f"  possible ({reason}):", fg="yellow")
            for site, name in group:
                kind = "" if site.kind in ("call", "implicit", "value") else f"  ({site.kind})"
                self._say(f"{'    ' if reason else '  '}{self._at(site)}  {name}{kind}")

    def _routes(self, answer: Routes) -> None:
        if not answer.routes:
            self._say("No routes were found.")
            return
        rows = [
            (x.method, x.pattern, x.handler or "?", ", ".join(x.guards), self._at(x))
            for x in answer.routes
        ]
        print_table(("method", "path", "handler", "guards", "declared at"), rows, self._say)

    def _trace(self, answer: Trace) -> None:
        if not answer.resolved and not answer.possible:
            self._say(
                "No such path was found. Reflection, or code that is not indexed, could hide one."
            )
        for title, paths in (("resolved", answer.resolved), ("possible", answer.possible)):
            if paths:
                self._say(f"{counted(len(paths), f'{title} path')}:", bold=True)
            for path in paths:
                route = f"{path.route.method} {path.route.pattern}  " if path.route else ""
                self._say(
                    f"  {route}{path.start.qualified_name}  {self._at(path.start)}", fg="cyan"
                )
                for step in path.steps:
                    doubt = f"  (possible: {step.reason})" if step.reason else ""
                    self._say(f"    -> {step.target}  at {self._at(step)}{doubt}")

    def _tests(self, answer: Dependents) -> None:
        self._dependents(answer, "test")

    def _impact(self, answer: Impact) -> None:
        for symbol in answer.symbols:
            self._title(symbol)
        for symbol in answer.removed:
            self._say(f"{symbol.qualified_name}  removed from {symbol.path}", bold=True)
        if not answer.symbols and not answer.removed:
            self._say("No code has changed, apart from comments and formatting.")
            return
        if answer.risk:
            self._say(f"risk: {'; '.join([answer.risk.level, *answer.risk.reasons])}")
        self._errors(answer)
        self._dependents(answer, "affected symbol")
        if answer.routes:
            self._say(f"{counted(len(answer.routes), 'route')}:", bold=True)
        for route in answer.routes[:MOST_LISTED]:
            self._say(f"  {route.method} {route.pattern}  {self._at(route)}")
        if answer.tests:
            self._dependents(answer.tests, "test")
        rows = [
            (
                self._place(x.repo, x.path),
                *map(str, (x.score, x.fan_in, x.churn, x.test_files)),
                " ".join(x.owners),
            )
            for x in answer.hotspots
        ]
        if rows:
            print_table(
                ("hotspot", "score", "fan-in", "churn", "test files", "owners"), rows, self._say
            )

    def _errors(self, answer: Impact) -> None:
        if answer.total_errors:
            self._say(f"{counted(answer.total_errors, 'open error')}:", bold=True)
        for each in answer.errors[:MOST_ERRORS]:
            reach = [counted(each.events or 0, "event"), counted(each.users or 0, "user")]
            reach += [ago(each.last_seen)] if each.last_seen else []
            self._say(f"  {each.short_id}  {each.title}  ({', '.join(reach)})")
        if (more := answer.total_errors - len(answer.errors[:MOST_ERRORS])) > 0:
            self._say(f"  and {more:,} more")

    def _dependents(self, answer: Dependents, noun: str) -> None:
        groups = (
            (f"{counted(answer.total_resolved, noun)} by resolved edges", answer.resolved),
            (f"{answer.total_possible:,} more by possible edges", answer.possible),
        )
        for title, dependents in groups if answer.total_possible else groups[:1]:
            self._say(title + ":" * bool(dependents), bold=True)
            for each in dependents:
                through = f"  via {each.through.target}" if each.through else ""
                place = self._at(each.through or each.symbol)
                self._say(f"  {place}  {each.symbol.qualified_name}{through}")

    def _title(self, symbol: Symbol) -> None:
        self._say(f"{symbol.qualified_name}  {symbol.kind}  {self._at(symbol)}", bold=True)

    def _target_place(self, site: Site) -> str:
        return self._place(site.target_id.partition(":")[0], site.target_path, site.target_line)

    def _at(self, thing: Site | Symbol | Route) -> str:
        return self._place(thing.repo, thing.path, thing.line)

    def _place(self, repo: str, path: str, within: int | str = "") -> str:
        return ":".join(filter(None, ("" if repo == self._home else repo, path, str(within))))
