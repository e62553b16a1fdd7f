"""Lists and opens the documents below a folder, and nothing outside it."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from connectors.documents import MOST_BYTES, TOO_LARGE, UnreadableError, is_readable
from warehouse.errors import LorehouseError

_IGNORED_PREFIXES = (".", "~$")  # Office marks an open file with a namesake that starts so.
_IGNORED_FOLDERS = frozenset({"node_modules", "__MACOSX", "__pycache__", "$RECYCLE.BIN"})
_OTHER_DOCUMENTS = (".doc", ".xls", ".ppt", ".odt", ".ods", ".odp", ".rtf")


class Entry(NamedTuple):
    path: str  # Below the root. That of a folder which could not be listed ends in "/".
    file: Path  # With no link in it.
    status: os.stat_result | None = None
    problem: str = ""

    @property
    def stamp(self) -> str:
        """The change time moves even when a program puts the modification time back."""
        at = self.status
        return f"{at.st_size} {at.st_mtime_ns} {at.st_ctime_ns}" if at else self.problem


def list_folder(root: Path) -> dict[str, Entry]:
    """Opens no file."""
    entries: dict[str, Entry] = {}
    waiting = [root]
    while waiting:
        folder = waiting.pop()
        try:
            entries |= {each.path: each for each in _entries_in(root, folder, waiting)}
        except OSError as error:
            if folder == root:
                raise LorehouseError(f"cannot read the folder {root}: {error.strerror}") from None
            path = f"{_shown(root, folder)}/"
            entries[path] = Entry(path, folder, problem=f"cannot be listed: {error.strerror}")
    return entries


def content_of(entry: Entry) -> bytes | None:
    """None if the file is no longer the one that was listed."""
    if entry.status is None:
        raise UnreadableError(entry.problem)
    if entry.status.st_size > MOST_BYTES:
        raise UnreadableError(TOO_LARGE)
    try:
        # Without O_NONBLOCK, a pipe put in its place would hang the sync.
        with os.fdopen(os.open(entry.file, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            is_same = os.path.samestat(os.fstat(file.fileno()), entry.status)
            return file.read(MOST_BYTES + 1) if is_same else None
    except FileNotFoundError:
        return None
    except PermissionError:
        raise UnreadableError("permission denied") from None
    except OSError as error:  # The disk's fault, not the file's, so the next sync tries again.
        raise LorehouseError(f"cannot read {entry.path}: {error.strerror}") from None


def _entries_in(root: Path, folder: Path, waiting: list[Path]) -> Iterator[Entry]:
    for child in list(os.scandir(folder)):
        if child.name.startswith(_IGNORED_PREFIXES) or child.name in _IGNORED_FOLDERS:
            continue
        file = folder / child.name
        if child.is_dir(follow_symlinks=False):
            waiting.append(file)
            continue
        path, is_wanted = _shown(root, file), is_readable(child.name)
        if child.is_symlink():
            file = Path(os.path.realpath(file))
        if not file.is_relative_to(root):
            if is_wanted or os.access(f"{file}/.", os.F_OK):
                yield Entry(path, file, problem="a link that leads outside the folder")
        elif child.name.lower().endswith(_OTHER_DOCUMENTS):
            yield Entry(path, file, problem="not a format that can be read: save it as PDF")
        elif is_wanted:
            try:
                status = file.lstat()
            except (FileNotFoundError, NotADirectoryError):
                continue
            if stat.S_ISREG(status.st_mode):
                yield Entry(path, file, status)


def _shown(root: Path, file: Path) -> str:
    """A name need not be UTF-8, but a path in the store must."""
    return os.fsencode(file.relative_to(root)).decode(errors="backslashreplace")
