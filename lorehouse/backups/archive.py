"""The backup file: a tar archive of a header, the workspace's files, and their checksums."""

import errno
import gzip
import hashlib
import io
import os
import stat
import tarfile
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TypeVar

import msgspec

from warehouse.errors import DamagedError, InputError
from warehouse.formats import require_format

T = TypeVar("T")

FORMAT_VERSION = 1

# The members, in their order.
_HEADER = "lorehouse-backup.json"
_WORKSPACE = "workspace/"
_SUMMARY = "summary.json"
_CHECKSUMS = "SHA256SUMS"

_BLOCK_BYTES = 1 << 20
_MOST_JSON_BYTES = 16 << 20
_GZIP_MARK = b"\x1f"
# tarfile lets the last few through when the numbers in a header make no sense.
_SYMPTOMS = (
    *(tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError),
    *(ValueError, OverflowError, RecursionError),
)


class Header(msgspec.Struct, frozen=True):
    format: int


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    created_at: datetime
    lorehouse: str  # The release that made it.
    files: int
    bytes: int  # Of those files.
    damage: list[str] = []


class Writer:
    def __init__(self, tar: tarfile.TarFile, checksums: IO[bytes]) -> None:
        self.files = self.bytes = 0
        self._tar, self._checksums = tar, checksums
        self._add_json(_HEADER, Header(FORMAT_VERSION))

    def add(self, name: str, path: Path) -> None:
        """A file or a folder's own entry. Nothing may change it meanwhile."""
        found = path.stat()
        member = _member(_WORKSPACE + name, found.st_mode, found.st_mtime)
        if stat.S_ISDIR(found.st_mode):
            member.type = tarfile.DIRTYPE
            self._add(member, None, None)
            return
        member.size = found.st_size
        with path.open("rb") as file:
            self._add(member, file, hashlib.file_digest(file, "sha256").hexdigest())
        self.files += 1
        self.bytes += member.size

    def finish(self, summary: Summary) -> None:
        self._add_json(_SUMMARY, summary)
        member = _member(_CHECKSUMS, 0o600, time.time(), self._checksums.tell())
        self._checksums.seek(0)
        self._tar.addfile(member, self._checksums)

    def _add_json(self, name: str, value: object) -> None:
        content = msgspec.json.format(msgspec.json.encode(value)) + b"\n"
        member = _member(name, 0o600, time.time(), len(content))
        self._add(member, io.BytesIO(content), hashlib.sha256(content).hexdigest())

    def _add(self, member: tarfile.TarInfo, content: IO[bytes] | None, digest: str | None) -> None:
        if content:
            content.seek(0)
        self._tar.addfile(member, content)
        _forget_members(self._tar)
        self._checksums.write(_checksum_line(member.name, digest))


@contextmanager
def writing(path: Path, *, compressed: bool) -> Iterator[Writer]:
    """Into a new file that only its owner can read."""
    with ExitStack() as stack:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        file: IO[bytes] | gzip.GzipFile = stack.enter_context(os.fdopen(descriptor, "wb"))
        if compressed:
            file = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=3, fileobj=file))
        tar = stack.enter_context(tarfile.TarFile(mode="w", fileobj=file, copybufsize=_BLOCK_BYTES))
        yield Writer(tar, stack.enter_context(TemporaryFile(dir=path.parent)))


def is_backup(path: Path) -> bool:
    """By its beginning alone."""
    try:
        with _reading(path):
            return True
    except (InputError, DamagedError):
        return False


def unpack(path: Path, folder: Path) -> Summary:
    """Into `folder`, which it creates. If it raises, what is there must not be used."""
    folder.mkdir(mode=0o700)
    with _reading(path) as (tar, first_line), TemporaryFile(dir=folder) as checksums:
        checksums.write(first_line)
        while (member := _next(tar)).name != _SUMMARY:
            target = folder / _inner_name(member, path)
            try:
                checksums.write(_checksum_line(member.name, _extract(tar, member, target)))
            except (FileExistsError, NotADirectoryError):
                raise ValueError(f"it holds {member.name!r} twice") from None
            except OSError as error:
                if error.errno != errno.ENAMETOOLONG:
                    raise
                raise InputError(f"{path} holds a name that is too long for this disk") from None
        summary, line = _read_json(tar, member, Summary)
        checksums.write(line)
        checksums.seek(0)
        if (member := _next(tar)).name != _CHECKSUMS:
            raise ValueError("its checksums are missing")
        _compare(checksums, _content(tar, member))
        if tar.next():
            raise ValueError("something follows its checksums")
    return summary


