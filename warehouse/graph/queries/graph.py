"""The graph of one snapshot: its symbols, and the edges into and out of them."""

from collections.abc import Collection, Container, Iterable
from functools import cached_property
from typing import Any

import msgspec

from warehouse.errors import NotIndexedError
from warehouse.graph.queries.edges import SYMBOL_FIELDS, EdgeFinder, Node
from warehouse.permalinks import permalink
from warehouse.store.finder import Row
from warehouse.store.snapshot import Snapshot

# Control passes along these. A "value" may be called by whoever receives it.
CALL_KINDS = ("call", "decorator", "implicit", "http", "value")
USE_KINDS = (*CALL_KINDS, "read", "write")
ALL_KINDS = (*USE_KINDS, "type", "inherit", "import")

MOST_NAMESAKES_OF_A_RARE_NAME = 3

SYMBOL_COLUMNS = ", ".join(("source", "path", "key", *SYMBOL_FIELDS))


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


class _Pairs:
    """Of a source and a column's value. Each source's are read when one of them is asked about."""

    def __init__(self, snapshot: Snapshot, table: str, column: str, clauses: str) -> None:
        self._snapshot, self._query = snapshot, (table, column, clauses)
        self._values: dict[str, set[str]] = {}

    def __contains__(self, pair: Any) -> bool:
        source, value = pair
        if source not in self._values:
            table, column, clauses = self._query
            view = self._snapshot.view_of(table, [source])
            rows = self._snapshot.rows(f"select {column} from {view} {clauses}")
            self._values[source] = {each for (each,) in rows}
        return value in self._values[source]


class Graph:
    def __init__(self, snapshot: Snapshot, repos: Collection[str] | None = None) -> None:
        """Names are looked up in `repos`. Edges lead into every source of the snapshot."""
        self.snapshot = snapshot
        self.edges = EdgeFinder(snapshot)
        self.repos = [name for name in snapshot.repos if repos is None or name in repos]
        unsynced = snapshot.unsynced_besides_memory
        if not self.repos:
            if wanted := ", ".join(repos or unsynced):
                raise NotIndexedError(f"{wanted} is not indexed yet: run `lorehouse sync`")
            raise NotIndexedError("nothing is indexed yet: run `lorehouse add repo .`, then `sync`")
        self.notes = [f"{name} is not indexed yet, so it is left out" for name in unsynced]
        self._symbols: dict[Node, Symbol] = {}

    def symbols_where(self, condition: str) -> list[Symbol]:
        sql = f"select {SYMBOL_COLUMNS} from stored_symbols where {condition}"
        return self._in_order(self.snapshot.rows(sql))

    def symbols_named(self, repos: Iterable[str], names: Collection[str]) -> list[Symbol]:
        return self._symbols_by("named", {(repo, name) for repo in repos for name in names})

    def symbols_in(self, repo: str, path: str) -> list[Symbol]:
        return self._symbols_by("file", [(repo, path)])

    def facts(self, nodes: Iterable[tuple[str, str, str]], *fields: str) -> list[Row]:
        """Each definition's node and some fields of its `Symbol`, for less than the whole costs."""
        return self.edges.symbols.rows("node", set(nodes), "node", *fields)

    def symbols(self, nodes: Iterable[Node]) -> dict[Node, Symbol]:
        """A node that is no definition stands for its file."""
        nodes = list(nodes)
        self._symbols_by("node", {node for node in nodes if node.key and node not in self._symbols})
        return {node: self._symbols.get(node) or self._file_symbol(node) for node in nodes}

    def tests_among(self, nodes: Iterable[Node]) -> set[Node]:
        return {node for node, is_test in self.facts(nodes, "is_test") if is_test}

    def with_parents(self, nodes: Iterable[Node]) -> list[tuple[Symbol, Symbol]]:
        """Those of `nodes` that are inside another definition, each with that one."""
        inner = {x: x.node._replace(key=x.parent) for x in self.symbols(nodes).values() if x.parent}
        outer = self.symbols(inner.values())
        return [(each, outer[parent]) for each, parent in inner.items()]

    def url(self, repo: str, path: str, first: int, last: int | None = None) -> str | None:
        manifest = self.snapshot.manifests[repo]
        if not manifest.commit:
            return None
        return permalink(manifest.web_url, manifest.commit, path, first, last or first)

    @cached_property
    def test_files(self) -> Container[tuple[str, ...]]:
        """By repository and path."""
        return _Pairs(self.snapshot, "files", "path", "where role = 'test'")

    @cached_property
    def served_routes(self) -> list[tuple[str, str, str, int, list[Node]]]:
        """Each one's method and pattern, its repository, path and line, and what it runs."""
        rows = self.snapshot.rows(
            """select method || ' ' || pattern, repo, path, line, list_append(guard_ids, handler_id)
               from routes where handler_id is not null
               order by pattern, method, repo, path, line"""
        )
        return [(name, repo, path, at, [*map(Node.of, ids)]) for name, repo, path, at, ids in rows]

    def has_common_name(self, node: Node) -> bool:
        """Then a match by name says little."""
        return (node.repo, node.key.rpartition(".")[2].partition("~")[0]) in self._common_names

    @cached_property
    def _common_names(self) -> Container[tuple[str, ...]]:
        common = f"group by name having count(*) > {MOST_NAMESAKES_OF_A_RARE_NAME}"
        return _Pairs(self.snapshot, "symbols", "name", f"where reachable_by_name {common}")

    def _symbols_by(self, field: str, keys: Collection[Row]) -> list[Symbol]:
        rows = self.edges.symbols.rows(field, keys, "node", *SYMBOL_FIELDS)
        return self._in_order([(*row[0], *row[1:]) for row in rows])

    def _in_order(self, rows: list[Row]) -> list[Symbol]:
        rows.sort(key=lambda row: (row[0], row[1], row[7], row[2]))
        found = {Node(*row[:3]): self._symbol(*row) for row in rows}
        self._symbols |= found
        return list(found.values())

    def _symbol(self, *row: Any) -> Symbol:
        repo, path, key, *_, first, last = row[:10]
        fields: tuple[Any, ...] = (*row, f"{repo}:{path}#{key}", self.url(repo, path, first, last))
        return Symbol(*fields)

    def _file_symbol(self, node: Node) -> Symbol:
        name = node.key or node.path
        return self._symbol(*node, name, name, "file", "", 1, 1, 1, "", "", False)
