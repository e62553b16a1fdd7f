"""The pages that find a symbol and show it."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from lorehouse.graphs import Version, query_graph
from lorehouse.memory.place import Place
from lorehouse.memory.recalling import recall
from lorehouse.pages.drawing import Arrow, Box, Diagram
from lorehouse.pages.rendering import render, symbol_url
from lorehouse.pages.visitors import Visitor
from warehouse.graph.queries.browsing import lines_of, most_used, symbols_like
from warehouse.graph.queries.details import details
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.graph.queries.impact import tests_for
from warehouse.graph.queries.lookup import UnknownSymbolError, find_symbols
from warehouse.graph.queries.neighbours import Neighbours, callees, callers
from warehouse.graph.queries.open_errors import open_errors
from warehouse.graph.queries.sites import Site

MOST_FOUND = 60
MOST_LISTED = 50
MOST_LINES = 400
_MOST_DRAWN, _MOST_DRAWN_BEHIND_ONE = 8, 3

_Name = Annotated[str, Query(max_length=1000)]

router = APIRouter()


@router.get("/symbols")
def find(request: Request, caller: Visitor, q: _Name = "") -> Response:
    def look(graph: Graph) -> tuple[list[Symbol], list[str]]:
        if not q.strip():
            return most_used(graph, MOST_FOUND // 2), graph.notes
        named = []
        with suppress(UnknownSymbolError):  # It knows more spellings, such as PATH:LINE.
            named = find_symbols(graph, q)
        return list(dict.fromkeys([*symbols_like(graph, q, MOST_FOUND + 1), *named])), graph.notes

    found, notes = query_graph(caller.workspace, Version(visible=caller.scope()), look)
    return _listing(request, q.strip(), found, notes)


@router.get("/symbol")
def show(request: Request, caller: Visitor, name: _Name) -> Response:
    visible = caller.scope()
    shown = query_graph(caller.workspace, Version(visible=visible), lambda x: _about(x, name))
    if not (symbol := shown.get("symbol")):
        return _listing(request, name, shown["details"].candidates, shown["details"].notes)
    place = Place(caller.workspace, symbol.repo)
    memories = recall([place], symbols=[symbol.id], budget=3000, visible=visible)
    return render(request, "symbol", **shown, memories=memories)


def _listing(request: Request, text: str, found: list[Symbol], notes: list[str]) -> Response:
    is_cut = len(found) > MOST_FOUND
    return render(request, "symbols", text=text, found=found[:MOST_FOUND], cut=is_cut, notes=notes)


def _about(graph: Graph, name: str) -> dict[str, Any]:
    known = details(graph, name)
    if not known.symbols:
        return {"details": known}
    symbol = known.symbols[-1]  # Of overloads, the one with a body.
    incoming, outgoing = callers(graph, name, limit=500), callees(graph, name)
    errors, total_errors = open_errors(graph, {x.node for x in known.symbols + known.members}, 10)
    return {
        "symbol": symbol,
        "details": known,
        "lines": lines_of(graph, symbol)[:MOST_LINES],
        "callers": incoming,
        "callees": outgoing,
        "diagram": _call_graph(graph, known.symbols, incoming, outgoing),
        "tests": tests_for(graph, name, limit=MOST_LISTED),
        "errors": errors,
        "total_errors": total_errors,
        "most_listed": MOST_LISTED,
    }


def _call_graph(
    graph: Graph, overloads: list[Symbol], incoming: Neighbours, outgoing: Neighbours
) -> Diagram:
    """Two steps of callers, and one of what it calls. Tests give way to other callers."""
    symbol, own = overloads[-1], {each.id for each in overloads}
    boxes = {symbol.id: Box(symbol.id, symbol.qualified_name, symbol.path, is_focus=True)}
    arrows = []

    def add_callers(target: str, sites: Iterable[Site], most: int) -> list[str]:
        by_caller: dict[str, Site] = {}
        for site in sites:
            if site.caller_id not in own and site.caller_id not in boxes:
                by_caller.setdefault(site.caller_id, site)
        ranked = sorted(by_caller.values(), key=lambda x: (x.repo, x.path) in graph.test_files)
        for site in ranked[:most]:
            where = site.path if site.repo == symbol.repo else f"{site.repo}:{site.path}"
            name = site.caller_id
            boxes[name] = Box(name, site.caller, where, symbol_url(name))
            arrows.append(Arrow(name, target, bool(site.reason), site.reason or site.kind))
        return [site.caller_id for site in ranked[:most]]

    nearest = add_callers(symbol.id, incoming.resolved + incoming.possible, _MOST_DRAWN)
    for name in filter(symbol_url, nearest):
        room = min(_MOST_DRAWN_BEHIND_ONE, 1 + len(nearest) + _MOST_DRAWN - len(boxes))
        with suppress(UnknownSymbolError):  # A caller may be no definition, as a test's block.
            add_callers(name, callers(graph, name).resolved if room else (), room)
    called = {x.target_id: x for x in outgoing.resolved if x.kind == "call"}
    for name in [each for each in called if each not in boxes and each not in own][:_MOST_DRAWN]:
        boxes[name] = Box(name, called[name].target, called[name].target_path, symbol_url(name))
        arrows.append(Arrow(symbol.id, name, says="call"))
    return Diagram(f"Calls to and from {symbol.qualified_name}", list(boxes.values()), arrows)
