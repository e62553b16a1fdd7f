"""Lock-free reading: an in-memory DuckDB with views over one version of each source."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from warehouse.errors import DamagedError, LorehouseError
from warehouse.store.graph_views import INNER_VIEWS
from warehouse.store.manifest import Manifest, Segment, segments_holding, verify_segment
from warehouse.store.shared import SHARED, shared_store
from warehouse.store.source import SourceStore
from warehouse.store.tables import TABLES
from warehouse.store.views import VIEWS
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    import duckdb

T = TypeVar("T")

_DUCKDB_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",  # The default would spill into the user's current folder.
}
_STORED = {f"stored_{table}": table for table in TABLES}
_SOURCE_COLUMNS = {
    "source": "varchar",
    "branch": "varchar",
    "commit": "varchar",
    "committed_at": "timestamptz",
    "synced_at": "timestamptz",
    "web_url": "varchar",
}


class Snapshot:
    def __init__(
        self,
        workspace: Workspace,
        manifests: dict[str, Manifest],
        unsynced: Sequence[str] = (),
        shared: Manifest | None = None,
    ) -> None:
        self.workspace = workspace
        self.manifests = manifests
        self.unsynced = list(unsynced)  # In scope, but never published.
        self.shared = shared
        self._defined: set[str] = set()
        self._partial_views: dict[tuple[str, frozenset[str]], str] = {}

    @classmethod
    def newest(cls, workspace: Workspace, scope: Sequence[str] | None = None) -> "Snapshot":
        settings = workspace.settings()
        for name in scope or ():
            settings.source(name)
        names = settings.sources if scope is None else scope
        found = {name: SourceStore(workspace, name).shown() for name in names}
        manifests = {name: manifest for name, manifest in found.items() if manifest}
        unsynced = [name for name in found if name not in manifests]
        shared = shared_store(workspace).published() if len(manifests) > 1 else None
        return cls(workspace, manifests, unsynced, shared)

    @classmethod
    def readable(cls, workspace: Workspace, scope: Sequence[str] | None = None) -> "Snapshot":
        """Of every source whose manifest can be read. The others' own syncs report the damage."""
        manifests, shared = {}, None
        for name in workspace.settings().sources if scope is None else scope:
            with suppress(DamagedError):
                if manifest := SourceStore(workspace, name).shown():
                    manifests[name] = manifest
        with suppress(DamagedError):
            shared = shared_store(workspace).published()
        return cls(workspace, manifests, (), shared)

    @property
    def repos(self) -> dict[str, Manifest]:
        return {name: each for name, each in self.manifests.items() if each.kind == "repo"}

    @property
    def unsynced_besides_memory(self) -> list[str]:
        """Facts are read from their notes, so most readers miss nothing before those are synced."""
        return [x for x in self.unsynced if self.workspace.settings().source(x).kind != "memory"]

    def with_manifest(self, source: str, manifest: Manifest) -> "Snapshot":
        manifests = self.manifests | {source: manifest}
        return Snapshot(self.workspace, manifests, self.unsynced, self.shared)

    def narrowed(self, sources: Collection[str]) -> "Snapshot":
        manifests = {name: each for name, each in self.manifests.items() if name in sources}
        return Snapshot(self.workspace, manifests, (), self.shared if len(manifests) > 1 else None)

    @cached_property
    def connection(self) -> "duckdb.DuckDBPyConnection":
        import duckdb  # Slow to import, and not every reader needs rows.

        return duckdb.connect(config=_DUCKDB_SETTINGS)

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        import duckdb

        self.define_views(sql)
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException):
            raise
        except duckdb.OutOfMemoryException:
            raise LorehouseError("there is not enough memory to answer this") from None
        except duckdb.Error as error:
            raise _damaged(error) from error

    def define_views(self, sql: str) -> None:
        """Check the files that `sql` can reach, and define the views that it mentions."""
        sql = re.sub(r"'[^']*\.parquet'", "", sql)  # A file is named like its table.
        for table in _tables_in(sql):
            self.verify(table)
        self._define(sql)

    def verify(self, table: str) -> None:
        for name, manifest in self._holders(table).items():
            if segments := manifest.tables.get(table):
                folder = SourceStore(self.workspace, name).data_dir
                for segment in segments:
                    verify_segment(folder, segment, afresh=False)

    def view_of(self, table: str, sources: Collection[str]) -> str:
        """The name of a view of `table` that opens only the files of `sources`."""
        wanted = frozenset(x for x in sources if x in self.manifests)
        if len(wanted) == len(self.manifests):
            return f"stored_{table}"
        if (table, wanted) not in self._partial_views:
            part, name = self.narrowed(wanted), f"part_{len(self._partial_views)}_of_{table}"
            part.verify(table)
            self._create_view(name, part._table_sql(table))
            self._partial_views[table, wanted] = name
        return self._partial_views[table, wanted]

    def scan_of(self, table: str, keys: Mapping[str, Collection[str]]) -> str:
        """SQL for the files of a table that may hold `keys`, which are given by source."""
        manifests = {
            name: replace(each, tables={table: segments_holding(segments, keys[name])})
            for name, each in self.manifests.items()
            if name in keys and (segments := each.tables.get(table))
        }
        part = Snapshot(self.workspace, manifests)
        part.verify(table)
        return part._table_sql(table)

    def _define(self, sql: str) -> None:
        """Each view costs a read, so the rest wait."""
        for name in re.findall(r"\w+", sql):
            if name in self._defined or not (definition := self._definition(name)):
                continue
            self._defined.add(name)
            if not name.startswith("stored_"):
                self._define(definition)
            self._create_view(name, definition)

    def _create_view(self, name: str, definition: str) -> None:
        import duckdb

        try:
            self.connection.execute(f"create view {name} as {definition}")
        except (duckdb.IOException, duckdb.InvalidInputException) as error:
            raise _damaged(error) from error

    def files(self) -> list[str]:
        return [
            self._path(name, segment)
            for name, manifest in (self.manifests | self._shared()).items()
            for segment in manifest.segments()
        ]

    def _definition(self, name: str) -> str | None:
        if name in VIEWS:
            return VIEWS[name].sql
        if name in INNER_VIEWS:
            return INNER_VIEWS[name]
        if name == "stored_sources":
            return self._sources_sql()
        table = name.removeprefix("stored_")
        return self._table_sql(table) if table != name and table in TABLES else None

    def _table_sql(self, table: str) -> str:
        whole: list[str] = []
        scans = []
        for name, manifest in self._holders(table).items():
            for segment in manifest.tables.get(table, ()):
                path = self._path(name, segment)
                if segment.dead_keys:
                    alive = f'"{TABLES[table].key}" not in ({literals(segment.dead_keys)})'
                    scans.append(f"{_scan([path])} where {alive}")
                else:
                    whole.append(path)
        if whole:
            scans.append(_scan(whole))
        return " union all ".join(scans) or _constant_rows(TABLES[table].column_types(), [])

    def _sources_sql(self) -> str:
        rows = [
            (name, each.branch, each.commit, each.committed_at, each.synced_at, each.web_url)
            for name, each in self.manifests.items()
        ]
        return _constant_rows(_SOURCE_COLUMNS, rows)

    def _holders(self, table: str) -> dict[str, Manifest]:
        return self._shared() if TABLES[table].shared else self.manifests

    def _shared(self) -> dict[str, Manifest]:
        return {SHARED: self.shared} if self.shared else {}

    def _path(self, source: str, segment: Segment) -> str:
        return str(SourceStore(self.workspace, source).data_dir / segment.file)


