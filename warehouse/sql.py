"""A user's own SQL: one read-only statement that can reach the views and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from warehouse.errors import DamagedError, InputError, NotIndexedError
from warehouse.store.snapshot import Snapshot, literals, read
from warehouse.store.views import VIEWS
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Rows:
    columns: list[str]  # Made unique, so that a row can be an object.
    rows: list[tuple[Any, ...]]
    notes: list[str]

    def as_objects(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def run_sql(workspace: Workspace, query: str, *, scope: Sequence[str] | None = None) -> Rows:
    try:
        query = query.encode(errors="surrogateescape").decode()  # As an ASCII locale hands it in.
    except UnicodeError:
        raise InputError("the query is not UTF-8 text") from None
    return read(workspace, scope, lambda snapshot: _run(snapshot, query))


def _run(snapshot: Snapshot, query: str) -> Rows:
    if not snapshot.manifests:
        raise NotIndexedError("nothing is indexed yet: run `lorehouse add repo .`, then `sync`")
    snapshot.define_views(" ".join(VIEWS))
    connection = snapshot.connection
    connection.execute(f"set allowed_paths = [{literals(snapshot.files())}]")
    connection.execute("set enable_external_access = false; set lock_configuration = true")
    try:
        statements = connection.extract_statements(query)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise InputError("`sql` is read-only: give it exactly one SELECT statement")
        result = connection.execute(statements[0])
        names = [column[0] for column in result.description]
        rows = result.fetchall()
    except duckdb.PermissionException:
        raise InputError("`sql` reads the warehouse's views, and no other file") from None
    except duckdb.Error as error:
        raise _explained(snapshot, error) from None
    notes = [f"{name} is not indexed yet: run `lorehouse sync`" for name in snapshot.unsynced]
    return Rows(_unique(names), rows, notes)


def _explained(snapshot: Snapshot, error: duckdb.Error) -> Exception:
    message = " ".join(str(error).partition("\n\nLINE")[0].split())
    if any(path in message or not Path(path).exists() for path in snapshot.files()):
        return DamagedError(f"{message}: run `lorehouse doctor --repair`")
    if isinstance(error, duckdb.CatalogException) and "Table with name" in message:
        return InputError(f"{message.partition('!')[0]}. The views are: {', '.join(VIEWS)}")
    return InputError(message)


def _unique(names: list[str]) -> list[str]:
    unique: list[str] = []
    for name in names:
        candidate, repeats = name, 0
        while candidate in unique:
            repeats += 1
            candidate = f"{name}_{repeats}"
        unique.append(candidate)
    return unique
