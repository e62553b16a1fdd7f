"""Who calls a symbol, and what it calls."""

from collections.abc import Sequence

import msgspec

from warehouse.graph.queries.edges import Edge
from warehouse.graph.queries.graph import USE_KINDS, Graph, Symbol
from warehouse.graph.queries.lookup import find_symbols, is_ambiguous
from warehouse.graph.queries.sites import Site, is_certain, sites_of
from warehouse.store.snapshot import literals

DEFAULT_LIMIT = 100
MOST_CANDIDATES_ANSWERED = 5


class Neighbours(msgspec.Struct, kw_only=True):
    symbols: list[Symbol] = []  # Those that the edges are about.
    candidates: list[Symbol] = []  # If the name is ambiguous. A few are all answered for.
    resolved: list[Site] = []
    possible: list[Site] = []
    external: list[str] = []  # Callees outside the indexed code.
    total_resolved: int = 0
    total_possible: int = 0
    truncated: bool = False
    lower_bound: bool = False  # Whether there may be more than the resolved edges.
    notes: list[str] = []


def callers(graph: Graph, name: str, *, limit: int = DEFAULT_LIMIT) -> Neighbours:
    """For a variable, field or property: who reads and writes it."""
    answer = _about(graph, name)
    edges = graph.edges.into({each.node for each in answer.symbols}, USE_KINDS)
    homes = {(each.repo, each.path) for each in answer.symbols}
    importers = {edge.origin[:2] for edge in edges if is_certain(edge)} | homes
    if sum(not is_certain(edge) for edge in edges) > 1:  # The likeliest of the possible first.
        edges.sort(key=lambda e: (e.origin[:2] in graph.test_files, e.origin[:2] not in importers))
    _fill(graph, answer, edges, limit)
    if answer.symbols and not edges:
        answer.lower_bound = True
        answer.notes.append("a framework, reflection or code that is not indexed may still call it")
    return answer


def callees(graph: Graph, name: str, *, limit: int = DEFAULT_LIMIT) -> Neighbours:
    """With the constants and attributes that it reads and writes."""
    answer = _about(graph, name)
    edges = graph.edges.out_of({each.node for each in answer.symbols}, USE_KINDS)
    edges = [edge for edge in edges if edge.doubt != "name" or edge.kind not in ("read", "write")]
    _fill(graph, answer, edges, limit)
    linked = {(edge.origin, edge.line) for edge in edges if edge.origin.repo != edge.target.repo}
    for symbol in answer.symbols:
        references = graph.snapshot.view_of("refs", [symbol.repo])
        rows = graph.snapshot.rows(
            f"""select line, external, by_name from {references}
                where kind = 'call' and path = {literals([symbol.path])}
                and owner = {literals([symbol.key])} order by line, external"""
        )
        answer.lower_bound |= any(by_name for *_, by_name in rows)
        outside = (text for line, text, _ in rows if text and (symbol.node, line) not in linked)
        spelled = (text.replace("::", ".").strip(".") for text in outside)
        answer.external = list(dict.fromkeys([*answer.external, *spelled]))
    return answer


def _about(graph: Graph, name: str) -> Neighbours:
    found = find_symbols(graph, name)
    if not is_ambiguous(found):
        return Neighbours(symbols=found, notes=[*graph.notes])
    answered = found if len(found) <= MOST_CANDIDATES_ANSWERED else []
    return Neighbours(symbols=answered, candidates=found, notes=[*graph.notes])


def _fill(graph: Graph, answer: Neighbours, edges: Sequence[Edge], limit: int) -> None:
    resolved = [edge for edge in edges if is_certain(edge)]
    possible = [edge for edge in edges if not is_certain(edge)]
    sites = sites_of(graph, resolved[:limit] + possible[:limit])
    answer.resolved = [site for site in sites if not site.reason]
    answer.possible = [site for site in sites if site.reason]
    answer.total_resolved, answer.total_possible = len(resolved), len(possible)
    answer.truncated = len(sites) < len(edges)
    answer.lower_bound = bool(possible)
    if answer.truncated:
        answer.notes.append(f"cut short at {limit} of each kind: raise --limit to see all")
