"""Runs a source's jobs in this process, on the workspace's own Dagster instance."""

import dagster as dg

from pipelines.embeddings import EMBED_JOB
from pipelines.history import delete_old_runs
from pipelines.instance import open_instance
from pipelines.jobs import build_definitions
from pipelines.launching import SYNC_JOBS
from pipelines.partitions import match_partitions_to_settings
from pipelines.trimming import make_room_for_run
from warehouse.errors import LorehouseError
from warehouse.progress import Progress
from warehouse.workspace import Workspace

_IN_PROCESS_TAG = "lorehouse/in_process"
_UNFINISHED = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]
_SILENT = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_sync_job(workspace: Workspace, source: str, progress: Progress) -> None:
    """Raises LorehouseError with the reason if the run fails."""
    with workspace.lock(f"run-{source}"):
        _run(workspace, SYNC_JOBS[workspace.settings().source(source).kind], source, progress)


def run_embed_job(workspace: Workspace, source: str, progress: Progress) -> None:
    """Raises LorehouseError with the reason if the run fails. No sync waits for it."""
    with workspace.lock(f"embed-run-{source}"):
        _run(workspace, EMBED_JOB, source, progress)


def _run(workspace: Workspace, name: str, source: str, progress: Progress) -> None:
    """The caller holds the lock of this job and source."""
    job = build_definitions(workspace, progress).resolve_job_def(name)
    tags = {_IN_PROCESS_TAG: source}
    with open_instance(workspace) as instance:
        # We hold the lock, so the process behind any such run is gone.
        for run in instance.get_runs(dg.RunsFilter(job_name=name, statuses=_UNFINISHED, tags=tags)):
            instance.report_run_failed(run, "Its process ended before the run did.")
        delete_old_runs(instance, workspace)
        make_room_for_run(instance, workspace, name, source)
        match_partitions_to_settings(instance, workspace)
        result = job.execute_in_process(
            _SILENT, instance, partition_key=source, tags=tags, raise_on_error=False
        )
    if _was_interrupted(result):
        raise KeyboardInterrupt  # Dagster turns Ctrl-C into a failed step, and we would carry on.
    if not result.success:
        raise LorehouseError(_reason(result))


def _was_interrupted(result: dg.ExecuteInProcessResult) -> bool:
    errors = (event.step_failure_data.error for event in result.get_step_failure_events())
    interruption = dg.DagsterExecutionInterruptedError.__name__
    return any(error and error.cls_name == interruption for error in errors)


def _reason(result: dg.ExecuteInProcessResult) -> str:
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data and failure.user_failure_data.description:
            return failure.user_failure_data.description
        if failure.error:
            return " ".join((failure.error.cause or failure.error).message.split())
    return f"Dagster run {result.run_id} was interrupted"