@contextmanager
def _reading(path: Path) -> Iterator[tuple[tarfile.TarFile, bytes]]:
    """The archive after its header, and the header's line of the checksums."""
    with ExitStack() as stack:
        raw = stack.enter_context(path.open("rb"))
        is_compressed = raw.peek(1).startswith(_GZIP_MARK)
        file = stack.enter_context(gzip.GzipFile(fileobj=raw)) if is_compressed else raw
        try:
            tar = stack.enter_context(tarfile.open(fileobj=file, mode="r|", bufsize=1 << 16))
            member = _next(tar)
        except _SYMPTOMS:
            member = None
        if not member or member.name != _HEADER:
            raise InputError(f"{path} is not a lorehouse backup")
        try:
            header, line = _read_json(tar, member, Header)
            require_format(path, header.format, FORMAT_VERSION)
            yield tar, line
        except _SYMPTOMS as error:
            raise DamagedError(f"{path} is damaged or cut short: {error}") from None


def _next(tar: tarfile.TarFile) -> tarfile.TarInfo:
    if (member := tar.next()) is None:
        raise EOFError("it ends before its checksums")
    _forget_members(tar)
    return member


def _forget_members(tar: tarfile.TarFile) -> None:
    """tarfile would keep every header in memory."""
    tar.members.clear()  # type: ignore[attr-defined]


def _inner_name(member: tarfile.TarInfo, archive: Path) -> str:
    """Links are never unpacked, so a name is all that could lead outside."""
    name = member.name.removeprefix(_WORKSPACE)
    if name == member.name or {"", ".", ".."}.intersection(name.split("/")):
        raise DamagedError(f"{archive} holds {member.name!r}, which is outside the workspace")
    return name


def _content(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    is_plain = member.type == tarfile.REGTYPE and not member.issparse() and member.size >= 0
    if not is_plain or not (content := tar.extractfile(member)):
        raise ValueError(f"{member.name!r} is not a plain file")
    return content


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, target: Path) -> str | None:
    """Returns a file's digest."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if member.isdir():
        target.mkdir(exist_ok=True)
        target.chmod(member.mode & 0o777 | stat.S_IRWXU)
        return None
    content, digest = _content(tar, member), hashlib.sha256()
    with target.open("xb") as file:
        while block := content.read(_BLOCK_BYTES):
            digest.update(block)
            file.write(block)
    target.chmod(member.mode & 0o777 | stat.S_IRUSR)
    os.utime(target, (member.mtime, member.mtime))
    return digest.hexdigest()


def _read_json(tar: tarfile.TarFile, member: tarfile.TarInfo, kind: type[T]) -> tuple[T, bytes]:
    content = _content(tar, member).read(_MOST_JSON_BYTES)
    try:
        value = msgspec.json.decode(content, type=kind)
    except msgspec.DecodeError:
        raise ValueError(f"{member.name} cannot be read") from None
    return value, _checksum_line(member.name, hashlib.sha256(content).hexdigest())


def _compare(found: IO[bytes], listed: IO[bytes]) -> None:
    lines = iter(lambda: listed.readline(_BLOCK_BYTES), b"")
    for ours, theirs in zip_longest(found, lines):
        if ours != theirs:
            name = (ours or theirs).partition(b"  ")[2].decode(errors="replace").strip()
            raise ValueError(f"{name!r} does not match its checksum")


def _checksum_line(name: str, digest: str | None) -> bytes:
    """As `sha256sum` writes it. A folder is a comment, so that losing an empty one is noticed."""
    escaped = name.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
    start = "#" if digest is None else "\\" * (escaped != name) + digest
    return os.fsencode(f"{start}  {escaped}\n")


def _member(name: str, mode: int, modified: float, size: int = 0) -> tarfile.TarInfo:
    """It names no owner: whoever restores it owns it."""
    member = tarfile.TarInfo(name)
    member.mode, member.mtime, member.size = mode & 0o777, int(modified), size
    return member
