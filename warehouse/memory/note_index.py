"""A SQLite copy of the notes, for finding facts without reading them all. Safe to delete."""

import os
import sqlite3
import stat
import time
import weakref
import zlib
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from warehouse.errors import LorehouseError
from warehouse.integrity import read_lately
from warehouse.memory.facts import Fact, redacted
from warehouse.memory.folder import NoteFolder
from warehouse.memory.note_names import folded, is_note, is_overview, is_safe
from warehouse.memory.notes import Note, Problem, read_note
from warehouse.memory.reconciling import last_touched

_VERSION = 3  # Raise it when the same notes would give other rows.
_WAIT_SECONDS = 120
_TABLES = (
    "state (listing, version, problems)",
    "notes (name primary key, folded, stamp, digest, overview, problems)",
    "facts (row integer primary key, id, note, touched, body)",
    "anchors (row, path, symbol)",
    "contradictions (row, target)",
)
_INDEXES = (
    *("notes (folded)", "facts (id)", "facts (note)", "anchors (row)", "anchors (path, symbol)"),
    *("contradictions (row)", "contradictions (target)"),
)


class NoteIndex:
    """Catches up with the folder before its first query, and after `expire`."""

    def __init__(self, folder: NoteFolder, file: Path) -> None:
        self._folder = folder
        self._file = file.with_name(f"{file.name}.{_VERSION}.sqlite")
        self._seal = self._file.with_suffix(".crc")
        self._database: sqlite3.Connection | None = None
        self._is_current = False

    def expire(self) -> None:
        self._is_current = False

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            return self._rows(query, values)
        except (sqlite3.DatabaseError, PermissionError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise LorehouseError(f"cannot use {self._file}: {error}") from None
        # It is damaged, or on a disk that we cannot write. The next reader builds it afresh.
        self.discard()
        self._database = self._connect(":memory:")
        return self._rows(query, values)

    def discard(self) -> None:
        self._database, self._is_current = None, False
        with suppress(OSError):
            self._seal.unlink(missing_ok=True)
            self._file.unlink()

    def _rows(self, query: str, values: Sequence[object]) -> list[Any]:
        if self._database is None:
            self._database = self._connect(self._location())
        if not self._is_current:
            is_on_disk = any(file for *_, file in self._database.execute("pragma database_list"))
            if is_on_disk:
                self._check_seal()
            if self._catch_up(self._database) and is_on_disk:
                with suppress(OSError):
                    self._seal.write_bytes(_state_of(self._file).to_bytes(8))
            self._is_current = True
        return self._database.execute(query, values).fetchall()

    def _check_seal(self) -> None:
        """SQLite has no checksums. A seal of another transaction, or none, says nothing."""
        with suppress(OSError):
            kept, found = (
                self._seal.read_bytes(),
                read_lately(self._file, _state_of).to_bytes(8),
            )
            if kept[:4] == found[:4] and kept != found:
                raise sqlite3.DatabaseError("it fails its checksum")

    def _location(self) -> str:
        if self._folder.path.is_dir():
            with suppress(OSError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                return str(self._file)
        return ":memory:"

    def _connect(self, location: str) -> sqlite3.Connection:
        database = sqlite3.connect(
            location, _WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, database.close)
        if not database.execute("select 1 from sqlite_master where name = 'words'").fetchall():
            statements = [
                *(f"create table if not exists {table}" for table in _TABLES),
                *(f"create index if not exists i{n} on {on}" for n, on in enumerate(_INDEXES)),
                "create virtual table if not exists words using fts5 (text, place)",
            ]
            database.executescript(f"begin immediate; {'; '.join(statements)}; commit")
        return database

    def _catch_up(self, database: sqlite3.Connection) -> bool:
        """False if there was nothing to do."""
        known = database.execute("select listing from state").fetchall()
        if known == [(_summary(self._stamps()),)]:
            return False
        database.execute("begin immediate")
        with database:
            stamps = self._stamps()  # Again, now that no other process can overtake us.
            stored = {
                name: (stamp, digest)
                for name, stamp, digest in database.execute("select name, stamp, digest from notes")
            }
            for name in stored.keys() - stamps.keys():
                _forget(database, name)
            for name, stamp in stamps.items():
                old_stamp, old_digest = stored.get(name, (None, None))
                if stamp != old_stamp:
                    self._read(database, name, stamp, old_digest)
            digests = dict(database.execute("select name, digest from notes order by name"))
            database.execute("delete from state")
            state = (_summary(stamps), _summary(digests)[:16], _problems(database))
            database.execute("insert into state values (?, ?, ?)", state)
        return True

    def _stamps(self) -> dict[str, str]:
        now = time.time_ns()
        return {
            name if name.isprintable() else ascii(name): _stamp(status, now)
            for name, status in self._folder.listing().items()
            if is_note(name) or stat.S_ISLNK(status.st_mode)
        }

    def _read(self, database: sqlite3.Connection, name: str, stamp: str, old: str | None) -> None:
        note, content = Note(name), None
        if (self._folder.path / name).is_symlink():
            note.complain(1, "it is a symbolic link, which memory never follows")
        elif not (is_note(name) and is_safe(name)):
            note.complain(1, "a note cannot have this name: rename it")
        else:
            content = self._folder.read(name)
        digest = "" if content is None else sha256(content).hexdigest()
        if digest == old:
            database.execute("update notes set stamp = ? where name = ?", (stamp, name))
            return
        note = note if content is None else read_note(name, content)
        _forget(database, name)
        for entry in note.entries.values():
            fact = redacted(entry.fact)
            if fact != entry.fact:
                note.complain(1, f"fact {fact.id} seems to hold a secret: take it out")
            _insert(database, name, fact)
        overview = msgspec.json.encode(note.overview()) if content and is_overview(name) else None
        problems = msgspec.json.encode(note.problems) if note.problems else None
        row = (name, folded(name), stamp, digest, overview, problems)
        database.execute("insert into notes values (?, ?, ?, ?, ?, ?)", row)


def _state_of(file: Path | str) -> int:
    """The number of its last transaction, and below that a checksum of the whole database."""
    # Through SQLite, since to close the file ourselves would drop this process's locks on it.
    with closing(sqlite3.connect(file, _WAIT_SECONDS)) as database:
        database.execute("begin")
        is_empty = not database.execute("select 1 from sqlite_master").fetchone()
        content = b"" if is_empty else database.serialize()
    return int.from_bytes(content[24:28]) << 32 | zlib.crc32(content)


def _stamp(status: os.stat_result, now: int) -> str:
    """A file could change again within one tick of its clock, so a new one is never trusted."""
    changed = status.st_ctime_ns
    tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
    if abs(now - changed) < tick:
        return f"new at {now}"
    return f"{changed} {status.st_size} {status.st_ino}"


def _summary(values: Mapping[str, str]) -> str:
    return sha256(msgspec.json.encode(values)).hexdigest()


def _problems(database: sqlite3.Connection) -> bytes:
    rows = database.execute("select problems from notes where problems is not null")
    found = [each for (row,) in rows for each in msgspec.json.decode(row, type=list[Problem])]
    copies = "select id, min(note), max(note) from facts group by id having count(*) > 1"
    for key, first, second in database.execute(copies):
        found.append(Problem(first, 1, f"fact {key} is also in {second}"))
    return msgspec.json.encode(sorted(found, key=lambda each: (each.note, each.line)))


def _forget(database: sqlite3.Connection, name: str) -> None:
    rows = database.execute("select row from facts where note = ?", (name,)).fetchall()
    database.executemany("delete from words where rowid = ?", rows)
    for table in ("anchors", "contradictions", "facts"):
        database.executemany(f"delete from {table} where row = ?", rows)
    database.execute("delete from notes where name = ?", (name,))


def _insert(database: sqlite3.Connection, note: str, fact: Fact) -> None:
    from warehouse.search.words import stems

    values = (fact.id, note, last_touched(fact)[0].timestamp(), msgspec.json.encode(fact))
    row = database.execute("insert into facts values (null, ?, ?, ?, ?)", values).lastrowid
    places = sorted({(each.path, each.symbol) for each in fact.evidence}) or [("", "")]
    database.executemany("insert into anchors values (?, ?, ?)", [(row, *p) for p in places])
    database.executemany(
        "insert into contradictions values (?, ?)", [(row, each) for each in fact.contradicts]
    )
    if fact.status != "rejected":
        said = f"{fact.text} {fact.subject or ''} {fact.value or ''}"
        where = " ".join(f"{path} {symbol}" for path, symbol in places)
        database.execute(
            "insert into words (rowid, text, place) values (?, ?, ?)",
            (row, " ".join(stems(said)), " ".join(stems(where))),
        )
