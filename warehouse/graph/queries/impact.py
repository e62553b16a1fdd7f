"""What a change can affect, and which tests would notice."""

from collections.abc import Iterable, Sequence

import msgspec

from warehouse.errors import InputError
from warehouse.graph.fingerprints import changed_symbols
from warehouse.graph.languages import language_of
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import ALL_KINDS, Graph, Symbol
from warehouse.graph.queries.lookup import UnknownSymbolError, find_symbols, is_ambiguous
from warehouse.graph.queries.open_errors import OpenError, open_errors
from warehouse.graph.queries.reach import Reach, affected_by
from warehouse.graph.queries.risk import Hotspot, Risk, hotspots, risk_of
from warehouse.graph.queries.routes import Route, routes_where
from warehouse.graph.queries.sites import Site, sites_of
from warehouse.store.snapshot import literals

DEFAULT_LIMIT = 50


class Dependent(msgspec.Struct, frozen=True):
    symbol: Symbol
    distance: int
    through: Site | None  # Its first step towards the change; None if it is part of the change.


class Dependents(msgspec.Struct, kw_only=True):
    symbols: list[Symbol] = []  # What was asked about.
    candidates: list[Symbol] = []  # If the name is ambiguous. Then the rest is empty.
    resolved: list[Dependent] = []
    possible: list[Dependent] = []
    total_resolved: int = 0
    total_possible: int = 0
    truncated: bool = False
    lower_bound: bool = True  # The graph does not see reflection, data files or other processes.
    notes: list[str] = []


class Impact(Dependents, kw_only=True):
    """`resolved` and `possible` hold what is affected, tests apart."""

    risk: Risk | None = None
    hotspots: list[Hotspot] = []
    routes: list[Route] = []
    tests: Dependents | None = None
    errors: list[OpenError] = []  # Open ones with the changed code in their stack.
    total_errors: int = 0
    removed: list[Symbol] = []  # By a diff.
    other_files: list[str] = []  # Changed by a diff, but not code that the graph holds.


def tests_for(graph: Graph, subject: str, *, limit: int = DEFAULT_LIMIT) -> Dependents:
    """The tests that reach a symbol or file, nearest first."""
    asked, starts = _subject(graph, subject)
    if not starts:
        return Dependents(candidates=asked, notes=[*graph.notes])
    found = affected_by(graph, starts)
    answer = Dependents(symbols=asked, notes=[*graph.notes, *found.note()])
    _list_dependents(graph, answer, found, limit, tests=True)
    return answer


def impact(graph: Graph, subject: str, *, limit: int = DEFAULT_LIMIT) -> Impact:
    """Of changing a symbol or a file."""
    asked, starts = _subject(graph, subject)
    if not starts:
        return Impact(candidates=asked, notes=[*graph.notes])
    return _impact(graph, asked, starts, affected_by(graph, starts), limit)


def impact_of_diff(before: Graph, after: Graph, *, limit: int = DEFAULT_LIMIT) -> Impact:
    """Of going from one version of a repository to another. Comments and formatting have none."""
    [repo] = after.repos
    old, new = (_blobs(graph, repo) for graph in (before, after))
    paths = sorted({path for path, _ in old.items() ^ new.items()})
    old_texts, new_texts = (_texts(graph, repo, paths) for graph in (before, after))
    changed: list[Node] = []
    removed: list[Node] = []
    others = []
    for path in paths:
        texts = old_texts.get(path), new_texts.get(path)
        if not (language := language_of(path)) or texts == (None, None):
            others.append(path)
            continue
        for key, change in changed_symbols(language, *texts):
            (removed if change == "removed" else changed).append(Node(repo, path, key))
    # Only the old graph knows who used what is now gone.
    orphaned = [edge for edge in before.edges.into(set(removed), ALL_KINDS) if not edge.doubt]
    broken = {edge.origin: edge for edge in orphaned if edge.origin not in removed}
    found = affected_by(after, [*changed, *broken])
    for node, edge in broken.items():
        if node not in changed:
            found.first_step |= {node: edge, edge.target: None}
    symbols = list(after.symbols(changed).values())
    answer = _impact(after, symbols, [*changed, *removed], found, limit)
    answer.removed, answer.other_files = list(before.symbols(removed).values()), others
    if others:
        answer.notes.append(f"the graph cannot tell what depends on {', '.join(others[:5])}")
    return answer


