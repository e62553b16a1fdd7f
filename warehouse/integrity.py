"""Checksums, so that bytes which changed on the disk give an error and never a wrong answer."""

import os
import time
import zlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import msgspec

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


def recent_checksum(path: Path | str, compute: Callable[[Path | str], int] = checksum_of) -> int:
    """Reads the file only if it has changed since this process did, or that is a while ago."""
    status = os.stat(path)  # noqa: PTH116 (Every query comes here for each of its files.)
    changed = status.st_ctime_ns
    tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
    if abs(time.time_ns() - changed) < tick:  # It could change again without its times showing it.
        return compute(path)
    period = time.monotonic() // TRUST_SECONDS
    return _remembered(path, compute, (status.st_ino, status.st_size, changed, period))


@lru_cache(_FILES_REMEMBERED)
def _remembered(path: Path | str, compute: Callable[[Path | str], int], state: object) -> int:
    return compute(path)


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
