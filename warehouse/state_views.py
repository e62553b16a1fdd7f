"""How rows that are not in Parquet appear to SQL as a view, without a DuckDB extension."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from warehouse.state import open_state
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    import duckdb


@dataclass(frozen=True, slots=True)
class RowView:
    row: str  # What one row is.
    columns: str  # In DuckDB's SQL. A row holds a list as JSON, and a time as ISO 8601.

    def column_types(self) -> dict[str, str]:
        return dict(column.split() for column in self.columns.split(","))

    def define(
        self, connection: "duckdb.DuckDBPyConnection", name: str, rows: list[tuple[object, ...]]
    ) -> None:
        """The rows cross as one JSON text, since DuckDB binds Python's values slowly."""
        columns = ", ".join(
            f'(cells[{number}]{"::json" * kind.endswith("[]")})::{kind} as "{column}"'
            for number, (column, kind) in enumerate(self.column_types().items(), 1)
        )
        cells = "select unnest(?::json::varchar[][]) as cells"
        connection.execute(
            f"create table {name} as select {columns} from ({cells})", [json.dumps(rows)]
        )


@dataclass(frozen=True, slots=True)
class StateView(RowView):
    schema: str  # Creates the SQLite tables, if they do not exist.
    sql: str  # In SQLite's SQL, giving the columns in order.

    def rows(self, workspace: Workspace) -> list[tuple[object, ...]]:
        if not workspace.state_file.exists():
            return []
        with open_state(workspace, self.schema) as database:
            return database.execute(self.sql).fetchall()
