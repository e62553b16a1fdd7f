"""The tables that remember a Drive folder's tree."""

from warehouse.store.schema import Table, View

DRIVE_TABLES: dict[str, Table] = {}
DRIVE_VIEWS: dict[str, View] = {}
