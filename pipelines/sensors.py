"""Keeps every source fresh under Dagster's daemon."""

import json
import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import dagster as dg

from connectors.freshness import POLLS_AT_ONCE, is_behind
from connectors.retention import apply_retention
from pipelines.history import History, delete_old_runs, history_of
from pipelines.launching import LANE_TAG, PARTITION_TAG, SYNC_JOBS, request_age, sync_tags
from pipelines.partitions import match_partitions_to_settings
from warehouse.errors import LorehouseError
from warehouse.findings.builds import note_sync
from warehouse.memory.sources import add_memory_sources
from warehouse.search.index import indexed_versions
from warehouse.settings import SourceSettings
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

TICK_SECONDS = 15

_CHECK_SECONDS = 40  # Dagster gives a tick 60.
_BESIDES_SUCCESS = [each for each in dg.DagsterRunStatus if each is not dg.DagsterRunStatus.SUCCESS]
_LAUNCH_GRACE_SECONDS = 5  # Until then, a request's own run is probably on its way.


def sync_sensor(workspace: Workspace, kind: str) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{kind}_freshness",
        job_name=SYNC_JOBS[kind],
        minimum_interval_seconds=_tick_seconds(workspace),
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Syncs each source that is behind, and retries failures ever more slowly.",
    )
    def freshness(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        if kind == "memory":
            add_memory_sources(workspace)
        match_partitions_to_settings(context.instance, workspace)
        checked_at = json.loads(context.cursor or "{}")
        due = sources_to_sync(context.instance, workspace, kind, checked_at, time.time())
        return dg.SensorResult(
            [dg.RunRequest(partition_key=name, tags=sync_tags(name)) for name in due],
            skip_reason=None if due else "No source is due.",
            cursor=json.dumps(checked_at),
        )

    return freshness


def sources_to_sync(
    instance: dg.DagsterInstance,
    workspace: Workspace,
    kind: str,
    checked_at: dict[str, float],
    now: float,
) -> list[str]:
    """`checked_at` says when each source was last polled, and is brought up to date."""
    settings, edited_at = workspace.settings(), _settings_changed_at(workspace)
    sources = {name: each for name, each in settings.sources.items() if each.kind == kind}
    for name in checked_at.keys() - sources.keys():
        del checked_at[name]
    due, to_poll = [], {}
    histories = _histories(instance, SYNC_JOBS[kind], sources)
    for name in sorted(sources, key=lambda name: checked_at.get(name, 0)):
        history, asked = histories[name], request_age(workspace, name)
        if history.busy or (asked is not None and 0 <= asked < _LAUNCH_GRACE_SECONDS):
            continue
        # A request skips the wait once. If its run died before taking it, that is a failure too.
        is_new_request = asked is not None and now - asked > history.ended_at
        if not is_new_request and history.is_backing_off(now, edited_at):
            continue
        if asked is not None or history.cut_short:
            due.append(name)
        elif checked_at.get(name, 0) <= max(now - settings.serve.poll_seconds, edited_at):
            to_poll[name] = sources[name]
    polled = _poll(workspace, to_poll)
    checked_at |= dict.fromkeys(polled, now)
    return due + [name for name, behind in polled.items() if behind]


def background_sensor(
    workspace: Workspace, job: str, is_needed: Callable[[Workspace, str], bool]
) -> dg.SensorDefinition:
    """For work that follows a sync. It has a lane of its own, so no sync queues behind it."""

    @dg.sensor(
        name=f"{job}_backlog",
        job_name=job,
        minimum_interval_seconds=_tick_seconds(workspace),
        default_status=dg.DefaultSensorStatus.RUNNING,
        description=f"Runs {job} for each source that needs it.",
    )
    def backlog(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        match_partitions_to_settings(context.instance, workspace)
        now, edited_at, runs = time.time(), _settings_changed_at(workspace), []
        histories = _histories(context.instance, job, workspace.settings().sources)
        for name, history in histories.items():
            if history.busy or history.is_backing_off(now, edited_at):
                continue
            with suppress(LorehouseError):  # A damaged source, which its sync reports.
                if is_needed(workspace, name):
                    runs.append(dg.RunRequest(partition_key=name, tags={LANE_TAG: "background"}))
        return dg.SensorResult(runs, skip_reason=None if runs else "No source is due.")

    return backlog


def nightly_schedule(workspace: Workspace, kind: str) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=f"{kind}_nightly",
        job_name=SYNC_JOBS[kind],
        cron_schedule="17 3 * * *",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Syncs and checks every source, whether or not it looks behind.",
    )
    def nightly(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest]:
        match_partitions_to_settings(context.instance, workspace)
        return [
            dg.RunRequest(run_key=name, partition_key=name, tags=sync_tags(name))
            for name, source in workspace.settings().sources.items()
            if source.kind == kind and not history_of(context.instance, SYNC_JOBS[kind], name).busy
        ]

    return nightly


@dg.op
def delete_expired(context: dg.OpExecutionContext, workspace: dg.ResourceParam[Workspace]) -> None:
    done = apply_retention(workspace)
    delete_old_runs(context.instance, workspace)
    for note in filter(None, (each.note for each in done)):
        context.log.info(note)
    if errors := [f"{each.source or 'state'}: {each.error}" for each in done if each.error]:
        raise dg.Failure("; ".join(errors))


@dg.job(description="Deletes what is older than `[retention]` allows.")
def trim_history() -> None:
    delete_expired()


trim_history_nightly = dg.ScheduleDefinition(
    job=trim_history, cron_schedule="47 3 * * *", default_status=dg.DefaultScheduleStatus.RUNNING
)


def _histories(
    instance: dg.DagsterInstance, job: str, sources: Collection[str]
) -> dict[str, History]:
    """Successes hold nothing up, so one query does for all sources that have had only those."""
    others = dg.RunsFilter(job_name=job, statuses=_BESIDES_SUCCESS)
    runs = instance.get_runs(others, limit=len(sources)) if sources else []
    troubled = sources if len(runs) == len(sources) else {x.tags.get(PARTITION_TAG) for x in runs}
    return {x: history_of(instance, job, x) if x in troubled else History() for x in sources}


def _poll(workspace: Workspace, sources: dict[str, SourceSettings]) -> dict[str, bool]:
    """Leaves out those that there was no time to start on."""
    pool = ThreadPoolExecutor(POLLS_AT_ONCE)
    indexed = None
    with suppress(LorehouseError):  # Each source's run will report it.
        indexed = indexed_versions(workspace) if sources else None
    checks = {
        name: pool.submit(_check, SourceStore(workspace, name), settings, indexed)
        for name, settings in sources.items()
    }
    wait(checks.values(), _CHECK_SECONDS)
    pool.shutdown(wait=False, cancel_futures=True)
    # One that hangs or breaks gets a run, which meets the same trouble and records it.
    return {
        name: not check.done() or bool(check.exception()) or check.result()
        for name, check in checks.items()
        if not check.cancelled()
    }


def _check(store: SourceStore, settings: SourceSettings, indexed: dict[str, str] | None) -> bool:
    if is_behind(store, settings, indexed):
        return True
    note_sync(store)
    if any(store.garbage()):
        with store.lock():
            store.collect()
    return False


def _tick_seconds(workspace: Workspace) -> int:
    try:
        return min(TICK_SECONDS, workspace.settings().serve.poll_seconds)
    except LorehouseError:
        return TICK_SECONDS  # Each tick will say what is wrong, until it is mended.


def _settings_changed_at(workspace: Workspace) -> float:
    try:
        return workspace.settings_file.stat().st_mtime
    except FileNotFoundError:
        return 0
