"""Facts that only a framework's conventions reveal."""

from typing import Any

from warehouse.graph.facts import Reference
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File

FACT_TABLES: tuple[str, ...] = ()


def facts_in(
    linker: Linker, file: File, references: list[Reference]
) -> dict[str, list[tuple[Any, ...]]]:
    """One file's rows for each of `FACT_TABLES`."""
    return {}
