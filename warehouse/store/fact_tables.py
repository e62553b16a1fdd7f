"""The tables and views of framework facts."""

from warehouse.store.schema import Table, View

FACT_TABLES: dict[str, Table] = {}
FACT_VIEWS: dict[str, View] = {}
