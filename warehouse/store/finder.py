"""Finds the rows of one table by key: in its segments' adjacency, or else by scanning them."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from warehouse.store.adjacency import Adjacency, Layout, held_adjacency, open_adjacency
from warehouse.store.manifest import Segment
from warehouse.store.snapshot import Snapshot, literals
from warehouse.store.source import SourceStore

Row = tuple[Any, ...]
_Parts = list[tuple[Adjacency, Segment]]


class Finder:
    """A few scans cost less than opening an adjacency, so that waits for `prepare`."""

    def __init__(self, snapshot: Snapshot, layout: Layout) -> None:
        self._snapshot = snapshot
        self._layout = layout
        self._parts: _Parts | None = None

    def rows(self, by: str, keys: Collection[Row], *fields: str) -> list[Row]:
        """`fields` of the rows whose key field `by` is one of `keys`, which must be distinct."""
        if not keys:
            return []
        if self._parts is None:
            self._parts = self._opened(held_adjacency)
        if self._parts is None:
            return self._scanned(by, set(keys), fields)
        found: list[Row] = []
        for adjacency, segment in self._parts:
            found += adjacency.rows(by, keys, fields, segment.dead_keys)
        return found

    def prepare(self) -> None:
        """Many look-ups are coming."""
        if self._parts is None:
            self._parts = self._opened(open_adjacency)

    def _opened(
        self, open_one: Callable[[SourceStore, Segment, Layout], Adjacency | None]
    ) -> _Parts | None:
        parts = []
        for source, manifest in self._snapshot.manifests.items():
            store = SourceStore(self._snapshot.workspace, source)
            for segment in manifest.tables.get(self._layout.table, ()):
                if not (adjacency := open_one(store, segment, self._layout)):
                    return None
                parts.append((adjacency, segment))
        return parts

    def _scanned(self, by: str, keys: set[Row], fields: Sequence[str]) -> list[Row]:
        # DuckDB pushes a list for each column into its scan. That lets a few other keys through.
        conditions = " and ".join(
            f"{column} in ({literals({key[n] for key in keys})})"
            for n, column in enumerate(self._layout.keys[by].columns, 1)
        )
        selected = ", ".join(map(self._selected, (by, *fields)))
        sql = f"select {selected} from stored_{self._layout.table} where {conditions}"
        return [
            tuple(map(self._value, fields, cells))
            for key, *cells in self._snapshot.rows(sql)
            if key in keys
        ]

    def _selected(self, field: str) -> str:
        key = self._layout.keys.get(field)
        return f"row(source, {', '.join(key.columns)})" if key else field

    def _value(self, field: str, cell: Any) -> Any:
        key = self._layout.keys.get(field)
        return tuple.__new__(key.type, cell) if key else cell
