"""A checkout's files as they are on disk, uncommitted and untracked ones included."""

import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from functools import cached_property

from connectors.git.repository import Checkout, Repository
from warehouse.repos.tree import MOST_FILE_BYTES, TreeEntry


class WorkingTree:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._repository = Repository(checkout.root)
        self._contents: dict[str, bytes] = {}  # Read once, so that an id and its text agree.

    def entries(self) -> list[TreeEntry]:
        return self._entries

    def read(self, entries: Sequence[TreeEntry]) -> Iterator[bytes]:
        committed = self._repository.blobs([x for x in entries if x.path not in self._contents])
        for entry in entries:
            yield self._contents[entry.path] if entry.path in self._contents else next(committed)

    @cached_property
    def _entries(self) -> list[TreeEntry]:
        head, git = self._checkout.head, self._repository
        entries = {each.path: each for each in git.tree(head).entries()} if head else {}
        tracked = ("diff-index", "--name-only", "--ignore-submodules", "-z", head) if head else ()
        listing = git.read(*tracked or ("ls-files", "-z"))
        listing += git.read("ls-files", "--others", "--exclude-standard", "-z")
        for name in filter(None, listing.split(b"\0")):
            path = name.decode(errors="backslashreplace")
            entries.pop(path, None)
            if entry := self._on_disk(path, os.fsdecode(name)):
                entries[path] = entry
        return sorted(entries.values())

    def _on_disk(self, path: str, name: str) -> TreeEntry | None:
        file = self._checkout.root / name
        try:
            status = file.lstat()
            if stat.S_ISLNK(status.st_mode):
                return TreeEntry(
                    path, "symlink", blob_id(self._checkout, bytes(file.readlink())), 0
                )
            if not stat.S_ISREG(status.st_mode):
                return None
            if status.st_size > MOST_FILE_BYTES:
                return TreeEntry(path, "file", f"unread-{status.st_mtime_ns}", status.st_size)
            content = self._contents[path] = file.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return TreeEntry(path, "file", blob_id(self._checkout, content), len(content))


def blob_id(checkout: Checkout, content: bytes) -> str:
    """As git would name it in this checkout."""
    algorithm = "sha256" if len(checkout.head or "") == 64 else "sha1"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content)).hexdigest()
