"""Finds the rows of one table by key: in its segments' adjacency, or else by scanning them."""

from collections.abc import Callable, Collection, Sequence
from operator import itemgetter
from typing import Any

from warehouse.store.adjacency import Adjacency, Layout, held_adjacency, open_adjacency
from warehouse.store.manifest import Segment
from warehouse.store.snapshot import Snapshot, literals
from warehouse.store.source import SourceStore

Row = tuple[Any, ...]
_Parts = list[tuple[Adjacency, Segment]]


class Finder:
    """A key starts with its source, and the files of other sources are not opened.

    A few scans cost less than opening an adjacency, so that waits for `prepare`.
    """

    def __init__(self, snapshot: Snapshot, layout: Layout) -> None:
        self._snapshot = snapshot
        self._layout = layout
        self._parts: dict[str, _Parts] = {}
        self._open_one: Callable[[SourceStore, Segment, Layout], Adjacency | None] = held_adjacency

    def rows(self, by: str, keys: Collection[Row], *fields: str) -> list[Row]:
        """`fields` of the rows whose key field `by` is one of `keys`, which must be distinct."""
        found: list[Row] = []
        unopened: set[Row] = set()
        for source, own in self._by_source(keys):
            if (parts := self._parts_of(source)) is None:
                unopened.update(own)
            for adjacency, segment in parts or ():
                found += adjacency.rows(by, own, fields, segment.dead_keys)
        return found + self._scanned(by, unopened, fields) if unopened else found

    def prepare(self) -> None:
        """Many look-ups are coming."""
        self._open_one = open_adjacency

    def open_all(self) -> None:
        self.prepare()
        for source in self._snapshot.manifests:
            self._parts_of(source)

    def _by_source(self, keys: Collection[Row]) -> list[tuple[str, Collection[Row]]]:
        named = set(map(itemgetter(0), keys))
        sources = [each for each in self._snapshot.manifests if each in named]
        if len(named) == 1:
            return [(source, keys) for source in sources]
        groups: dict[str, list[Row]] = {source: [] for source in named}
        for key in keys:
            groups[key[0]].append(key)
        return [(source, groups[source]) for source in sources]

    def _parts_of(self, source: str) -> _Parts | None:
        if source not in self._parts:
            store, parts = SourceStore(self._snapshot.workspace, source), []
            for segment in self._snapshot.manifests[source].tables.get(self._layout.table, ()):
                if not (adjacency := self._open_one(store, segment, self._layout)):
                    return None
                parts.append((adjacency, segment))
            self._parts[source] = parts
        return self._parts[source]

    def _scanned(self, by: str, keys: set[Row], fields: Sequence[str]) -> list[Row]:
        # DuckDB pushes a list for each column into its scan. That lets a few other keys through.
        conditions = " and ".join(
            f"{column} in ({literals({key[n] for key in keys})})"
            for n, column in enumerate(self._layout.keys[by].columns, 1)
        )
        selected = ", ".join(map(self._selected, (by, *fields)))
        view = self._snapshot.view_of(self._layout.table, {key[0] for key in keys})
        sql = f"select {selected} from {view} where {conditions}"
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
