"""The files that differ from a commit: in another commit, on disk, or after a diff."""

import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from connectors.git import command
from connectors.git.command import failure
from connectors.git.repository import Repository
from warehouse.errors import InputError
from warehouse.repos.tree import MOST_FILE_BYTES, TreeEntry
from warehouse.selection.leads import FileChange
from warehouse.text.decoding import NotTextError, decode

_RAW = ("--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty")
_ABSENT, _LINK, _SUBMODULE = "000000", "120000", "160000"
_SHA256_LENGTH = 64
_BLOBS = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
_BODILESS = re.compile(rb"^(rename to|copy to|new mode) ", re.MULTILINE)
_EMPTY_BLOBS = [hashlib.new(name, b"blob 0\0").hexdigest() for name in ("sha1", "sha256")]


class _Side(NamedTuple):
    mode: str
    content: bytes | None  # None if it is not read.


def changes_between(
    repository: Repository, old: str, new: str, only: Sequence[str] = ()
) -> list[FileChange]:
    if old == new:
        return []
    paths = (f":(literal){path}" for path in only)
    return _changes(repository, repository.read("diff-tree", "-r", *_RAW, old, new, "--", *paths))


def changes_on_disk(repository: Repository, old: str) -> list[FileChange]:
    """Uncommitted and untracked files included."""
    listing = repository.read("diff-index", *_RAW, old, "--")
    others = repository.read("ls-files", "--others", "--exclude-standard", "-z")
    changes = _changes(repository, listing)
    for name in filter(None, others.split(b"\0")):
        change = _change(name, _Side(_ABSENT, None), _on_disk(repository, name))
        changes += [change._replace(is_tracked=False)] if change else []
    return changes


@contextmanager
def applied(repository: Repository, base: str, diff: str) -> Iterator[tuple[Repository, str]]:
    """A scratch repository that borrows this one's objects, and the tree that `diff` gives."""
    try:
        content = diff.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise InputError("the diff holds half of a surrogate pair, which no file can") from None
    objects = repository.read("rev-parse", "--path-format=absolute", "--git-path", "objects")
    hashing = "sha256" if len(base) == _SHA256_LENGTH else "sha1"
    with tempfile.TemporaryDirectory(prefix="lorehouse-") as folder:
        scratch, patch = Repository(Path(folder, "git")), Path(folder, "patch")
        patch.write_bytes(content)
        creation = ["init", "--bare", "--template=", f"--object-format={hashing}"]
        _must("make a scratch repository", [*creation, str(scratch.path)])
        (scratch.path / "objects/info/alternates").write_bytes(objects)
        scratch.read("read-tree", base)
        application = ["apply", "--cached", "--whitespace=nowarn", str(patch)]
        outcome = command.run(["-C", str(scratch.path), *application])
        if outcome.status != 0:
            raise InputError(str(failure(f"apply the diff to {base[:7]}", outcome)))
        tree = scratch.read("write-tree").decode().strip()
        if _is_cut_short(content, scratch, base, tree):
            raise InputError("the diff is cut short: send all that `git diff` printed")
        yield scratch, tree


def _is_cut_short(diff: bytes, repository: Repository, base: str, tree: str) -> bool:
    """git accepts a diff that ends between two hunks, or within a file's header."""
    last = diff.rpartition(b"\ndiff --git ")[2]
    header = re.split(rb"\n(?:@@ |GIT binary patch|Binary files )", last, maxsplit=1)
    blobs = _BLOBS.search(header[0])
    if len(header) == 1:  # Only a rename, a copy, a new mode and an empty file have no body.
        is_empty = blobs and all(_is_nothing(each.decode()) for each in blobs.groups())
        return not (is_empty if blobs else _BODILESS.search(last))
    if not blobs:
        return False
    listing = repository.read("diff-tree", "-r", *_RAW, base, tree).split(b"\0")[:-1:2]
    old, new = blobs.groups()
    # The file was as the diff says, and it has changed, but no file has become what it says.
    sides = [details.split()[2:4] for details in listing]
    is_started = old.strip(b"0") and any(before.startswith(old) for before, _ in sides)
    return bool(is_started) and not any(after.startswith(new) for _, after in sides)


def _is_nothing(blob: str) -> bool:
    return not blob.strip("0") or any(each.startswith(blob) for each in _EMPTY_BLOBS)


def _must(action: str, words: list[str]) -> None:
    outcome = command.run(words)
    if outcome.status != 0:
        raise failure(action, outcome)


def _changes(repository: Repository, listing: bytes) -> list[FileChange]:
    fields = listing.split(b"\0")
    records = [
        (name, details.decode().removeprefix(":").split())
        for details, name in zip(fields[::2], fields[1::2], strict=False)
    ]
    stored = {
        blob: TreeEntry(os.fsdecode(name), "file", blob, 0)
        for name, (*modes, old, new, _) in records
        for mode, blob in zip(modes, (old, new), strict=True)
        if mode != _SUBMODULE and blob.strip("0")
    }
    contents = {
        blob: content
        for blob, content in zip(stored, repository.blobs(list(stored.values())), strict=True)
        if len(content) <= MOST_FILE_BYTES
    }
    changes = []
    for name, (old_mode, new_mode, old, new, _) in records:
        is_on_disk = new_mode not in (_ABSENT, _SUBMODULE) and new not in stored
        after = _on_disk(repository, name) if is_on_disk else _Side(new_mode, contents.get(new))
        changes.append(_change(name, _Side(old_mode, contents.get(old)), after))
    return [change for change in changes if change]


def _on_disk(repository: Repository, name: bytes) -> _Side:
    file = repository.path / os.fsdecode(name)
    try:
        status = file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return _Side(_ABSENT, None)
    if stat.S_ISLNK(status.st_mode):
        return _Side(_LINK, bytes(file.readlink()))
    is_read = stat.S_ISREG(status.st_mode) and status.st_size <= MOST_FILE_BYTES
    mode = "100755" if status.st_mode & stat.S_IXUSR else "100644"
    return _Side(mode, file.read_bytes() if is_read else None)


def _change(name: bytes, old: _Side, new: _Side) -> FileChange | None:
    if old == new and (old.content is not None or old.mode == _ABSENT):
        return None  # Only touched.
    path = name.decode(errors="backslashreplace")
    try:
        return FileChange(path, _text(old), _text(new))
    except NotTextError:
        before, after = (None if side.mode == _ABSENT else "" for side in (old, new))
        return FileChange(path, before, after, is_text=False)


def _text(side: _Side) -> str | None:
    if side.mode == _ABSENT:
        return None
    if side.content is None or side.mode == _LINK:
        raise NotTextError("not a file of text")
    return decode(side.content)
