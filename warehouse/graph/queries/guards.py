"""Where a check, such as an authorisation, is sure to have been passed."""

from functools import cached_property

from warehouse.errors import InputError
from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.edges import Edge, Node, ordered
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.graph.queries.lookup import UnknownSymbolError, find_symbols
from warehouse.graph.queries.routes import Route
from warehouse.store.snapshot import literals

_RUNS = ("call", "decorator", "implicit")
_REQUEST_HOOKS = {"__call__", "dispatch", "process_request", "process_view", "has_permission"}


class Guard:
    """A check, and every function that runs it. It need not be defined in the indexed code."""

    def __init__(self, graph: Graph, name: str, routes: list[Route]) -> None:
        self.name = name.removeprefix("@").removesuffix("()")
        self._graph = graph
        graph.edges.prepare()
        self._first_call: dict[Node, int] = {}  # The line at which a function first runs it.
        self._decorated: set[Node] = set()
        self._runners: set[Node] = set()
        try:
            self.symbols: list[Symbol] = find_symbols(graph, self.name)
        except UnknownSymbolError as error:
            self.symbols = []
            uses = self._outside_uses()
            if not uses and not any(map(self._is_named_by, routes)):
                missing, mark, hint = str(error).rpartition("; did you mean ")
                unused = f"{missing or error}, and nothing uses a guard of that name"
                raise InputError(unused + (mark and mark + hint)) from None
        else:
            self._runners = {each.node for each in self.symbols}
            uses = self._uses_of(self._runners)
        self._itself = set(self._runners)
        while uses:
            uses = self._uses_of(self._learn(uses))

    def covers_call(self, edge: Edge) -> bool:
        """Whether control can take this edge only through the guard."""
        earlier = self._first_call.get(edge.origin, edge.line) < edge.line
        return earlier or edge.origin in self._itself or edge.target in self._decorated

    def covers_entry(self, node: Node) -> bool:
        return node in self._decorated

    def covers_route(self, route: Route) -> bool:
        # Not by the handler's decorators: one above the route's own never sees a request.
        by_id = any(Node.of(each) in self._runners for each in route.guard_ids)
        return by_id or (not self.symbols and self._is_named_by(route))

    def is_called_by(self, node: Node) -> bool:
        """In its body, directly or through helpers."""
        return node in self._first_call

    @cached_property
    def possible_callers(self) -> set[Node]:
        """Those with one possible edge on their way to it. A second would be too weak a lead."""
        edges = self._graph.edges.into(self._runners, (*_RUNS, "value"))
        found: set[Node] = set()
        new = {edge.origin for edge in edges if edge.doubt or edge.kind == "value"}
        while new:
            found |= new
            new = {edge.origin for edge in self._uses_of(new)} - found
        return found

    def _is_named_by(self, route: Route) -> bool:
        wanted = self.name.rpartition(".")[2]
        return any(each.partition("(")[0].rpartition(".")[2] == wanted for each in route.guards)

    def _learn(self, uses: list[Edge]) -> set[Node]:
        """Note who runs the guard, and return those that were not known to."""
        for edge in uses:
            if edge.kind == "decorator":
                self._decorated.add(edge.origin)
            else:
                line = self._first_call.get(edge.origin, edge.line)
                self._first_call[edge.origin] = min(line, edge.line)
        origins = {edge.origin for edge in uses}
        new = (origins | self._wrappers_of(origins)) - self._runners
        self._runners |= new
        return new

    def _wrappers_of(self, nodes: set[Node]) -> set[Node]:
        """A decorator runs what the closure it returns does; a middleware, what its hook does."""
        pairs = self._graph.with_parents(nodes)
        hooks = {outer.node for inner, outer in pairs if inner.name in _REQUEST_HOOKS}
        closures = {
            inner.node: outer.node for inner, outer in pairs if outer.kind in FUNCTION_KINDS
        }
        passed = self._graph.edges.into(closures, ["value"])
        makers = {edge.origin for edge in passed if edge.origin == closures[edge.target]}
        return hooks | makers | (self._wrappers_of(makers) if makers else set())

    def _uses_of(self, nodes: set[Node]) -> list[Edge]:
        edges = ordered(self._graph.edges.into_by_target(nodes, _RUNS))
        return [edge for edge in edges if not edge.doubt]

    def _outside_uses(self) -> list[Edge]:
        rows = self._graph.snapshot.rows(
            f"""select source, path, owner, line, kind from stored_refs
                where name = {literals([self.name.rpartition(".")[2]])} and target_path is null
                and kind in ({literals(_RUNS)})"""
        )
        return [Edge(Node(*row[:3]), Node("", "", self.name), row[3], row[4], None) for row in rows]
