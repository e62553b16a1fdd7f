"""A second copy of a source that no service could send again, for `doctor` to mend it from."""

import shutil
from contextlib import suppress
from pathlib import Path

from warehouse.disk import write_atomically
from warehouse.errors import DamagedError, finds_damage
from warehouse.store.manifest import Manifest, Segment, load_manifest, save_manifest, verify_segment

KINDS_WITH_SPARES = frozenset({"recorded"})


class Spares:
    """Whoever writes holds the source's lock."""

    def __init__(self, folder: Path, data_dir: Path) -> None:
        self._folder, self._data_dir = folder, data_dir
        self._manifest = folder / "manifest.json"

    def keep(self, manifest: Manifest) -> None:
        """Before it is published, so that the copy is never the older of the two."""
        for segment in manifest.segments():
            if not (self._folder / segment.file).exists():
                _copy(segment, self._data_dir, self._folder)
        save_manifest(self._manifest, manifest)

    def renew(self, manifest: Manifest | None) -> None:
        """Start again from a version whose files are whole."""
        shutil.rmtree(self._folder, ignore_errors=True)
        if manifest:
            self.keep(manifest)

    def manifest(self) -> Manifest | None:
        return load_manifest(self._manifest)

    def collect(self, published: set[str]) -> None:
        if not self._manifest.exists():
            return
        with suppress(DamagedError):
            own = self.manifest()
            named = {self._manifest.name, *(each.file for each in own.segments())} if own else set()
            for path in self._folder.iterdir():
                if path.name not in named | published:
                    path.unlink()

    def verify(self) -> None:
        """It is no problem to have none yet: the next version brings them."""
        manifest = self.manifest()
        for segment in manifest.segments() if manifest else ():
            verify_segment(self._folder, segment)

    def exchange(self, manifest: Manifest) -> None:
        """Mend each file from its twin, whichever is whole."""
        for segment in manifest.segments():
            first, second = is_whole(self._data_dir, segment), is_whole(self._folder, segment)
            if first and not second:
                _copy(segment, self._data_dir, self._folder)
            elif second and not first:
                _copy(segment, self._folder, self._data_dir)


def is_whole(folder: Path, segment: Segment) -> bool:
    return not finds_damage(lambda: verify_segment(folder, segment))


def _copy(segment: Segment, origin: Path, target: Path) -> None:
    write_atomically(target / segment.file, (origin / segment.file).read_bytes())
