"""A repository's stored parses, opened as the project that the linker reads."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from warehouse.graph.facts import Facts, decode_facts
from warehouse.graph.languages import language_of
from warehouse.graph.linking.project import Project
from warehouse.store.manifest import Segment
from warehouse.store.parquet import KeyedCells, read_segments


def parse_id(path: str, blob: str) -> str | None:
    language = language_of(path)
    return f"{blob}.{language.grammar}" if language else None


@dataclass
class StoredRepo:
    """Small enough to send to a worker, which then reads the rest for itself."""

    folder: Path
    tables: dict[str, tuple[Segment, ...]]
    bytes_loaded: int = 0

    def project(self) -> Project:
        packages = {path: name for path, name in self._pairs("modules", "path", "package") if name}
        return Project(self._blobs, packages, lambda p: self.facts(p, self._blobs[p]), self.text)

    def facts(self, path: str, blob: str) -> Facts:
        packed = self._parses[parse_id(path, blob) or ""]
        self.bytes_loaded += len(packed)
        return decode_facts(packed)

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return dict(self._pairs("files", "path", "blob"))

    @cached_property
    def _parses(self) -> KeyedCells:
        return KeyedCells(self.folder, "parses", self.tables.get("parses", ()), "facts")

    def text(self, path: str) -> str:
        return str(self._read("files", ["text"], [path])[0][0].as_py())

    def _pairs(self, table: str, *columns: str) -> list[tuple[str, str]]:
        return list(
            zip(*(c.to_pylist() for c in self._read(table, [*columns]).columns), strict=True)
        )

    def _read(self, table: str, columns: list[str], keys: list[str] | None = None) -> Any:
        return read_segments(self.folder, table, self.tables.get(table, ()), columns, keys)
