"""The graph of one snapshot: its symbols, and the edges into and out of them."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

import msgspec

from warehouse.errors import NotIndexedError
from warehouse.permalinks import permalink
from warehouse.store.snapshot import Snapshot, literals

# Control passes along these. A "value" may be called by whoever receives it.
CALL_KINDS = ("call", "decorator", "implicit", "http", "value")
USE_KINDS = (*CALL_KINDS, "read", "write")
ALL_KINDS = (*USE_KINDS, "type", "inherit", "import")

SYMBOL_COLUMNS = (
    "source, path, key, name, qualified_name, kind, parent, line, start_line, end_line,"
    "signature, doc, is_test"
)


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


class Symbol(msgspec.Struct, frozen=True):
    repo: str
    path: str
    key: str
    name: str
    qualified_name: str
    kind: str
    parent: str
    line: int
    start_line: int
    end_line: int
    signature: str
    doc: str
    is_test: bool
    id: str
    url: str | None

    @property
    def node(self) -> Node:
        return Node(self.repo, self.path, self.key)


class Graph:
    def __init__(self, snapshot: Snapshot, repos: Collection[str] | None = None) -> None:
        """Names are looked up in `repos`. Edges lead into every source of the snapshot."""
        self.snapshot = snapshot
        self.repos = [name for name in snapshot.manifests if repos is None or name in repos]
        if not self.repos:
            wanted = ", ".join(repos or snapshot.unsynced)
            what = (
                f"{wanted} is not indexed yet: run"
                if wanted
                else "there are no sources: add one, and"
            )
            raise NotIndexedError(f"{what} `lorehouse sync`")
        self.notes = [
            f"{name} is not indexed yet, so its code is left out" for name in snapshot.unsynced
        ]
        self._symbols: dict[Node, Symbol] = {}

    def symbols_where(self, condition: str) -> list[Symbol]:
        sql = f"select {SYMBOL_COLUMNS} from stored_symbols where {condition}"
        found = [
            self._symbol(*row)
            for row in self.snapshot.rows(f"{sql} order by source, path, line, key")
        ]
        self._symbols |= {each.node: each for each in found}
        return found

    def symbols(self, nodes: Iterable[Node]) -> dict[Node, Symbol]:
        """A node that is no definition stands for its file."""
        nodes = list(nodes)
        if missing := [node for node in nodes if node.key and node not in self._symbols]:
            self.symbols_where(_among(missing, "path", "key"))
        return {node: self._symbols.get(node) or self._file_symbol(node) for node in nodes}

    def edges_into(
        self, nodes: Collection[Node], kinds: Iterable[str], *, possible: bool = True
    ) -> list[Edge]:
        found = self._edges(_among(nodes, "target_path", "target_key"), kinds, possible)
        return [edge for edge in found if edge.target in nodes]

    def edges_from(self, nodes: Collection[Node], kinds: Iterable[str]) -> list[Edge]:
        found = self._edges(_among(nodes, "path", "owner"), kinds, True)
        return [edge for edge in found if edge.origin in nodes]

    def url(self, repo: str, path: str, first: int, last: int | None = None) -> str | None:
        manifest = self.snapshot.manifests[repo]
        if not manifest.commit:
            return None
        return permalink(manifest.web_url, manifest.commit, path, first, last or first)

    @cached_property
    def test_files(self) -> set[tuple[str, ...]]:
        return set(self.snapshot.rows("select source, path from stored_files where role = 'test'"))

    def _edges(self, condition: str, kinds: Iterable[str], possible: bool) -> list[Edge]:
        rows = self.snapshot.rows(
            f"""select repo, path, owner, target_repo, target_path, target_key, line, kind, doubt
                from {"keyed_edges" if possible else "resolved_edges"}
                where {condition} and kind in ({literals(kinds)})
                order by doubt nulls first, repo, path, line, target_path, target_key, kind"""
        )
        edges: dict[tuple[object, ...], Edge] = {}
        for row in rows:  # A site that is resolved is not also possible.
            edges.setdefault(row[:7], Edge(Node(*row[:3]), Node(*row[3:6]), *row[6:]))
        return list(edges.values())

    def _symbol(self, repo: str, path: str, key: str, *rest: object) -> Symbol:
        first, last = msgspec.convert(rest[5:7], tuple[int, int])
        fields = (repo, path, key, *rest, f"{repo}:{path}#{key}", self.url(repo, path, first, last))
        return Symbol(*fields)  # type: ignore[arg-type]

    def _file_symbol(self, node: Node) -> Symbol:
        name = node.key or node.path
        return self._symbol(*node, name, name, "file", "", 1, 1, 1, "", "", False)


def _among(nodes: Iterable[Node], path_column: str, key_column: str) -> str:
    """A condition that DuckDB can push into its scans. It lets through a few other nodes too."""
    paths, keys = (literals({node[n] for node in nodes} or {""}) for n in (1, 2))
    return f"{path_column} in ({paths}) and {key_column} in ({keys})"
