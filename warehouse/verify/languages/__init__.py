"""The languages that can be verified. Each is a lowering, with its number rules."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import cast

from warehouse.verify.ir.code import Program
from warehouse.verify.sources import Subject

# Yields the old and new program under each reading of their inputs' types. A typed language has
# one. Others give first the one that assumes least. Raises UnsupportedError if there is none.
Readings = Callable[[Subject, Subject], Iterator[tuple[Program, Program]]]

# By grammar. Each is a package below this one, whose `lowering` has a `readings`.
PACKAGES = {
    "python": "python",
    "javascript": "script",
    "typescript": "script",
    "tsx": "script",
    "go": "go",
    "java": "java",
    "c": "c",
    "cpp": "c",
    "rust": "rust",
}


def readings_for(grammar: str) -> Readings:
    return cast(Readings, import_module(f"{__name__}.{PACKAGES[grammar]}.lowering").readings)
