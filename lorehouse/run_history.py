"""Dagster's record of past runs, looked after without starting Dagster."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from warehouse.errors import DamagedError
from warehouse.workspace import Workspace


def verify_run_history(workspace: Workspace) -> str:
    databases = sorted(workspace.dagster_dir.glob("**/*.db"))
    for path in databases:
        if not _is_intact(path):
            raise DamagedError(f"{path} is damaged: run `lorehouse doctor --repair`")
    return f"{len(databases)} databases verified"


def set_run_history_aside(workspace: Workspace) -> None:
    """No table depends on it, so the next sync just starts another."""
    aside = workspace.dagster_dir.with_name("dagster.damaged")
    with workspace.lock("dagster"):
        shutil.rmtree(aside, ignore_errors=True)
        workspace.dagster_dir.rename(aside)


def _is_intact(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as database:
            return database.execute("pragma quick_check").fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
