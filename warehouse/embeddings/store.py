"""One source's vectors on disk. Like the store, a manifest names files that never change."""

import os
import shutil
import zlib
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime

import msgspec

from warehouse.disk import read_or_none, write_atomically
from warehouse.embeddings.model import Model
from warehouse.errors import DamagedError
from warehouse.formats import require_layout
from warehouse.integrity import sealed, unbroken
from warehouse.settings.embeddings import EmbeddingSettings
from warehouse.store.manifest import Segment
from warehouse.workspace import Workspace

_FOLDER = "embeddings"
_LAYOUT = 1  # Raise it with any change to the files, or to the text that a chunk is read as.


class Embedded(msgspec.Struct, frozen=True, kw_only=True):
    model: Model
    version: str  # Of the source.
    code: str  # What cut its files into chunks.
    places: Segment  # One row for each chunk, with the key of its content.
    vectors: tuple[Segment, ...]  # One row for each content.
    done: int  # The chunks whose content has a vector.

    def segments(self) -> list[Segment]:
        return [self.places, *self.vectors]


class Failure(msgspec.Struct, frozen=True):
    message: str
    at: datetime
    settings: EmbeddingSettings


def sources_with_vectors(workspace: Workspace) -> set[str]:
    return {path.name for path in (workspace.home / _FOLDER).glob("*/")}


class VectorStore:
    """Reading takes no lock. Whoever writes must hold `lock()`, and only briefly."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace = workspace
        self.name = name
        self._root = workspace.home / _FOLDER / name
        self.folder = self._root / f"v{_LAYOUT}"
        self._manifest = self.folder / "manifest.json"
        self._failure = self._root / "failure.json"

    def lock(self) -> AbstractContextManager[None]:
        return self.workspace.lock(f"vectors-{self.name}")

    def published(self) -> Embedded | None:
        try:
            return msgspec.json.decode(unbroken(self._manifest.read_bytes()), type=Embedded)
        except FileNotFoundError:
            require_layout(self._root, _LAYOUT)
            return None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise self._damaged("manifest.json cannot be read") from None

    def publish(self, embedded: Embedded) -> None:
        """A reader that loses a file to this finds a newer manifest."""
        write_atomically(self._manifest, sealed(embedded))
        named = {self._manifest.name, *(segment.file for segment in embedded.segments())}
        for path in self.folder.iterdir():
            if path.name not in named:
                path.unlink()

    def write(self, content: bytes, rows: int) -> Segment:
        name = f"{os.urandom(8).hex()}.bin"
        write_atomically(self.folder / name, content)
        return Segment(name, len(content), zlib.crc32(content), rows)

    def read(self, segment: Segment) -> bytes:
        try:
            content = (self.folder / segment.file).read_bytes()
        except FileNotFoundError:
            raise self._damaged(f"{segment.file} is missing") from None
        if (len(content), zlib.crc32(content)) != (segment.size, segment.checksum):
            raise self._damaged(f"{segment.file} fails its checksum")
        return content

    def verify(self) -> None:
        """Read every byte. Raises DamagedError."""
        if self._manifest.exists():
            with self.lock():
                embedded = self.published()
                for segment in embedded.segments() if embedded else ():
                    self.read(segment)

    def delete(self) -> None:
        self._manifest.unlink(missing_ok=True)  # First, so that what a crash leaves is nothing.
        with suppress(FileNotFoundError):
            shutil.rmtree(self._root)

    def last_failure(self) -> Failure | None:
        return read_or_none(self._failure, Failure)

    def record_failure(self, message: str) -> None:
        failure = Failure(message, datetime.now(UTC), self.workspace.settings().embeddings)
        write_atomically(self._failure, msgspec.json.encode(failure))

    def clear_failure(self) -> None:
        self._failure.unlink(missing_ok=True)

    def _damaged(self, how: str) -> DamagedError:
        return DamagedError(
            f"the embeddings of {self.name} are damaged ({how}): run `lorehouse doctor --repair`"
        )
