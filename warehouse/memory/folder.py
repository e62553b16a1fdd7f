"""The files of a notebook. Nothing is read or written through a symbolic link."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from warehouse.disk import write_atomically
from warehouse.errors import InputError
from warehouse.memory.note_names import NOT_NOTES, is_safe


@dataclass(frozen=True, slots=True)
class NoteFolder:
    root: Path  # Trusted, unlike all below it.
    inside: str = ""

    @property
    def path(self) -> Path:
        return self.root / self.inside

    def __truediv__(self, name: str) -> Path:
        """Raises InputError if that would lead outside."""
        if not is_safe(name):
            raise InputError(f"{name!r} is not a path inside the memory folder")
        return self._reach(name)

    def listing(self, *, everything: bool = False) -> dict[str, os.stat_result]:
        """Every file and link, by name. The folders in NOT_NOTES are left out unless asked for."""
        found = {}
        pending = [(str(self._reach("")), "")]
        while pending:
            folder, prefix = pending.pop()
            with suppress(FileNotFoundError), os.scandir(folder) as entries:
                for entry in entries:
                    name = prefix + entry.name
                    if entry.name == ".git" or (name in NOT_NOTES and not everything):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        pending.append((entry.path, f"{name}/"))
                        continue
                    try:
                        found[name] = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue  # A writer's draft.
        return found

    def files(self) -> dict[str, bytes]:
        names = filter(is_safe, self.listing(everything=True))
        plain = (name for name in names if not (self.path / name).is_symlink())
        return {name: content for name in plain if (content := self.read(name)) is not None}

    def read(self, name: str) -> bytes | None:
        path = self / name
        try:
            return path.read_bytes() if path.is_file() else None
        except FileNotFoundError:
            return None

    def change(self, files: Mapping[str, bytes | None]) -> None:
        """In the order given, but deleting (None) last, so that a crash leaves too much."""
        paths = {name: self / name for name in files}
        for name, content in files.items():
            if content is not None:
                write_atomically(paths[name], content)
        for name in (name for name, content in files.items() if content is None):
            paths[name].unlink(missing_ok=True)
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (self.path / parent).rmdir()

    def _reach(self, name: str) -> Path:
        path = self.root
        for part in filter(None, f"{self.inside}/{name}".split("/")):
            path /= part
            if path.is_symlink():
                raise InputError(f"{path} is a symbolic link, which memory never follows")
        return path
