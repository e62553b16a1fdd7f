"""Finds the edges at some nodes: the rows of the `edges` view, without computing all of them.

Each step is one look-up by key, and the joining is done here. Left to the SQL planner, a name that
many sites and many definitions share is multiplied out before any filter applies.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from warehouse.store.adjacency import Key, Layout
from warehouse.store.finder import Finder, Row
from warehouse.store.snapshot import Snapshot, literals

K = TypeVar("K")
V = TypeVar("V")

_DISPATCHED = frozenset(("call", "value", "read", "write"))


class Node(NamedTuple):
    repo: str
    path: str
    key: str  # "" for the code at the top of the file.

    @classmethod
    def of(cls, symbol_id: str) -> "Node":
        repo, _, rest = symbol_id.partition(":")
        path, _, key = rest.partition("#")
        return cls(repo, path, key)


class Edge(NamedTuple):
    origin: Node
    target: Node
    line: int
    kind: str
    doubt: str | None  # Why the edge is only possible; None if it is resolved.


class _Link(NamedTuple):
    outside: Row
    target: Node
    doubt: str | None


SYMBOL_FIELDS = (
    *("name", "qualified_name", "kind", "parent", "line", "start_line", "end_line"),
    *("signature", "doc", "is_test"),
)
# A reference may reach a symbol by name if their `alias` is the same, and ends in True.
_SYMBOLS = Layout(
    "symbols",
    {
        "node": Key(("path", "key"), Node),
        "file": Key(("path",)),
        "named": Key(("name",)),
        "alias": Key(("family", "name", "reachable_by_name")),
    },
    ("path", *SYMBOL_FIELDS),
)
_REFERENCES = Layout(
    "refs",
    {
        "origin": Key(("path", "owner"), Node),
        "target": Key(("target_path", "target_key"), Node),
        "outside": Key(("external",)),
        "alias": Key(("family", "name", "by_name")),
    },
    ("path", "line", "kind", "resolved"),
)
_OVERRIDES = Layout(
    "overrides",
    {
        "method": Key(("method_path", "method_key"), Node),
        "base": Key(("base_path", "base_key"), Node),
        "outside": Key(("external",)),
    },
    ("path",),
)
_edge: "partial[Edge]" = partial(tuple.__new__, Edge)  # Twice as fast as `Edge(...)`.


class EdgeFinder:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.symbols = Finder(snapshot, _SYMBOLS)
        self.references = Finder(snapshot, _REFERENCES)
        self._overrides = Finder(snapshot, _OVERRIDES)
        self._directions: set[str] = set()
        self._links: dict[tuple[str, str], list[_Link]] = {}
        self._handlers: dict[str, set[Node]] = {}

    def prepare(self) -> None:
        """Before a walk: each source that it enters gets an adjacency, so no step is a scan."""
        for finder in (self.symbols, self.references, self._overrides):
            finder.prepare()

    def open_all(self) -> None:
        """Open or derive every adjacency now."""
        for finder in (self.symbols, self.references, self._overrides):
            finder.open_all()

    def users_of(self, repos: Collection[str]) -> set[str]:
        """The repositories that import from one of `repos`."""
        return {link.outside[0] for link in self._links_with("target_repo", repos)}

    def into(
        self, nodes: Collection[Node], kinds: Collection[str], *, one_namesake: bool = False
    ) -> list[Edge]:
        """With `one_namesake`, a site that may reach several of `nodes` by name has one edge."""
        self._prepare_if_walking("into")
        by_name = self.into_by_name(sorted(nodes), kinds, one_namesake=one_namesake)
        return ordered([*self.into_by_target(nodes, kinds), *by_name])

    def into_by_target(self, nodes: Collection[Node], kinds: Collection[str]) -> list[Edge]:
        """The edges that need no match by name, not yet `ordered`."""
        nodes, kinds = set(nodes), set(kinds)
        rows = self.references.rows("target", nodes, "origin", "target", "line", "kind", "resolved")
        edges = [
            _edge((origin, target, line, kind, None if resolved else "ambiguous"))
            for origin, target, line, kind, resolved in rows
            if kind in kinds
        ]
        edges += self._into_overriders(nodes, kinds & _DISPATCHED)
        repos = set(map(itemgetter(0), nodes))
        inward = self._links_with("target_repo", repos)
        links = _grouped((link.outside, link) for link in inward if link.target in nodes)
        for outside, origin, line, kind in self._sites("outside", links, kinds):
            edges += (Edge(origin, x.target, line, kind, x.doubt) for x in links[outside])
        if "http" in kinds and any(not self._handlers_in(x).isdisjoint(nodes) for x in repos):
            edges += (edge for edge in self._http_edges if edge.target in nodes)
        return edges

    def into_by_name(
        self, nodes: Collection[Node], kinds: Collection[str], *, one_namesake: bool = False
    ) -> list[Edge]:
        """The rest, which are far more. The one namesake is the first in `nodes`."""
        aliases: dict[Node, Row] = dict(self.symbols.rows("node", set(nodes), "node", "alias"))
        namesakes = _grouped((aliases[x], x) for x in nodes if x in aliases and aliases[x][-1])
        if one_namesake:
            namesakes = {alias: found[:1] for alias, found in namesakes.items()}
        return [
            _edge((origin, node, line, kind, "name"))
            for alias, origin, line, kind in self._sites("alias", namesakes, set(kinds))
            for node in namesakes[alias]
        ]

    def out_of(self, nodes: Collection[Node], kinds: Collection[str]) -> list[Edge]:
        self._prepare_if_walking("out of")
        nodes = set(nodes)
        fields = ("origin", "line", "kind", "target", "outside", "alias", "resolved")
        rows = [row for row in self.references.rows("origin", nodes, *fields) if row[2] in kinds]
        targets = {row[3] for row in rows if row[3].path is not None}
        outsides = {row[4] for row in rows if row[4][1] is not None}
        aliases = {row[5] for row in rows if row[5][-1]}
        overriders: dict[Row, list[Node]]
        namesakes: dict[Row, list[Node]]
        overriders = _grouped(self._overrides.rows("base", targets, "base", "method"))
        overriders |= _grouped(self._overrides.rows("outside", outsides, "outside", "method"))
        namesakes = _grouped(self.symbols.rows("alias", aliases, "alias", "node"))
        outward = self._links_with("repo", {repo for repo, _ in outsides})
        links = _grouped((link.outside, link) for link in outward if link.outside in outsides)
        edges = [x for x in self._http_edges if x.origin in nodes] if "http" in kinds else []
        for origin, line, kind, target, outside, alias, resolved in rows:
            if is_inside := target.path is not None:
                edges.append(_edge((origin, target, line, kind, None if resolved else "ambiguous")))
            for link in links.get(outside, ()):
                edges.append(_edge((origin, link.target, line, kind, link.doubt)))
            for node in overriders.get(target if is_inside else outside, ()):
                if kind in _DISPATCHED and node != origin:
                    edges.append(_edge((origin, node, line, kind, "override")))
            for node in namesakes.get(alias, ()):
                edges.append(_edge((origin, node, line, kind, "name")))
        return ordered(edges)

    def overriding(self, nodes: Collection[Node]) -> list[tuple[Node, Node]]:
        """Each method with what it overrides, where either is one of `nodes`."""
        ends = ("method", "base")
        rows = {row for by in ends for row in self._overrides.rows(by, set(nodes), *ends)}
        return [(method, base) for method, base in rows if base.path is not None]

    def _prepare_if_walking(self, direction: str) -> None:
        """Whoever takes a second step will take more."""
        if direction in self._directions:
            self.prepare()
        self._directions.add(direction)

    def _into_overriders(self, nodes: set[Node], kinds: set[str]) -> Iterator[Edge]:
        rows = self._overrides.rows("method", nodes, "method", "base", "outside")
        inside = _grouped((base, node) for node, base, _ in rows if base.path is not None)
        outside = _grouped((name, node) for node, base, name in rows if base.path is None)
        for by, overriders in (("target", inside), ("outside", outside)):
            for base, origin, line, kind in self._sites(by, overriders, kinds):
                for node in overriders[base]:
                    if node != origin:  # That would be its own call of `super`.
                        yield _edge((origin, node, line, kind, "override"))

    def _sites(self, by: str, keys: Collection[Row], kinds: set[str]) -> list[Row]:
        rows = self.references.rows(by, keys, by, "origin", "line", "kind")
        return [row for row in rows if row[3] in kinds]

    def _links_with(self, end: str, repos: Collection[str]) -> list[_Link]:
        """Those between sources in scope whose column `end` is one of `repos`."""
        if not self._snapshot.shared:
            return []
        if unread := [repo for repo in repos if (end, repo) not in self._links]:
            rows = self._snapshot.rows(
                f"""select {end}, repo, external, resolved, target_repo, target_path, target_key
                    from stored_cross_links where {end} in ({literals(unread)})"""
            )
            found = _grouped(
                (name, _Link((repo, external), Node(*target), None if resolved else "ambiguous"))
                for name, repo, external, resolved, *target in rows
                if repo in self._snapshot.manifests and target[0] in self._snapshot.manifests
            )
            self._links |= {(end, repo): found[repo] for repo in unread}
        return [link for repo in repos for link in self._links[end, repo]]

    def _handlers_in(self, repo: str) -> set[Node]:
        if repo not in self._handlers:
            view = self._snapshot.view_of("routes", [repo])
            rows = self._snapshot.rows(f"select handler_symbol from {view}")
            self._handlers[repo] = {Node.of(f"{repo}:{symbol}") for (symbol,) in rows if symbol}
        return self._handlers[repo]

    @cached_property
    def _http_edges(self) -> list[Edge]:
        sql = "select caller_id, handler_id, line from http_links where handler_id is not null"
        return [
            Edge(Node.of(caller), Node.of(handler), line, "http", None)
            for caller, handler, line in self._snapshot.rows(sql)
        ]


def _grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    groups: dict[K, list[V]] = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def ordered(edges: Iterable[Edge]) -> list[Edge]:
    """The surest edge of each site and target, the resolved ones first."""
    surest: dict[tuple[object, ...], Edge] = {}
    for edge in sorted(edges, key=rank):
        surest.setdefault(edge[:3], edge)
    return list(surest.values())


_ORDER = {None: 0, "ambiguous": 1, "override": 2, "name": 3, "nested": 4, "protocol": 4}


def rank(edge: Edge) -> tuple[Any, ...]:
    (repo, path, key), target, line, kind, doubt = edge
    return _ORDER[doubt], repo, path, line, target, kind, key
