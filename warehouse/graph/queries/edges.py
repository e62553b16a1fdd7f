"""Finds the edges at some nodes: the rows of the `edges` view, without computing all of them.

Each query is one filtered scan, and the joining is done here. Left to the SQL planner, a name that
many sites and many definitions share is multiplied out before any filter applies.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from warehouse.store.snapshot import Snapshot, literals

_DISPATCHED = ("call", "value", "read", "write")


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


class _Leads:
    """Where references lead besides their stored target. Each is keyed as a reference holds it."""

    def __init__(self) -> None:
        self.overriders: dict[tuple[Any, ...], list[Node]] = defaultdict(list)
        self.namesakes: dict[tuple[str, str, str], list[Node]] = defaultdict(list)
        self.published: dict[tuple[str, str], list[tuple[Node, bool]]] = defaultdict(list)


class EdgeFinder:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def into(
        self, nodes: Collection[Node], kinds: Collection[str], *, one_namesake: bool = False
    ) -> list[Edge]:
        """With `one_namesake`, a site that may reach several of `nodes` by name has one edge."""
        if not nodes:
            return []
        leads = self._leads(
            overriding=among(nodes, "method_path", "method_key"),
            named=among(nodes, "path", "key"),
            linked=among(nodes, "target_path", "target_key"),
        )
        for found in leads.namesakes.values():
            found[:] = [node for node in found if node in nodes][: 1 if one_namesake else None]
        bases = [Node(*key[:3]) for key in leads.overriders if key[1] is not None]
        outside = {key[-1] for key in (*leads.overriders, *leads.published) if key[-1]}
        conditions = [among([*nodes, *bases], "target_path", "target_key")]
        if outside:
            conditions.append(f"external in ({literals(outside)})")
        if leads.namesakes:
            conditions.append(f"by_name and name in ({literals({k[2] for k in leads.namesakes})})")
        references = [row for each in conditions for row in self._references(each, kinds)]
        edges = list(_expand(references, leads))
        if "http" in kinds and self._serves_http(nodes):
            edges += self._http_edges
        return _ordered(edge for edge in edges if edge.target in nodes)

    def out_of(self, nodes: Collection[Node], kinds: Collection[str]) -> list[Edge]:
        references = self._references(among(nodes, "path", "owner"), kinds)
        keys, outside = (literals({row[n] or "" for row in references} | {""}) for n in (8, 9))
        names = literals({row[5] for row in references if row[11]} | {""})
        leads = self._leads(
            overriding=f"(base_key in ({keys}) or external in ({outside}))",
            named=f"name in ({names})",
            linked=f"external in ({outside})",
        )
        edges = [*_expand(references, leads), *(self._http_edges if "http" in kinds else ())]
        return _ordered(edge for edge in edges if edge.origin in nodes)

    def _references(self, condition: str, kinds: Collection[str]) -> list[tuple[Any, ...]]:
        rows = self._snapshot.rows(
            f"""select source, path, owner, line, kind, name, family, target_path, target_key,
                       external, resolved, by_name
                from stored_refs where {condition}"""
        )
        return [row for row in rows if row[4] in kinds]

    def _leads(self, overriding: str, named: str, linked: str) -> _Leads:
        leads, rows = _Leads(), self._snapshot.rows
        for repo, path, key, *base in rows(
            f"""select source, method_path, method_key, base_path, base_key, external
                from stored_overrides where {overriding}"""
        ):
            leads.overriders[repo, *base].append(Node(repo, path, key))
        for repo, path, key, family, name in sorted(
            rows(
                f"""select source, path, key, family, name
                    from stored_symbols where reachable_by_name and {named}"""
            )
        ):
            leads.namesakes[repo, family, name].append(Node(repo, path, key))
        sql = "select repo, external, resolved, target_repo, target_path, target_key"
        links = (
            rows(f"{sql} from stored_cross_links where {linked}") if self._snapshot.shared else []
        )
        for repo, external, resolved, *target in links:
            if repo in self._snapshot.manifests and target[0] in self._snapshot.manifests:
                leads.published[repo, external].append((Node(*target), resolved))
        return leads

    def _serves_http(self, nodes: Collection[Node]) -> bool:
        return "_http_edges" in vars(self) or not self._handlers.isdisjoint(nodes)

    @cached_property
    def _handlers(self) -> set[Node]:
        sql = "select source, handler_symbol from stored_routes where handler_symbol is not null"
        return {Node.of(f"{repo}:{symbol}") for repo, symbol in self._snapshot.rows(sql)}

    @cached_property
    def _http_edges(self) -> list[Edge]:
        sql = "select caller_id, handler_id, line from http_links where handler_id is not null"
        return [
            Edge(Node.of(caller), Node.of(handler), line, "http", None)
            for caller, handler, line in self._snapshot.rows(sql)
        ]


def among(nodes: Iterable[Node], path_column: str, key_column: str) -> str:
    """A condition that DuckDB can push into its scans. It lets through a few other nodes too."""
    nodes = list(nodes)
    paths, keys = (literals({node[n] for node in nodes} or {""}) for n in (1, 2))
    return f"{path_column} in ({paths}) and {key_column} in ({keys})"


def _expand(references: list[tuple[Any, ...]], leads: _Leads) -> Iterator[Edge]:
    for repo, path, owner, line, kind, name, family, *target, resolved, by_name in references:
        origin = Node(repo, path, owner)
        target_path, target_key, external = target
        if target_path is not None:
            direct = [(Node(repo, target_path, target_key), resolved)]
        else:
            direct = leads.published.get((repo, external), [])
        for node, is_sure in direct:
            yield Edge(origin, node, line, kind, None if is_sure else "ambiguous")
        for node in leads.overriders.get((repo, *target), ()) if kind in _DISPATCHED else ():
            if node != origin:  # That would be its own call of `super`.
                yield Edge(origin, node, line, kind, "override")
        for node in leads.namesakes.get((repo, family, name), ()) if by_name else ():
            yield Edge(origin, node, line, kind, "name")


def _ordered(edges: Iterable[Edge]) -> list[Edge]:
    """The surest edge of each site and target, the resolved ones first."""
    surest: dict[tuple[object, ...], Edge] = {}
    for edge in sorted(edges, key=_rank):
        surest.setdefault(edge[:3], edge)
    return list(surest.values())


_ORDER = {None: 0, "ambiguous": 1, "override": 2, "name": 3}


def _rank(edge: Edge) -> tuple[object, ...]:
    return _ORDER[edge.doubt], edge.origin[:2], edge.line, edge.target, edge.kind, edge.origin