def read(
    workspace: Workspace, scope: Sequence[str] | None, operation: Callable[[Snapshot], T]
) -> T:
    """Run `operation` on the newest snapshot, and again if collection took a file from under it."""
    snapshot = Snapshot.newest(workspace, scope)
    while True:
        try:
            return operation(snapshot)
        except DamagedError:
            newer = Snapshot.newest(workspace, scope)
            if (newer.manifests, newer.shared) == (snapshot.manifests, snapshot.shared):
                raise
            snapshot = newer


def literals(values: Iterable[str | datetime | None]) -> str:
    """SQL text for values, where a view's definition can take no parameters."""
    return ", ".join(
        "null" if value is None else "'" + str(value).replace("'", "''") + "'" for value in values
    )


def _tables_in(sql: str) -> frozenset[str]:
    return frozenset().union(*map(_tables_under, _views_in(sql)))


def _views_in(sql: str) -> set[str]:
    return {x for x in re.findall(r"\w+", sql) if x in VIEWS or x in INNER_VIEWS or x in _STORED}


@cache
def _tables_under(view: str) -> frozenset[str]:
    reached = [view]
    for name in reached:
        if name not in _STORED:
            sql = VIEWS[name].sql if name in VIEWS else INNER_VIEWS[name]
            reached += _views_in(sql).difference(reached)
    return frozenset(_STORED[name] for name in reached if name in _STORED)


def _scan(paths: Sequence[str]) -> str:
    return f"select * from read_parquet([{literals(paths)}], hive_partitioning = false)"


def _constant_rows(columns: dict[str, str], rows: Sequence[Sequence[str | datetime | None]]) -> str:
    casts = ", ".join(
        f'col{n}::{kind} as "{name}"' for n, (name, kind) in enumerate(columns.items())
    )
    values = ", ".join(f"({literals(row)})" for row in rows or [[None] * len(columns)])
    return f"select {casts} from (values {values}) where {bool(rows)}"


def _damaged(error: Exception) -> DamagedError:
    cause = str(error).partition("\n")[0]
    return DamagedError(f"the store cannot be read ({cause}): run `lorehouse doctor --repair`")
