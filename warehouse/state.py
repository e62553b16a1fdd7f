"""Small mutable state, such as token hashes and votes, in one SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from warehouse.errors import DISK_FULL, DamagedError, LorehouseError, is_disk_full
from warehouse.formats import require_format
from warehouse.workspace import Workspace

# Raise it, and store it as `user_version`, when an older release could no longer use the tables.
FORMAT_VERSION = 1
_WAIT_SECONDS = 30


@contextmanager
def open_state(workspace: Workspace, schema: str) -> Iterator[sqlite3.Connection]:
    """One transaction. `schema` creates the caller's tables, if they do not exist."""
    workspace.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = workspace.state_file
    try:
        with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level="IMMEDIATE")) as database:
            (found,) = database.execute("pragma user_version").fetchone()
            require_format(path, found, FORMAT_VERSION)
            database.executescript(schema)
            with database:
                yield database
    except sqlite3.OperationalError as error:
        reason = DISK_FULL if is_disk_full(error) else f"cannot use {path}: {error}"
        raise LorehouseError(reason) from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise  # A broken constraint, which is the caller's to explain.
        advice = "run `lorehouse doctor --repair`"
        raise DamagedError(f"{path} is damaged ({error}): {advice}") from error


def require_state_format(workspace: Workspace) -> None:
    if workspace.state_file.exists():
        with suppress(DamagedError), open_state(workspace, ""):
            pass
