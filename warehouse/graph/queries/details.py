"""All that is known about one symbol."""

from collections import Counter
from datetime import datetime

import msgspec

from warehouse.documents.mentions import Mention, documents_about
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import ALL_KINDS, Graph, Symbol
from warehouse.graph.queries.lookup import find_symbols, is_ambiguous
from warehouse.graph.queries.routes import Route, routes_where
from warehouse.graph.queries.sites import is_certain
from warehouse.store.snapshot import literals


class Details(msgspec.Struct, kw_only=True):
    symbols: list[Symbol] = []  # Several for overloads.
    candidates: list[Symbol] = []  # If the name is ambiguous. Then the rest is empty.
    members: list[Symbol] = []
    bases: list[Symbol] = []  # Of a class; for a member, what it overrides.
    derived: list[Symbol] = []
    uses: dict[str, int] = {}  # Resolved ones by kind, and "possible".
    routes: list[Route] = []
    environment: list[str] = []  # The variables that it reads.
    documents: list[Mention] = []  # Those that name it.
    owners: list[str] = []  # This and the rest are its file's.
    churn: int = 0
    last_author: str | None = None
    last_changed_at: datetime | None = None
    notes: list[str] = []


def details(graph: Graph, name: str) -> Details:
    found = find_symbols(graph, name)
    if is_ambiguous(found):
        return Details(candidates=found, notes=[*graph.notes])
    first, nodes = found[0], {each.node for each in found}
    repo, path = literals([first.repo]), literals([first.path])
    ids, keys = literals(each.id for each in found), literals(each.key for each in found)
    incoming = graph.edges.into(nodes, ALL_KINDS)
    pairs = [
        *((e.origin, e.target) for e in incoming if e.kind == "inherit" and not e.doubt),
        *((e.origin, e.target) for e in graph.edges.out_of(nodes, ["inherit"]) if not e.doubt),
        *_overriding_pairs(graph, repo, keys),
    ]
    variables = f"select distinct name from env_vars where reader_id in ({ids}) order by name"
    [(owners, churn, author, changed_at)] = graph.snapshot.rows(
        f"""select owners, churn, last_author, last_changed_at from file_history
            where repo = {repo} and path = {path}"""
    )
    return Details(
        symbols=found,
        members=graph.symbols_where(f"source = {repo} and path = {path} and parent in ({keys})"),
        bases=list(graph.symbols(base for child, base in pairs if child in nodes).values()),
        derived=list(graph.symbols(child for child, base in pairs if base in nodes).values()),
        uses=dict(
            Counter(e.kind if is_certain(e) or not e.doubt else "possible" for e in incoming)
        ),
        routes=routes_where(graph, f"handler_id in ({ids})"),
        environment=[variable for (variable,) in graph.snapshot.rows(variables)],
        documents=documents_about(graph.snapshot, found, or_their_files=False),
        owners=owners,
        churn=churn,
        last_author=author,
        last_changed_at=changed_at,
        notes=[*graph.notes],
    )


def _overriding_pairs(graph: Graph, repo: str, keys: str) -> list[tuple[Node, Node]]:
    rows = graph.snapshot.rows(
        f"""select distinct source, method_path, method_key, source, base_path, base_key
            from stored_overrides where source = {repo} and base_path is not null
            and (method_key in ({keys}) or base_key in ({keys})) order by all"""
    )
    return [(Node(*row[:3]), Node(*row[3:])) for row in rows]
