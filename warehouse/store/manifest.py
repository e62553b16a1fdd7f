"""A manifest names the files that make up one version of a source."""

import errno
import zlib
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path

import msgspec

from warehouse.disk import write_atomically
from warehouse.errors import DamagedError
from warehouse.formats import require_format
from warehouse.integrity import checksum_of, read_lately, sealed, unbroken

FORMAT_VERSION = 1


class Segment(msgspec.Struct, frozen=True):
    """One Parquet file. It never changes, so later syncs list the keys they have replaced."""

    file: str
    size: int
    checksum: int  # CRC-32 of the whole file.
    rows: int
    dead_keys: tuple[str, ...] = ()
    dead_rows: int = 0
    marks: bytes | None = None  # Of its keys, in a table of history.


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT_VERSION
    version: str  # Changes whenever the rows do.
    synced_at: datetime
    kind: str = "repo"  # Of source.
    cursor: dict[str, str] = {}  # Where a service's next sync resumes.
    commit: str | None = None  # The cursor of a repository; None while it has no commits.
    branch: str | None = None
    committed_at: datetime | None = None
    web_url: str | None = None
    inputs: dict[str, str] = {}  # Versions of the settings and code that the tables came from.
    tables: dict[str, tuple[Segment, ...]] = {}

    def row_count(self, table: str) -> int:
        return sum(segment.rows - segment.dead_rows for segment in self.tables.get(table, ()))

    def segments(self) -> list[Segment]:
        return [segment for segments in self.tables.values() for segment in segments]


class _Header(msgspec.Struct):
    format: int


def load_manifest(path: Path | str) -> Manifest | None:
    try:
        content = unbroken(Path(path).read_bytes())
        require_format(path, msgspec.json.decode(content, type=_Header).format, FORMAT_VERSION)
        return msgspec.json.decode(content, type=Manifest)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise DamagedError(f"{path} is damaged: run `lorehouse doctor --repair`") from None


def save_manifest(path: Path, manifest: Manifest) -> None:
    write_atomically(path, sealed(manifest))


def marks_of(keys: Iterable[str]) -> bytes:
    """Four bytes for each, from which a reader can tell that a key is not among them."""
    return b"".join(zlib.crc32(key.encode(errors="replace")).to_bytes(4) for key in keys)


def segments_holding(segments: Iterable[Segment], keys: Collection[str]) -> tuple[Segment, ...]:
    """All that hold any of `keys`, and perhaps some others."""
    segments = tuple(segments)
    if all(each.marks is None for each in segments):
        return segments
    wanted = set(memoryview(marks_of(keys)).cast("I"))
    return tuple(
        each
        for each in segments
        if each.marks is None or not wanted.isdisjoint(memoryview(each.marks).cast("I"))
    )


def verify_segment(folder: Path, segment: Segment, *, afresh: bool = True) -> None:
    """Parquet's own checksums leave out the footer and page headers, and DuckDB ignores them."""
    path = f"{folder}/{segment.file}"
    try:
        if (checksum_of(path) if afresh else read_lately(path, checksum_of)) == segment.checksum:
            return
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.EIO):
            raise  # No fault of the file's, so no repair should discard it.
    raise DamagedError(f"{path} is missing or damaged: run `lorehouse doctor --repair`")
