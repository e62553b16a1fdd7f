"""Checksums, so that bytes which changed on the disk give an error and never a wrong answer."""

import os
import time
import zlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

TRUST_SECONDS = 600  # A failing disk changes bytes without changing a file's times.

_BLOCK_BYTES = 1 << 20
_FILES_REMEMBERED = 1 << 15
_SEAL = b',"crc":"%08x"}'
_SEAL_START, _SEAL_BYTES = b',"crc":"', len(_SEAL % 0)


def checksum_of(path: Path | str, length: int | None = None) -> int:
    """The CRC-32 of a file, or of its first `length` bytes."""
    checksum = 0
    with Path(path).open("rb", buffering=0) as file:
        left = os.fstat(file.fileno()).st_size if length is None else length
        while left > 0 and (block := file.read(min(left, _BLOCK_BYTES))):
            checksum, left = zlib.crc32(block, checksum), left - len(block)
    return checksum


def read_lately(path: Path | str, read: Callable[[Path | str], T]) -> T:
    """Reads the file only if it has changed since this process did, or that is a while ago."""
    status = os.stat(path)  # noqa: PTH116 (Every query comes here for each of its files.)
    changed = status.st_ctime_ns
    tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
    if abs(time.time_ns() - changed) < tick:  # It could change again without its times showing it.
        return read(path)
    state = (status.st_ino, status.st_size, changed, time.monotonic() // TRUST_SECONDS)
    slot = _last_reading(path, read)
    seen: tuple[object, T] = slot[0]
    if seen[0] != state:
        seen = slot[0] = state, read(path)
    return seen[1]


@lru_cache(_FILES_REMEMBERED)
def _last_reading(path: Path | str, read: object) -> list[tuple[object, Any]]:
    """One for each file, so that a long-lived process holds no replaced manifests."""
    return [(None, None)]


def sealed(value: msgspec.Struct) -> bytes:
    """As a JSON object whose last field is a checksum of the rest."""
    body = msgspec.json.encode(value)[:-1]
    return body + _SEAL % zlib.crc32(body)


def unbroken(content: bytes) -> bytes:
    """Raises DecodeError if the seal does not fit. Files from before seals have none, and pass."""
    body, seal = memoryview(content)[:-_SEAL_BYTES], content[-_SEAL_BYTES:]
    if seal.startswith(_SEAL_START) and seal != _SEAL % zlib.crc32(body):
        raise msgspec.DecodeError("it fails its checksum")
    return content
