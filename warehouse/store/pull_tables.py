"""The tables and views of pull requests."""

from warehouse.store.schema import Table, View

PULL_TABLES: dict[str, Table] = {}
PULL_VIEWS: dict[str, View] = {}