def _blobs(graph: Graph, repo: str) -> dict[str, str]:
    sql = "select path, blob from stored_files where source = ?"
    return dict(
        graph.snapshot.rows(f"{sql} union {sql.replace('_files', '_skipped_files')}", [repo] * 2)
    )


def _texts(graph: Graph, repo: str, paths: Sequence[str]) -> dict[str, str]:
    sql = f"select path, text from files where source = ? and path in ({literals(paths or [''])})"
    return dict(graph.snapshot.rows(sql, [repo]))


def _subject(graph: Graph, subject: str) -> tuple[list[Symbol], list[Node]]:
    """What was asked about, and the nodes that make it up; none if the name is ambiguous."""
    path = literals([subject.removeprefix("./")])
    files = graph.snapshot.rows(
        f"""select source, path from {graph.snapshot.view_of("files", graph.repos)}
            where ends_with('/' || path, '/' || {path})
            qualify (path = {path}) = max(path = {path}) over () order by all"""
    )
    if files and not language_of(files[0][1]) and "." in subject:
        raise InputError(f"{subject} is not code that the graph holds")
    nodes = [Node(repo, each, "") for repo, each in files if language_of(each)]
    try:
        asked = list(graph.symbols(nodes).values()) or find_symbols(graph, subject)
    except UnknownSymbolError:
        if ":" in subject or "#" in subject or not ("/" in subject or language_of(subject)):
            raise
        raise UnknownSymbolError(f"no file {subject!r} in {', '.join(graph.repos)}") from None
    if is_ambiguous(asked):
        return asked, []
    first = asked[0]
    prefixes = tuple(f"{each.key}." if each.key else "" for each in asked)
    parts = [each for each in graph.symbols_in(*first.node[:2]) if each.key.startswith(prefixes)]
    return asked, [each.node for each in (*asked, *parts)]


def _impact(
    graph: Graph, asked: list[Symbol], changed: list[Node], found: Reach, limit: int
) -> Impact:
    tests = Dependents()
    answer = Impact(symbols=asked, tests=tests, notes=[*graph.notes, *found.note()])
    _list_dependents(graph, answer, found, limit, tests=False)
    _list_dependents(graph, tests, found, limit, tests=True)
    handled = (route for route in routes_where(graph) if route.handler_id)
    served = (route for route in handled if (route.repo, route.path) not in graph.test_files)
    answer.routes = [
        route
        for route in served
        if any(
            Node.of(each) in found.certain for each in (route.handler_id or "", *route.guard_ids)
        )
    ]
    files = _files_besides_tests(graph, found.certain)
    answer.hotspots = hotspots(graph, files)
    possible_files = _files_besides_tests(graph, found.first_step)
    answer.errors, answer.total_errors = open_errors(graph, changed, limit)
    answer.risk = risk_of(len(files), len(possible_files), len(answer.routes), tests.total_resolved)
    return answer


def _files_besides_tests(graph: Graph, nodes: Iterable[Node]) -> set[tuple[str, str]]:
    return {file for file in {node[:2] for node in nodes} if file not in graph.test_files}


def _list_dependents(
    graph: Graph, into: Dependents, found: Reach, limit: int, *, tests: bool
) -> None:
    test_nodes = graph.tests_among(found.first_step) if tests else ()
    nodes = [
        node
        for node, step in found.first_step.items()
        if (node in test_nodes if tests else step and node[:2] not in graph.test_files)
    ]
    certain = [node for node in nodes if node in found.certain]
    possible = [node for node in nodes if node not in found.certain]
    into.total_resolved, into.total_possible = len(certain), len(possible)
    for listed, chosen in ((into.resolved, certain[:limit]), (into.possible, possible[:limit])):
        steps = [step for node in chosen if (step := found.first_step[node])]
        sites = dict(zip((step.origin for step in steps), sites_of(graph, steps), strict=True))
        symbols = graph.symbols(chosen)
        listed += (Dependent(symbols[n], len(found.path(n)), sites.get(n)) for n in chosen)
    is_cut = max(len(certain), len(possible)) > limit
    into.truncated = found.truncated or is_cut
    if is_cut:
        into.notes.append(f"cut short at {limit} of each kind: raise --limit to see all")
