"""The tables and views of errors and their frames."""

from warehouse.store.schema import Table, View

ERROR_TABLES: dict[str, Table] = {}
ERROR_VIEWS: dict[str, View] = {}
