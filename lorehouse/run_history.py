"""Dagster's record of past runs, checked without starting Dagster."""

import re
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from warehouse.aside import move_aside, new_aside
from warehouse.errors import finds_damage
from warehouse.sqlite_files import verify_database
from warehouse.workspace import Workspace

_OF_ONE_RUN = re.compile(r"[0-9a-f-]{36}\.db")


def verify_run_history(workspace: Workspace) -> str:
    databases = _databases(workspace)
    for path in databases:
        verify_database(path)
    return f"{len(databases)} databases verified"


def mend_run_history(workspace: Workspace) -> str | None:
    """No table depends on it, so it can start again."""
    damaged = [
        path for path in _databases(workspace) if finds_damage(partial(verify_database, path))
    ]
    if not damaged:
        return None
    if all(_OF_ONE_RUN.fullmatch(path.name) for path in damaged):
        aside = new_aside(workspace, "dagster")
        for file in (each for path in damaged for each in path.parent.glob(f"{path.name}*")):
            shutil.move(file, aside)
        return f"the events of {len(damaged)} of its runs were moved to {aside}"
    from pipelines.instance import dagster_home

    with workspace.lock("dagster"):
        aside = move_aside(workspace, "dagster", workspace.dagster_dir)
    home = dagster_home(workspace)  # At once, for a `serve` that is running.
    with suppress(FileNotFoundError):
        shutil.copy(aside / "dagster.yaml", home)
    return f"started again; the old one is in {aside}"


def _databases(workspace: Workspace) -> list[Path]:
    return sorted(workspace.dagster_dir.glob("**/*.db"))
