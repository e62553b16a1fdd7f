"""The one tool for every question about the code graph."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta

from lorehouse.mcp.agent import Agent
from lorehouse.mcp.tool import Arguments, Reply, Repo, about
from warehouse.errors import InputError

if TYPE_CHECKING:
    from warehouse.graph.queries.graph import Graph

Query = Literal[
    "symbol", "callers", "callees", "tests", "impact", "trace", "entries", "routes", "rules"
]
_LAYOUTS = {"symbol": "details", "entries": "trace"}
_ONLY_FOR = {"to": "trace", "without": "entries", "base": "impact"}


class Question(Arguments):
    query: Query
    name: Annotated[str, about("As name, Class.name, path:name or path:LINE.")] = ""
    to: Annotated[str, about("For trace: where paths end.")] = ""
    without: Annotated[str, about("For entries: only paths that never pass this.")] = ""
    base: Annotated[str, about("For impact, in place of `name`: your edits since this.")] = ""
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50
    repo: Repo = ""


def graph(agent: Agent, given: Question) -> Reply:
    """Exact answers from the code graph, which includes your uncommitted edits when run locally.
    symbol: the definition of `name`, its relatives and owners. callers, callees: of `name`.
    tests: those that reach `name`, a symbol or file. impact: what changing it can affect.
    trace: how `name` reaches `to`. entries: the routes and entry points that reach `name`.
    routes: HTTP routes with their guards, filtered by `name`. rules: where the team's own rules
    are broken. "Possible" edges are guesses; the others are resolved."""
    from lorehouse.cli.graph_text import GraphText
    from lorehouse.graphs import Version, diff_impact, query_graph

    _check(given)
    if given.query == "rules":
        return _rules(agent, given)
    places = agent.places(given.repo)
    repos, checkout = [place.repo for place in places], places[0].checkout
    version = Version(repos, None, bool(checkout), checkout, agent.visible)
    if not given.base:
        answer = query_graph(agent.workspace, version, _asked(given, agent.from_root(given.name)))
    elif checkout:
        answer = diff_impact(agent.workspace, version, given.base, given.limit)
    else:
        raise InputError("`base` needs your checkout, which this server cannot see: give `name`")
    lines: list[str] = []
    text = GraphText(repos, lambda line="", **_style: lines.append(line))
    text.print(answer, _LAYOUTS.get(given.query, given.query))
    return Reply("\n".join(lines), answer.notes)


def _check(given: Question) -> None:
    for argument, query in _ONLY_FOR.items():
        if getattr(given, argument) and given.query != query:
            raise InputError(f"`{argument}` is only for the query {query}")
    if given.query == "impact" and bool(given.name) == bool(given.base):
        raise InputError("impact needs either `name` or `base`, such as HEAD")
    if given.query == "trace" and not given.to:
        raise InputError("trace needs `to`")
    if given.query == "rules" and given.name:
        raise InputError("rules takes no `name`")
    if not given.name and given.query not in ("impact", "routes", "rules"):
        raise InputError(f"{given.query} needs `name`")


def _asked(given: Question, name: str) -> "Callable[[Graph], Any]":
    from warehouse.graph.queries import details, impact, neighbours, routes, trace

    limit, without = given.limit, given.without or None
    questions: dict[str, Callable[[Graph], object]] = {
        "symbol": lambda graph: details.details(graph, name),
        "callers": lambda graph: neighbours.callers(graph, name, limit=limit),
        "callees": lambda graph: neighbours.callees(graph, name, limit=limit),
        "tests": lambda graph: impact.tests_for(graph, name, limit=limit),
        "impact": lambda graph: impact.impact(graph, name, limit=limit),
        "trace": lambda graph: trace.trace(graph, name, given.to, limit=limit),
        "entries": lambda graph: trace.trace_entries(graph, name, without=without, limit=limit),
        "routes": lambda graph: routes.routes(graph, given.name),
    }
    return questions[given.query]


def _rules(agent: Agent, given: Question) -> Reply:
    from lorehouse.rules import check_rules
    from warehouse.rules.text import rules_text

    report = check_rules(agent.place(given.repo), visible=agent.visible)
    return Reply(rules_text(report, given.limit))
