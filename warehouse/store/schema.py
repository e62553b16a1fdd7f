"""How a stored table and a public view are described."""

from datetime import datetime
from typing import NamedTuple


class Table(NamedTuple):
    columns: str  # As in SQL. Every table also has `source`.
    key: str = "path"  # A sync replaces all the rows of a key at once.
    group_rows: int = 16_384  # A reader decodes a whole row group to get one row.
    shared: bool = False  # Spans sources, and is named by the shared manifest.
    history: bool = False  # Grows without end, so old files are left alone, and seldom read.

    def column_types(self) -> dict[str, str]:
        pairs = (column.split() for column in self.columns.split(","))
        return dict(pairs) | {"source": "varchar"}


class View(NamedTuple):
    row: str  # What one row is.
    sql: str  # Over other views, and `stored_<table>` for each stored table.


def stored_seconds(moment: datetime | None) -> int | None:
    return int(moment.timestamp()) if moment else None
