"""A user's own SQL: one read-only statement that can reach the views and nothing else."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

from warehouse.conversations import VOTES
from warehouse.errors import DamagedError, InputError, NotIndexedError
from warehouse.findings.view import FINDINGS, finding_rows
from warehouse.state_views import StateView
from warehouse.store.snapshot import Snapshot, literals, read
from warehouse.store.tables import TABLES
from warehouse.store.views import VIEWS
from warehouse.workspace import Workspace

STATE_VIEWS = {"votes": VOTES, "findings": FINDINGS}
_INTERRUPT_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Rows:
    columns: list[str]  # Made unique, so that a row can be an object.
    rows: list[tuple[Any, ...]]
    notes: list[str]
    truncated: bool = False

    def as_objects(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def run_sql(
    workspace: Workspace,
    query: str,
    *,
    scope: Sequence[str] | None = None,
    seconds: float | None = None,
    most_rows: int | None = None,
    megabytes: int | None = None,
) -> Rows:
    """A query that outlasts `seconds`, or needs over `megabytes` to work in, is an error.

    Rows past `most_rows` are left out.
    """
    try:
        query = query.encode(errors="surrogateescape").decode()  # As an ASCII locale hands it in.
    except UnicodeError:
        raise InputError("the query is not UTF-8 text") from None
    run = partial(
        _run,
        query=query,
        scoped=scope is not None,
        seconds=seconds,
        most_rows=most_rows,
        megabytes=megabytes,
    )
    return read(workspace, scope, run)


def _run(
    snapshot: Snapshot,
    query: str,
    *,
    scoped: bool,
    seconds: float | None,
    most_rows: int | None,
    megabytes: int | None,
) -> Rows:
    if megabytes is not None:
        snapshot.connection.execute(f"set memory_limit = '{megabytes:d}MB'")
    notes = _confine(snapshot, query, scoped=scoped)
    with _time_limit(snapshot.connection, seconds):
        columns, rows = _execute(snapshot, query, most_rows)
    truncated = most_rows is not None and len(rows) > most_rows
    if truncated:
        notes.append(f"only the first {most_rows:,} rows are shown")
    return Rows(_unique(columns), rows[:most_rows], notes, truncated)


def _confine(snapshot: Snapshot, query: str, *, scoped: bool) -> list[str]:
    """Define all that the query may see, and shut it off from the rest. Returns notes."""
    if not snapshot.manifests:
        raise NotIndexedError("nothing is indexed yet: run `lorehouse add repo .`, then `sync`")
    notes = [f"{name} is not indexed yet: run `lorehouse sync`" for name in snapshot.unsynced]
    connection = snapshot.connection
    snapshot.define_views(" ".join(VIEWS))
    mentioned = set(re.findall(r"\w+", query.lower()))
    for name, view in STATE_VIEWS.items():
        rows = _state_rows(snapshot, name, notes, scoped=scoped) if name in mentioned else []
        view.define(connection, name, rows)
    files = _narrow_shared_tables(snapshot) if scoped else snapshot.files()
    connection.execute(f"set allowed_paths = [{literals(files)}]")
    connection.execute("set enable_external_access = false; set lock_configuration = true")
    return notes


def _state_rows(
    snapshot: Snapshot, name: str, notes: list[str], *, scoped: bool
) -> list[tuple[object, ...]]:
    if not isinstance(view := STATE_VIEWS[name], StateView):
        return finding_rows(snapshot, notes)
    if scoped:  # A question can be about anything, whatever its answer could see.
        notes.append(f"{name} is empty for a reader who is limited to some sources")
        return []
    return view.rows(snapshot.workspace)


def _narrow_shared_tables(snapshot: Snapshot) -> list[str]:
    """Their files tell of every source, so copy the rows in scope. Returns the other files."""
    for name, table in TABLES.items():
        if table.shared and snapshot.shared:
            sources = {table.key, *(each for each in table.column_types() if each.endswith("repo"))}
            inside = " and ".join(f"{each} in ({literals(snapshot.manifests)})" for each in sources)
            snapshot.rows(f"create table narrowed_{name} as from stored_{name} where {inside}")
            snapshot.rows(f"create or replace view stored_{name} as from narrowed_{name}")
    return Snapshot(snapshot.workspace, snapshot.manifests).files()


@contextmanager
def _time_limit(connection: duckdb.DuckDBPyConnection, seconds: float | None) -> Iterator[None]:
    if seconds is None:
        yield
        return
    finished, late = threading.Event(), threading.Event()

    def watch() -> None:
        # An interrupt that comes between two of the query's steps is lost, so it is repeated.
        while not finished.wait(_INTERRUPT_SECONDS if late.is_set() else seconds):
            late.set()
            connection.interrupt()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except InputError:
        if late.is_set():
            raise InputError(f"the query was stopped after {seconds:g} s: narrow it") from None
        raise
    finally:
        finished.set()


def _execute(
    snapshot: Snapshot, query: str, most_rows: int | None
) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The columns and the rows: one more than `most_rows`, if there are that many."""
    try:
        statements = snapshot.connection.extract_statements(query)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise InputError("`sql` is read-only: give it exactly one SELECT statement")
        result = snapshot.connection.execute(statements[0])
        columns = [column[0] for column in result.description]
        return columns, result.fetchall() if most_rows is None else result.fetchmany(most_rows + 1)
    except duckdb.PermissionException:
        raise InputError("`sql` reads the warehouse's views, and no other file") from None
    except duckdb.OutOfMemoryException:
        raise InputError("the query needs more memory than it may use: narrow it") from None
    except duckdb.Error as error:
        raise _explained(snapshot, error) from None


def _explained(snapshot: Snapshot, error: duckdb.Error) -> Exception:
    message = " ".join(str(error).partition("\n\nLINE")[0].split())
    if any(path in message or not Path(path).exists() for path in snapshot.files()):
        return DamagedError(f"{message}: run `lorehouse doctor --repair`")
    if isinstance(error, duckdb.CatalogException) and "Table with name" in message:
        views = ", ".join([*VIEWS, *STATE_VIEWS])
        return InputError(f"{message.partition('!')[0]}. The views are: {views}")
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
