"""A cache of what is dear to judge. It is safe to delete, and failing to use it is no error."""

import sqlite3
import zlib
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Self, TypeVar

import msgspec

T = TypeVar("T")

VERSION = b"3"  # Raise it when the same code would be judged differently.
MOST_ENTRIES = 50_000
_WAIT_SECONDS = 0.2


class Cache:
    """Opened by the first question, and written once, on leaving its `with`."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._new: dict[bytes, bytes] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if database := self.__dict__.get("_database"):
            with suppress(sqlite3.Error), database:
                if self._new:
                    database.executemany("replace into cache values (?, ?)", self._new.items())
                    oldest = f"(select max(rowid) from cache) - {MOST_ENTRIES}"
                    database.execute(f"delete from cache where rowid < {oldest}")
            database.close()

    def get(self, key: bytes, kind: type[T]) -> T | None:
        with suppress(sqlite3.Error, msgspec.DecodeError):
            query = "select value from cache where key = ?"
            if self._database and (row := self._database.execute(query, [_short(key)]).fetchone()):
                body = row[0][4:] if isinstance(row[0], bytes) else b""
                if row[0] == _sealed(key, body):  # SQLite has no checksums of its own.
                    return msgspec.msgpack.decode(body, type=kind)
        return None

    def put(self, key: bytes, value: object) -> None:
        self._new[_short(key)] = _sealed(key, msgspec.msgpack.encode(value))

    @cached_property
    def _database(self) -> sqlite3.Connection | None:
        database = None
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            database = sqlite3.connect(self._file, _WAIT_SECONDS)
            database.execute("pragma synchronous = off")
            database.execute("create table if not exists cache (key blob unique, value blob)")
        except (OSError, sqlite3.Error) as error:
            if database:
                database.close()
            if type(error) is sqlite3.DatabaseError:  # Damaged, so the next run starts anew.
                with suppress(OSError):
                    self._file.unlink()
            return None
        return database


def _sealed(key: bytes, body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(key)).to_bytes(4) + body


def _short(key: bytes) -> bytes:
    return blake2b(key, digest_size=16, salt=VERSION).digest()
