"""The Dagster instance that lives in a workspace."""

import shutil
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.storage.sqlite_storage import DagsterSqliteStorage

from warehouse.workspace import Workspace

_DEFAULT_CONFIG = "telemetry:\n  enabled: false\n"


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


def open_instance(workspace: Workspace) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(dagster_home(workspace)))


class WorkspaceStorage(DagsterSqliteStorage):
    """Lets a `dagster.yaml` anywhere use the run history of the current workspace."""

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "WorkspaceStorage":
        return cls(str(dagster_home(Workspace.from_environment())), inst_data=inst_data)
