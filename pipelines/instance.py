"""The Dagster instance of a workspace: its own SQLite files, or the cluster's Postgres."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.sqlite_storage import DagsterSqliteStorage
from sqlalchemy.exc import DatabaseError

from pipelines.cluster.addresses import require_extra
from warehouse.errors import DamagedError, InputError, LorehouseError, is_disk_full
from warehouse.workspace import Workspace

_DEFAULT_CONFIG = "telemetry:\n  enabled: false\n"
# To capture a step's output, Dagster takes over the terminal and starts `tail` processes.
_NO_CAPTURE = {
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
}
# Fails a run that was made but never queued, since its source would count as busy for ever.
_MONITORING = {"run_monitoring": {"enabled": True, "poll_interval_seconds": 30}}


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


def open_instance(
    workspace: Workspace, settings: dict[str, Any] | None = None
) -> AbstractContextManager[dg.DagsterInstance]:
    if cluster := workspace.settings().cluster:
        require_extra()
        from pipelines.cluster.instance import open_cluster_instance

        return open_cluster_instance(workspace, cluster, _NO_CAPTURE, settings or {})
    return _open_embedded(workspace, _NO_CAPTURE | _MONITORING | (settings or {}))


@contextmanager
def _open_embedded(workspace: Workspace, overrides: dict[str, Any]) -> Iterator[dg.DagsterInstance]:
    try:
        reference = InstanceRef.from_dir(str(dagster_home(workspace)), overrides=overrides)
        with dg.DagsterInstance.from_ref(reference) as instance:
            yield instance
    except (DatabaseError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        problem = f"Dagster's run history cannot be used ({cause})"
        if is_disk_full(cause) or getattr(cause, "sqlite_errorname", "").startswith("SQLITE_IOERR"):
            raise LorehouseError(f"{problem}: see whether the disk is full") from error
        raise DamagedError(f"{problem}: run `lorehouse doctor --repair`") from error


class WorkspaceStorage(DagsterSqliteStorage):
    """Lets a `dagster.yaml` anywhere use the run history of the current workspace."""

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "WorkspaceStorage":
        workspace = Workspace.from_environment()
        if workspace.settings().cluster:  # A second daemon would launch every run again.
            raise InputError("this workspace has a [cluster]: use the UI of `lorehouse serve`")
        return cls(str(dagster_home(workspace)), inst_data=inst_data)
