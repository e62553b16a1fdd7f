"""One source's folder in the store: its manifests, and the Parquet files they name."""

import os
import shutil
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

import msgspec

from warehouse.disk import flush, read_or_none, write_atomically
from warehouse.errors import DamagedError
from warehouse.integrity import read_lately
from warehouse.store.manifest import Manifest, Segment, load_manifest, save_manifest
from warehouse.store.spares import KINDS_WITH_SPARES, Spares
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

GRACE_SECONDS = 600

_PUBLISHED, _STAGED, _FAILURE = "manifest.json", "staged.json", "failure.json"
_WITHHELD = "withheld"


class Failure(msgspec.Struct, frozen=True):
    message: str
    at: datetime


class SourceStore:
    """Reading takes no lock. Whoever writes must hold `lock()`."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace = workspace
        self.name = name

    # Each question opens every source's store, so a path is built only when it is used.
    @cached_property
    def folder(self) -> Path:
        return self.workspace.store_dir / self.name

    @cached_property
    def data_dir(self) -> Path:
        return self.folder / "data"

    @property
    def spares(self) -> Spares:
        return Spares(self.folder / "spare", self.data_dir)

    def lock(self) -> AbstractContextManager[None]:
        return self.workspace.lock(f"source-{self.name}")

    def published(self) -> Manifest | None:
        return load_manifest(self.folder / _PUBLISHED)

    def shown(self) -> Manifest | None:
        """What readers get: nothing, from `withhold` until a sync succeeds."""
        folder = f"{self.workspace.store_dir}/{self.name}"
        try:
            manifest = read_lately(f"{folder}/{_PUBLISHED}", load_manifest)
        except FileNotFoundError:
            return None
        is_service = manifest and manifest.kind != "repo"
        is_withheld = is_service and os.access(f"{folder}/{_WITHHELD}", os.F_OK)
        return None if is_withheld else manifest

    def withhold(self, reason: str) -> None:
        """For a service's tables that are about to lose rows. Part of them would mislead."""
        self.record_failure(reason)
        write_atomically(self.folder / _WITHHELD, b"")

    def staged(self) -> Manifest | None:
        return load_manifest(self.folder / _STAGED)

    def scan(
        self,
        manifest: Manifest | None,
        table: str,
        columns: Sequence[str],
        keys: Collection[str] | None = None,
    ) -> "pa.Table":
        """The live rows of a table, or only those of `keys`."""
        from warehouse.store.parquet import read_segments  # Readers do without pyarrow.

        segments = manifest.tables.get(table, ()) if manifest else ()
        return read_segments(self.data_dir, table, segments, columns, keys)

    def stage(self, manifest: Manifest) -> None:
        """Hand a half-built version to the next step. Readers do not see it."""
        self._save_after_data(manifest, staged=True)

    def unstage(self) -> None:
        (self.folder / _STAGED).unlink(missing_ok=True)

    def publish(self, manifest: Manifest) -> None:
        """Show readers the whole of a new version at once."""
        previous = self.published()
        for file in _files_of(previous) - _files_of(manifest):
            with suppress(FileNotFoundError):
                os.utime(self.data_dir / file)  # Its grace period starts now.
        if manifest.kind in KINDS_WITH_SPARES:
            self.spares.keep(manifest)
        self._save_after_data(manifest, staged=False)
        self.unstage()
        self.spares.collect(_files_of(manifest))
        self.collect()

    def restore_manifest(self) -> bool:
        """In place of one that is damaged. False if there is no spare that can be read."""
        with suppress(DamagedError):
            if manifest := self.spares.manifest():
                self.spares.exchange(manifest)
                self._save_after_data(manifest, staged=False)
                return True
        return False

    def garbage(self, grace_seconds: float = GRACE_SECONDS) -> Iterator[Path]:
        """The files that no manifest has named for `grace_seconds`."""
        named = _files_of(self.published()) | _files_of(self.staged())
        cutoff = time.time() - grace_seconds
        entries: list[Path | os.DirEntry[str]] = [*self.folder.glob(".*.tmp")]
        with suppress(FileNotFoundError):
            entries += os.scandir(self.data_dir)  # A burst of builds leaves thousands.
        for entry in entries:
            with suppress(FileNotFoundError):
                if entry.name not in named and entry.stat().st_mtime <= cutoff:
                    yield Path(entry)

    def collect(self, grace_seconds: float = GRACE_SECONDS) -> None:
        for path in self.garbage(grace_seconds):
            path.unlink(missing_ok=True)
        self.collect_caches()

    def cache_of(self, segment: Segment) -> Path:
        """Where readers may keep what they derive from a segment, without the lock."""
        return self.folder / "cache" / f"{quote(segment.file, safe='')}.cache"

    def collect_caches(self) -> None:
        """A cache lasts as long as its segment. This needs no lock either."""
        for path in (self.folder / "cache").glob("*.cache"):
            if not (self.data_dir / unquote(path.stem)).exists():
                path.unlink(missing_ok=True)

    def delete(self) -> None:
        # Manifests go first, so that a crash leaves none that names a missing file.
        self.unstage()
        (self.folder / _PUBLISHED).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder)

    def last_failure(self) -> Failure | None:
        return read_or_none(self.folder / _FAILURE, Failure)

    def record_failure(self, message: str) -> None:
        failure = Failure(message, datetime.now(UTC))
        write_atomically(self.folder / _FAILURE, msgspec.json.encode(failure))

    def clear_failure(self) -> None:
        (self.folder / _WITHHELD).unlink(missing_ok=True)
        (self.folder / _FAILURE).unlink(missing_ok=True)

    def _save_after_data(self, manifest: Manifest, *, staged: bool) -> None:
        self.data_dir.mkdir(parents=True, exist_ok=True)
        flush(self.data_dir)
        save_manifest(self.folder / (_STAGED if staged else _PUBLISHED), manifest)


def _files_of(manifest: Manifest | None) -> set[str]:
    return {segment.file for segment in manifest.segments()} if manifest else set()
