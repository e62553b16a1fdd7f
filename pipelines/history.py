"""What a source's past runs say about its next one."""

from dataclasses import dataclass
from itertools import takewhile

import dagster as dg

from pipelines.launching import PARTITION_TAG, SYNCING_TAG
from pipelines.trimming import delete_run
from warehouse.settings.retention import horizon
from warehouse.workspace import Workspace

FIRST_RETRY_SECONDS = 30
LONGEST_RETRY_SECONDS = 3600

_Status = dg.DagsterRunStatus
_RUNNING = [_Status.NOT_STARTED, _Status.STARTING, _Status.STARTED, _Status.CANCELING]
_ENOUGH_FOR_LONGEST_RETRY = 10
_REASON_TAG = "dagster/failure_reason"


@dataclass(frozen=True, slots=True)
class History:
    busy: bool = False
    cut_short: bool = False  # The last run failed or was cancelled.
    failures: int = 0  # In a row, ending with the last run.
    ended_at: float = 0

    def is_backing_off(self, now: float, settings_changed_at: float) -> bool:
        """A change of settings may be the cure, so it ends the wait."""
        if not self.failures or settings_changed_at > self.ended_at:
            return False
        wait = min(FIRST_RETRY_SECONDS << (self.failures - 1), LONGEST_RETRY_SECONDS)
        return now < self.ended_at + wait


def history_of(instance: dg.DagsterInstance, job: str, source: str) -> History:
    runs = dg.RunsFilter(job_name=job, tags={PARTITION_TAG: source})
    records = instance.get_run_records(runs, limit=_ENOUGH_FOR_LONGEST_RETRY)
    # A killed `lorehouse sync` leaves its run unfinished, which must not hold up ours.
    if any(_is_ours(each.dagster_run) and not each.dagster_run.is_finished for each in records):
        return History(busy=True)
    ended = [each for each in records if each.dagster_run.is_finished]
    if not ended:
        return History()
    return History(
        cut_short=not ended[0].dagster_run.is_success,
        failures=len(list(takewhile(_has_failed, (each.dagster_run for each in ended)))),
        ended_at=ended[0].end_time or ended[0].update_timestamp.timestamp(),
    )


def cancel_abandoned_runs(instance: dg.DagsterInstance) -> None:
    """For a new code server: the runs of the one before it ended with it."""
    for run in instance.get_runs(dg.RunsFilter(statuses=_RUNNING)):
        if _is_ours(run):
            instance.report_run_canceled(run, "The service stopped before the run did.")


def cancel_half_launched_runs(instance: dg.DagsterInstance) -> None:
    """For a new daemon: the one before it may have taken these from the queue, and no more."""
    for run in instance.get_runs(dg.RunsFilter(statuses=[_Status.STARTING])):
        if _is_ours(run):
            instance.report_run_canceled(run, "The daemon stopped while it launched the run.")


def delete_old_runs(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    if before := horizon(workspace.settings().retention.run_days):
        for run_id in instance.get_run_ids(dg.RunsFilter(updated_before=before)):
            delete_run(instance, run_id)


def _has_failed(run: dg.DagsterRun) -> bool:
    """That no worker came for a run is no reason to keep its source waiting once one does."""
    return run.status is _Status.FAILURE and run.tags.get(_REASON_TAG) != "START_TIMEOUT"


def _is_ours(run: dg.DagsterRun) -> bool:
    return run.remote_job_origin is not None or SYNCING_TAG in run.tags
