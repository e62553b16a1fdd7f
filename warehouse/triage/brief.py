"""All that is known about an error before anyone starts to fix it."""

import re
from typing import NamedTuple

import msgspec

from warehouse.documents.mentions import Mention, documents_about
from warehouse.graph.languages import language_of
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph
from warehouse.graph.queries.impact import tests_for
from warehouse.graph.queries.routes import Route, routes_where
from warehouse.graph.queries.sites import Site
from warehouse.graph.queries.trace import trace_entries
from warehouse.memory.recall import Recalled
from warehouse.selection.code import Code
from warehouse.selection.engine import choose
from warehouse.selection.languages import rules_for
from warehouse.selection.leads import FileChange, Runs
from warehouse.selection.model import Selection
from warehouse.store.snapshot import Snapshot, literals
from warehouse.triage.model import Issue
from warehouse.triage.placement import FollowedFrame, Place, PlacedEvent
from warehouse.triage.stored import issues_where, passing_through
from warehouse.triage.suspects import Suspect

MOST_RELATED = 5
_MOST_LINES, _LINES_AFTER, _LINES_AROUND = 40, 8, 3
_PARAMETER = re.compile(r"<[^>]*>|\{[^}]*\}|\[[^\]]*\]|:\w+")


class Excerpt(msgspec.Struct, frozen=True):
    path: str
    language: str
    first_line: int
    lines: list[str]
    marked: int | None  # The number of the line that failed.


class Brief(msgspec.Struct, frozen=True, kw_only=True):
    issue: Issue
    repo: str
    commit: str  # Today's, from which a fix starts.
    release_commit: str | None = None
    stack: list[FollowedFrame] = []  # Our own frames of the root cause, oldest first.
    failing: FollowedFrame | None = None  # The last of them. Its `state` says if it has changed.
    code: Excerpt | None = None  # Today's.
    released_code: Excerpt | None = None  # Only if the failing symbol has changed or gone.
    route: Route | None = None
    steps: list[Site] = []  # From the route's handler to the stack, if it is not on the stack.
    suspects: list[Suspect] = []
    owners: list[str] = []
    documents: list[Mention] = []
    memories: list[Recalled] = []  # Kept facts on the failing code and near it.
    errors: list[Issue] = []  # Others that pass through the failing symbol.
    tests: list[str] = []  # Selection ids, nearest first.
    all_tests: bool = False  # Then `tests` may be empty, and the whole suite must run.
    notes: list[str] = []


class WayIn(NamedTuple):
    route: Route | None
    steps: list[Site]


def excerpt(graph: Graph, place: Place) -> Excerpt:
    """The whole symbol if it is short; else what leads up to the line."""
    symbol, line = place.symbol, place.line or place.symbol.line
    first, last = symbol.start_line, symbol.end_line
    if not symbol.key:
        first, last = max(1, line - _LINES_AROUND), line + _LINES_AROUND
    elif last - first >= _MOST_LINES:
        first = max(first, line + _LINES_AFTER - _MOST_LINES + 1)
        last = min(last, first + _MOST_LINES - 1)
    lines = _text(graph, symbol.node).rstrip("\n").split("\n")[first - 1 : last]
    language = language_of(place.path)
    return Excerpt(place.path, language.name if language else "", first, lines, place.line)


def way_in(graph: Graph, placed: PlacedEvent, transaction: str | None) -> WayIn:
    """`graph` is today's. A route that is only reachable counts if nothing speaks against it."""
    symbols = [each.now.symbol for each in placed.stack if each.now and each.now.symbol.key]
    ids, wanted = {each.id for each in symbols}, transaction or ""
    served = routes_where(graph, f"repo = {literals([placed.repo])}")
    served = [each for each in served if (each.repo, each.path) not in graph.test_files]
    if handled := [each for each in served if each.handler_id in ids]:
        return WayIn(max(handled, key=lambda route: _fit(route, wanted)), [])
    found = trace_entries(graph, symbols[0].id).resolved if served and symbols else []
    ways = [WayIn(path.route, path.steps) for path in found if path.route in served]
    named = [way for way in ways if way.route and _fit(way.route, wanted)]
    if named:
        return max(named, key=lambda way: _fit(way.route, wanted) if way.route else 0)
    return ways[0] if len(ways) == 1 and not wanted else WayIn(None, [])


def owners_of(graph: Graph, place: Place) -> list[str]:
    sql = "select owners from stored_owners where source = ? and path = ?"
    rows = graph.snapshot.rows(sql, [place.symbol.repo, place.path])
    return [owner for (owners,) in rows for owner in owners.split()]


def related_documents(snapshot: Snapshot, placed: PlacedEvent) -> list[Mention]:
    """Those about the failing symbol first."""
    symbols = [(each.now or each.then).symbol for each in reversed(placed.stack)]
    return documents_about(snapshot, dict.fromkeys(symbols))[:MOST_RELATED]


def related_errors(snapshot: Snapshot, issue: Issue, place: Place) -> list[Issue]:
    condition = passing_through(place.symbol.repo, place.path, [place.symbol.key])
    found = issues_where(snapshot, condition, MOST_RELATED + 1, with_events=False)
    is_itself = (x.id == issue.id and issue.source in (None, x.source) for x in found)
    return [each for each, same in zip(found, is_itself, strict=True) if not same][:MOST_RELATED]


def tests_reaching(graph: Graph, place: Place) -> Selection:
    """Those that a change there would select. `graph` must hold no other repository."""
    if not rules_for(place.path):
        return Selection(all=True, reason="tests cannot yet be selected for this language")
    symbol, text = place.symbol, _text(graph, place.symbol.node)
    line = place.line or symbol.end_line
    lead = Runs(place.path, line, line, "fails", symbol.key)
    chosen = choose(Code(graph, symbol.repo), [FileChange(place.path, text, text)], [lead])
    # A file that was chosen whole, for a distant reason, may hold the very test of this code.
    near = [each.symbol.path for each in tests_for(graph, symbol.id).resolved] if symbol.key else []
    chosen.tests.sort(key=lambda test: [*near, path := test.id.partition("::")[0]].index(path))
    return chosen


def _fit(route: Route, transaction: str) -> int:
    """SDKs name a transaction by its pattern, with or without the method, or by its handler."""
    method, _, pattern = transaction.rpartition(" ")
    shapes = {_PARAMETER.sub("*", each).strip("/^$") for each in (pattern, route.pattern)}
    is_same = len(shapes) == 1 or pattern.rpartition(".")[2] == route.handler
    return 1 + (method == route.method) if transaction and is_same else 0


def _text(graph: Graph, node: Node) -> str:
    sql = "select text from stored_files where source = ? and path = ?"
    return "".join(text for (text,) in graph.snapshot.rows(sql, node[:2]))
