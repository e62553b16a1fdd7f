"""Opens the code of a place: its working tree, or the commit that is indexed."""

import errno
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from connectors.git.command import GitError
from connectors.git.repository import Checkout, Repository
from connectors.git.working_tree import WorkingTree, blob_id
from connectors.repos import origin_of
from lorehouse.memory.place import Place
from warehouse.errors import DamagedError, LorehouseError, NotIndexedError
from warehouse.memory.code import Code
from warehouse.repos.tree import MOST_FILE_BYTES, TreeEntry
from warehouse.store.manifest import Manifest
from warehouse.store.source import SourceStore

if TYPE_CHECKING:
    from warehouse.graph.facts import Facts
    from warehouse.repos.stored import StoredRepo

_OBJECT_ID = re.compile(r"[0-9a-f]{7,64}")  # Notes are edited by hand, and these reach git.
_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP)


def code_of(place: Place) -> Code:
    past = History(place)
    if place.checkout:
        return _OnDisk(place.checkout, past)
    if not past.indexed:
        raise NotIndexedError(f"{place.repo} is not indexed yet: run `lorehouse sync`")
    commit = past.indexed.commit
    return (commit and past.at(commit)) or Code(lambda: _Stored(place), commit, past)


class History:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._commits: dict[str, Code | None] = {}
        self._contents: dict[str, bytes | None] = {}

    @cached_property
    def repository(self) -> Repository:
        workspace, name, checkout = self._place.workspace, self._place.repo, self._place.checkout
        if checkout:
            return Repository(checkout.root)
        return origin_of(workspace, name, workspace.settings().repo(name)).repository

    @cached_property
    def indexed(self) -> Manifest | None:
        return SourceStore(self._place.workspace, self._place.repo).published()

    def at(self, commit: str) -> Code | None:
        if commit not in self._commits:
            self._commits[commit] = None
            with suppress(GitError):
                if _OBJECT_ID.fullmatch(commit) and (full := self.repository.resolve(commit)):
                    self._commits[commit] = Code(lambda: self.repository.tree(full), full, self)
        return self._commits[commit]

    def content(self, blob: str) -> bytes | None:
        if blob not in self._contents:
            self._contents[blob] = None
            with suppress(GitError):
                if _OBJECT_ID.fullmatch(blob):
                    self._contents[blob] = self.repository.read("cat-file", "blob", blob)
        return self._contents[blob]

    def indexed_facts(self, path: str, blob: str) -> "Facts | None":
        with suppress(KeyError, DamagedError, OSError):
            return self._stored.facts(path, blob) if self._stored else None
        return None

    @cached_property
    def _stored(self) -> "StoredRepo | None":
        from warehouse.repos.inputs import inputs_of

        workspace, name = self._place.workspace, self._place.repo
        wanted = inputs_of(workspace.settings().repo(name))["code"]
        if not self.indexed or self.indexed.inputs.get("code") != wanted:
            return None

        from warehouse.repos.stored import StoredRepo  # It needs pyarrow.

        return StoredRepo(SourceStore(workspace, name).data_dir, self.indexed.tables)


class _OnDisk(Code):
    """Reads and hashes single files itself, so that an unchanged one costs no call to git."""

    def __init__(self, checkout: Checkout, past: History) -> None:
        super().__init__(lambda: WorkingTree(checkout), checkout.head, past)
        self._root = os.path.realpath(checkout.root)
        self._checkout = checkout
        self._blobs: dict[str, str | None] = {}
        self._is_inside: dict[str, bool] = {}

    def blob(self, path: str) -> str | None:
        if path not in self._blobs:
            content = self.content(path)
            if content is None and (file := self._file(path)):
                content = _bytes_of(file[0])  # Too large to hold on to.
            self._blobs[path] = None if content is None else blob_id(self._checkout, content)
        return self._blobs[path]

    def _read(self, paths: Sequence[str]) -> dict[str, bytes | None]:
        found: dict[str, bytes | None] = {}
        for path in paths:
            if (file := self._file(path)) and file[1] <= MOST_FILE_BYTES:
                found[path] = _bytes_of(file[0])
        return found

    def _file(self, path: str) -> tuple[Path, int] | None:
        """With its size. No path leads out of the checkout, into `.git` or through a link."""
        if "\0" in path or not {"", "..", ".git"}.isdisjoint(path.split("/")):
            return None
        file = f"{self._root}/{path}"
        folder = file.rpartition("/")[0]
        if folder not in self._is_inside:
            self._is_inside[folder] = os.path.realpath(folder) == folder
        try:
            status = os.lstat(file) if self._is_inside[folder] else None
        except OSError as error:
            if error.errno in _NOT_THERE:
                return None
            raise _unreadable(file, error) from None
        return (Path(file), status.st_size) if status and stat.S_ISREG(status.st_mode) else None


def _bytes_of(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:  # An editor may be saving it.
        return None
    except OSError as error:
        raise _unreadable(str(file), error) from None


def _unreadable(file: str, error: OSError) -> LorehouseError:
    """Taking it for absent would make its facts invalid."""
    return LorehouseError(f"cannot read {file}: {error.strerror}")


class _Stored:
    """The store's redacted copy, for when git no longer has the indexed commit."""

    def __init__(self, place: Place) -> None:
        from warehouse.store.snapshot import Snapshot

        self._snapshot = Snapshot.newest(place.workspace, [place.repo])

    def entries(self) -> list[TreeEntry]:
        rows = self._snapshot.rows("select path, blob, size from stored_files order by path")
        return [TreeEntry(path, "file", blob, size) for path, blob, size in rows]

    def read(self, entries: Sequence[TreeEntry]) -> Iterator[bytes]:
        from warehouse.store.snapshot import literals

        paths = literals(each.path for each in entries) or "null"
        sql = f"select path, text from stored_files where path in ({paths})"
        texts = dict(self._snapshot.rows(sql))
        return (texts[each.path].encode() for each in entries)
