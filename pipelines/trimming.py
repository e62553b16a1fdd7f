"""Deletes runs from Dagster's history, where each takes about 200 KB."""

from pathlib import Path

import dagster as dg
from dagster._core.storage.event_log import SqlEventLogStorage, SqliteEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable

from pipelines.launching import PARTITION_TAG
from warehouse.workspace import Workspace

_MOST_AT_ONCE = 20  # So that no one sync pays for a long history.


def make_room_for_run(
    instance: dg.DagsterInstance, workspace: Workspace, job: str, source: str
) -> None:
    """Drop the successes that the next one would put past the limit. Failures stay."""
    kept = workspace.settings().retention.successful_runs - 1
    successes = dg.RunsFilter(
        job_name=job, statuses=[dg.DagsterRunStatus.SUCCESS], tags={PARTITION_TAG: source}
    )
    for run_id in instance.get_run_ids(successes, limit=kept + _MOST_AT_ONCE)[kept:]:
        delete_run(instance, run_id)


def delete_run(instance: dg.DagsterInstance, run_id: str) -> None:
    """With what Dagster leaves behind: the results of its checks, and its own database file."""
    events = instance.event_log_storage
    if isinstance(events, SqlEventLogStorage):
        checks = AssetCheckExecutionsTable
        with events.index_connection() as connection:
            connection.execute(checks.delete().where(checks.c.run_id == run_id))
    if not isinstance(events, SqliteEventLogStorage):
        instance.delete_run(run_id)
        return
    # Dagster would open the file to empty it, which takes a tenth of a small sync.
    with events.index_connection() as connection:
        events.delete_events_for_run(connection, run_id)
    for suffix in ("", "-wal", "-shm"):
        Path(events.path_for_shard(run_id) + suffix).unlink(missing_ok=True)
    instance.run_storage.delete_run(run_id)  # Last, so that the next sync finishes a killed one's.
