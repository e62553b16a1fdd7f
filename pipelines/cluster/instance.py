"""The Dagster instance of a cluster. Its settings name the variables, and never hold the URLs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.instance.ref import InstanceRef
from dagster_postgres.utils import DagsterPostgresException
from sqlalchemy.exc import DatabaseError

from pipelines.cluster.broker import START_SECONDS
from pipelines.cluster.probes import probe_postgres, unusable
from pipelines.cluster.storage import PostgresStorage, close_connections, create_tables
from warehouse.disk import write_atomically
from warehouse.settings.cluster import ClusterSettings
from warehouse.workspace import Workspace

_MONITORING = {
    "enabled": True,
    "poll_interval_seconds": 5,
    "start_timeout_seconds": START_SECONDS,
    "cancel_timeout_seconds": 30,
    "max_resume_run_attempts": 0,  # The sensors start a new run, which keeps what was stored.
}


def cluster_home(workspace: Workspace) -> Path:
    """The $DAGSTER_HOME of every machine."""
    return workspace.home / "service" / "cluster"


@contextmanager
def open_cluster_instance(
    workspace: Workspace, cluster: ClusterSettings, common: dict[str, Any], own: dict[str, Any]
) -> Iterator[dg.DagsterInstance]:
    """`common` settings are for the workers too, and `own` for this process alone."""
    probe_postgres(cluster)  # Dagster would try for a while, and then not say what was wrong.
    home = cluster_home(workspace)
    try:
        with workspace.lock("dagster"):
            create_tables(cluster.postgres_url_env)
            _write_settings(home / "dagster.yaml", common | _settings(cluster))
        with dg.DagsterInstance.from_ref(
            InstanceRef.from_dir(str(home), overrides=own)
        ) as instance:
            yield instance
    except DagsterPostgresException as error:
        raise unusable("Postgres", cluster.postgres_url_env, error.__cause__ or error) from None
    except DatabaseError as error:
        raise unusable("Postgres", cluster.postgres_url_env, error) from None
    finally:
        close_connections(cluster.postgres_url_env)  # A worker is about to fork.


def _settings(cluster: ClusterSettings) -> dict[str, Any]:
    return {
        "storage": {
            "custom": {
                "module": PostgresStorage.__module__,
                "class": PostgresStorage.__name__,
                "config": {"url_env": cluster.postgres_url_env},
            }
        },
        "run_launcher": {
            "module": "pipelines.cluster.launcher",
            "class": "WorkerRunLauncher",
            "config": {"url_env": cluster.redis_url_env},
        },
        "run_monitoring": _MONITORING,
        "telemetry": {"enabled": False},
    }


def _write_settings(file: Path, settings: dict[str, Any]) -> None:
    content = (
        f"# Written by lorehouse. Edits are lost.\n{json.dumps(settings, indent=2)}\n".encode()
    )
    with suppress(FileNotFoundError):
        if file.read_bytes() == content:
            return
    write_atomically(file, content)
