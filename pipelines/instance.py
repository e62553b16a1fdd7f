"""The Dagster instance that lives in a workspace."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.sqlite_storage import DagsterSqliteStorage
from sqlalchemy.exc import DatabaseError

from warehouse.errors import DamagedError
from warehouse.workspace import Workspace

_DEFAULT_CONFIG = "telemetry:\n  enabled: false\n"
# To capture a step's output, Dagster takes over the terminal and starts `tail` processes.
_NO_CAPTURE = {
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
}


def dagster_home(workspace: Workspace) -> Path:
    """The instance's folder, set up on first use."""
    home = workspace.dagster_dir
    with workspace.lock("dagster"):
        if not home.exists():
            # Dagster cannot finish databases that a killed process began, so make them aside.
            draft = home.with_name("dagster.new")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            (draft / "dagster.yaml").write_text(_DEFAULT_CONFIG)
            with dg.DagsterInstance.from_config(str(draft)) as instance:
                instance.get_runs(limit=1)
                instance.get_dynamic_partitions("")
                instance.all_instigator_state()
            draft.rename(home)
    return home


@contextmanager
def open_instance(
    workspace: Workspace, settings: dict[str, Any] | None = None
) -> Iterator[dg.DagsterInstance]:
    overrides = _NO_CAPTURE | (settings or {})
    try:
        reference = InstanceRef.from_dir(str(dagster_home(workspace)), overrides=overrides)
        with dg.DagsterInstance.from_ref(reference) as instance:
            yield instance
    except (DatabaseError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        raise DamagedError(
            f"Dagster's run history cannot be used ({cause}): run `lorehouse doctor --repair`"
        ) from error


class WorkspaceStorage(DagsterSqliteStorage):
    """Lets a `dagster.yaml` anywhere use the run history of the current workspace."""

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "WorkspaceStorage":
        return cls(str(dagster_home(Workspace.from_environment())), inst_data=inst_data)
