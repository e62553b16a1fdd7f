"""SQL from a client, which must not crowd out everyone else's questions."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lorehouse.http.traffic import busy
from warehouse.sql import run_sql
from warehouse.store.snapshot import literals
from warehouse.workspace import Workspace

MOST_ROWS = 10_000
MOST_MEGABYTES = 20
WORKING_MEGABYTES = 1_000

_TURNS = threading.Semaphore(2)


@dataclass(frozen=True, slots=True)
class Table:
    columns: list[str]
    rows: list[dict[str, Any]]
    truncated: bool
    notes: list[str]


def run_bounded_sql(
    workspace: Workspace, query: str, scope: Sequence[str] | None, limit: int
) -> Table:
    seconds = workspace.settings().serve.sql_seconds
    too_large = literals([f"the result is over {MOST_MEGABYTES} MB: select less"])
    # DuckDB counts the size, so that an oversized result never becomes Python's objects.
    bounded = f"""
        select * from (from query({literals([query])}) limit {limit + 1}) as "whole row"
        qualify case when sum(strlen("whole row"::varchar)) over (rows unbounded preceding)
            > {MOST_MEGABYTES * 10**6} then error({too_large}) else true end"""

    if not _TURNS.acquire(timeout=seconds):
        raise busy("other SQL queries are running", 429)
    try:
        result = run_sql(
            workspace,
            bounded,
            scope=scope,
            seconds=seconds,
            most_rows=limit,
            megabytes=WORKING_MEGABYTES,
        )
    finally:
        _TURNS.release()
    return Table(result.columns, result.as_objects(), result.truncated, result.notes)
