"""The tables and views of builds and their test results."""

from warehouse.store.schema import Table, View

BUILD_TABLES: dict[str, Table] = {}
BUILD_VIEWS: dict[str, View] = {}
