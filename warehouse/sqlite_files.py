"""Telling a damaged SQLite file from one that only cannot be used now, and saving its rows."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from warehouse.errors import DamagedError, LorehouseError, one_line

_WAIT_SECONDS = 30
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")  # The last, for a garbled header.


def verify_database(path: Path) -> None:
    try:
        with closing(_open(path)) as database:
            if database.execute("pragma integrity_check(1)").fetchall() == [("ok",)]:
                return
    except UnicodeDecodeError:
        pass  # SQLite's complaint quotes the bad bytes.
    except sqlite3.DatabaseError as error:
        if not path.exists():
            return
        if not getattr(error, "sqlite_errorname", _DAMAGE[0]).startswith(_DAMAGE):
            raise LorehouseError(f"cannot check {path}: {one_line(error)}") from None
    raise DamagedError(f"{path} is damaged: run `lorehouse doctor --repair`")


def copy_readable_rows(damaged: Path, new: Path) -> tuple[int, list[str] | None]:
    """Returns how many there were, and the tables that lost some. None: any may have."""
    with closing(_open(damaged)) as old, closing(sqlite3.connect(new)) as saved, saved:
        try:
            old.execute("pragma writable_schema = on")  # So that it reads a file that is cut short.
            listed = "select type, name, sql from sqlite_master where sql not null order by 1 desc"
            schema = old.execute(listed).fetchall()
            for _, name, statement in schema:
                if not name.startswith("sqlite_"):
                    saved.execute(statement)
            [(version,)] = old.execute("pragma user_version")
            saved.execute(f"pragma user_version = {version:d}")
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            new.write_bytes(b"")
            return 0, None
        tables = [x for kind, x, _ in schema if kind == "table" and not x.startswith("sqlite_")]
        torn = [table for table in tables if not _copy_table(old, saved, table)]
        return saved.total_changes, torn


def _copy_table(old: sqlite3.Connection, saved: sqlite3.Connection, table: str) -> bool:
    """False if some rows were out of reach. It is then read from its other end too."""
    seen: set[int] = set()
    is_whole = True
    for order in ("asc", "desc"):
        try:
            for number, *cells in _rows(old, table, order):
                if number not in seen:
                    seen.add(number)
                    insert = (
                        f'insert or ignore into "{table}" values ({",".join("?" * len(cells))})'
                    )
                    is_whole &= bool(saved.execute(insert, cells).rowcount)
            return is_whole
        except sqlite3.DatabaseError:
            is_whole = False
    return False


def _rows(database: sqlite3.Connection, table: str, order: str) -> Iterator[Any]:
    """One query a row, since Python would lose the last good row to the failure of the next."""
    select = f'select rowid, * from "{table}" not indexed'
    after = f"where rowid {'>' if order == 'asc' else '<'} ?"
    row = database.execute(f"{select} order by rowid {order} limit 1").fetchone()
    seen = set()
    while row:
        if row[0] in seen:
            raise sqlite3.DatabaseError("its pages go round in a circle")
        seen.add(row[0])
        yield row
        row = database.execute(
            f"{select} {after} order by rowid {order} limit 1", row[:1]
        ).fetchone()


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=rw", _WAIT_SECONDS, uri=True)
