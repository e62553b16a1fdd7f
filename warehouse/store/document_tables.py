"""The tables and views that tie documents to code."""

from warehouse.store.schema import Table, View

DOCUMENT_TABLES: dict[str, Table] = {}
DOCUMENT_VIEWS: dict[str, View] = {}
