"""A private copy of part of a workspace, which each pass brings up to date with what changed."""

import os
import shutil
import sqlite3
import stat
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from warehouse.errors import LorehouseError
from warehouse.workspace import Workspace

_WAIT_SECONDS = 30
_GONE = (FileNotFoundError, NotADirectoryError)


class Copy:
    """Names are paths within the workspace."""

    def __init__(self, original: Workspace, folder: Path, left_out: Callable[[str], bool]) -> None:
        self.original, self.workspace = original, Workspace(folder)
        self.passed_over: set[str] = set()  # Symbolic links, sockets and the like.
        self._left_out = left_out
        self._marks: dict[str, tuple[int, ...]] = {}  # Of each original, just before it was read.

    def children(self, name: str = "") -> list[str]:
        path = self.original.home / name
        _require_target(path)
        try:
            found = [f"{name}/{each.name}".removeprefix("/") for each in path.iterdir()]
        except _GONE:
            return []
        # A git repository's objects come after the refs that need them.
        kept = (each for each in found if not self._left_out(each))
        return sorted(kept, key=lambda each: (each.endswith("/objects"), each))

    def refresh(self, name: str, where: Callable[[str], bool] = lambda name: True) -> bool:
        """Copies a file, or the files in a folder for which `where` holds. True if any differed."""
        _require_target(self.original.home / name)
        present, differed = set(), False
        for each, found in self._walk(name, follow=True):
            is_folder = stat.S_ISDIR(found.st_mode)
            present.add(each)
            mark = () if is_folder else (found.st_ino, found.st_size, found.st_ctime_ns)
            if (is_folder or where(each)) and self._marks.get(each) != mark:
                self._take(each, found, mark)
                differed = True
        within = (each for each in self._marks if f"{each}/".startswith(f"{name}/"))
        gone = [each for each in within if each not in present]
        for each in gone:
            self.drop(each)
        return differed or bool(gone)

    def names(self) -> list[str]:
        return sorted(self._marks)

    def drop(self, name: str) -> None:
        self._marks.pop(name, None)
        path = self.workspace.home / name
        with suppress(*_GONE):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def clear(self) -> None:
        self._marks.clear()
        with suppress(FileNotFoundError):
            shutil.rmtree(self.workspace.home)

    def _walk(self, name: str, *, follow: bool = False) -> Iterator[tuple[str, os.stat_result]]:
        try:
            found = (self.original.home / name).stat(follow_symlinks=follow)
        except _GONE:
            return
        if stat.S_ISREG(found.st_mode):
            yield name, found
        elif stat.S_ISDIR(found.st_mode):
            yield name, found
            for child in self.children(name):
                yield from self._walk(child)
        else:
            self.passed_over.add(name)

    def _take(self, name: str, found: os.stat_result, mark: tuple[int, ...]) -> None:
        source, target = self.original.home / name, self.workspace.home / name
        self.drop(name)
        target.parent.mkdir(parents=True, exist_ok=True)
        if stat.S_ISDIR(found.st_mode):
            target.mkdir()
            target.chmod(stat.S_IMODE(found.st_mode) | stat.S_IRWXU)
        else:
            try:
                if not (is_database(name) and _copied_database(source, target)):
                    shutil.copyfile(source, target)
            except (*_GONE, IsADirectoryError):
                return
            target.chmod(stat.S_IMODE(found.st_mode))
            os.utime(target, ns=(found.st_atime_ns, found.st_mtime_ns))
        self._marks[name] = mark


def is_database(name: str) -> bool:
    """What people put among the notes is theirs, whatever its name."""
    return name.endswith(".sqlite") and not name.startswith(("memory/", "damaged/"))


def _copied_database(source: Path, target: Path) -> bool:
    """False if it is too damaged to open."""
    try:
        with (
            closing(sqlite3.connect(f"{source.as_uri()}?mode=rw", _WAIT_SECONDS, uri=True)) as live,
            closing(sqlite3.connect(target)) as copy,
        ):
            live.execute("begin")  # Gives up in time, where `backup` would wait for ever.
            live.execute("pragma schema_version").fetchall()
            copy.execute("pragma synchronous = off")  # Writers wait, and not for our disk too.
            live.backup(copy)
    except sqlite3.OperationalError as error:
        raise LorehouseError(f"cannot copy {source}: {error}") from error
    except sqlite3.DatabaseError:
        return False
    return True


def _require_target(path: Path) -> None:
    """A link to a disk that is not mounted must not pass for an empty folder."""
    if path.is_symlink() and not path.exists():
        raise LorehouseError(f"{path} is a link to {path.readlink()}, which does not exist")
