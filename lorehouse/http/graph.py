"""Routes that question the code graph."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from lorehouse.graphs import Version, query_graph
from lorehouse.http.access import Reader
from lorehouse.http.questions import Sources
from lorehouse.http.replies import reply, returning
from warehouse.graph.queries import details, impact, neighbours, routes, trace
from warehouse.graph.queries.graph import Graph

Answering = Callable[[Callable[[Graph], object]], Response]

router = APIRouter(prefix="/graph", tags=["Code graph"])


def _answering(caller: Reader, sources: Sources = None) -> Answering:
    """Names are looked up in `sources`. Edges lead into all that the caller may see."""
    version = Version(repos=caller.scope(sources), visible=caller.scope())
    return lambda question: reply(query_graph(caller.workspace, version, question))


_SPELLINGS = "As name, Class.name, package.module.name, path:name or path:LINE."
Answer = Annotated[Answering, Depends(_answering)]
Symbol = Annotated[str, Query(min_length=1, max_length=1000, description=_SPELLINGS)]
Subject = Annotated[str, Query(min_length=1, max_length=1000, description="A symbol or a file.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most entries of each kind.")]


@router.get("/symbol", responses=returning(details.Details))
def symbol(answer: Answer, name: Symbol) -> Response:
    """Show a definition, with its relatives, uses, routes and owners."""
    return answer(lambda graph: details.details(graph, name))


@router.get("/callers", responses=returning(neighbours.Neighbours))
def callers(answer: Answer, name: Symbol, limit: Limit = 100) -> Response:
    """List what calls a function, or reads a constant or attribute."""
    return answer(lambda graph: neighbours.callers(graph, name, limit=limit))


@router.get("/callees", responses=returning(neighbours.Neighbours))
def callees(answer: Answer, name: Symbol, limit: Limit = 100) -> Response:
    """List what a function calls and reads."""
    return answer(lambda graph: neighbours.callees(graph, name, limit=limit))


@router.get("/routes", responses=returning(routes.Routes))
def http_routes(
    answer: Answer,
    text: Annotated[
        str, Query(max_length=1000, description="Only those whose path or handler has this.")
    ] = "",
) -> Response:
    """List HTTP routes with their handlers and guards."""
    return answer(lambda graph: routes.routes(graph, text))


@router.get("/tests-for", responses=returning(impact.Dependents))
def tests_for(answer: Answer, name: Subject, limit: Limit = 50) -> Response:
    """List the tests that reach a symbol or file, nearest first."""
    return answer(lambda graph: impact.tests_for(graph, name, limit=limit))


@router.get("/impact", responses=returning(impact.Impact))
def impact_of(answer: Answer, name: Subject, limit: Limit = 50) -> Response:
    """Show what a change can affect: code, routes, tests, and the riskiest files."""
    return answer(lambda graph: impact.impact(graph, name, limit=limit))


@router.get("/trace", responses=returning(trace.Trace))
def paths(answer: Answer, origin: Symbol, target: Symbol, limit: Limit = 50) -> Response:
    """Show how one symbol reaches another."""
    return answer(lambda graph: trace.trace(graph, origin, target, limit=limit))


@router.get("/entries", responses=returning(trace.Trace))
def entries(
    answer: Answer,
    target: Symbol,
    without: Annotated[
        str | None, Query(max_length=1000, description="Only paths that never pass this.")
    ] = None,
    limit: Limit = 50,
) -> Response:
    """Show which routes and entry points reach a symbol."""
    return answer(lambda graph: trace.trace_entries(graph, target, without=without, limit=limit))
