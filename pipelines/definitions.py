"""What `lorehouse serve` and `dagster dev` load: the jobs of `sync`, and what launches them."""

import os
from collections.abc import Iterator

import dagster as dg

from pipelines.embeddings import EMBED_JOB
from pipelines.jobs import build_definitions
from pipelines.launching import LANE_TAG, PARTITION_TAG, SYNC_JOBS, clear_request
from pipelines.sensors import (
    background_sensor,
    nightly_schedule,
    sync_sensor,
    trim_history,
    trim_history_nightly,
)
from pipelines.trimming import make_room_for_run
from pipelines.upkeep import FINDINGS_JOB, WIKI_JOB, needs_wiki
from warehouse.embeddings.status import needs_embedding
from warehouse.findings.freshness import needs_findings
from warehouse.scrubbed_logs import scrub_logs
from warehouse.workspace import Workspace

_LOWEST_PRIORITY = 19


def served_definitions(workspace: Workspace) -> dg.Definitions:
    @dg.resource
    def workspace_for_run(context: dg.InitResourceContext) -> Iterator[Workspace]:
        """Lasts as long as the run, so it is where a launched run takes its turn."""
        run = context.run
        if run and run.tags.get(LANE_TAG) == "background":
            os.nice(_LOWEST_PRIORITY)
        source = run.tags.get(PARTITION_TAG) if run else None
        if run and source and context.instance:
            make_room_for_run(context.instance, workspace, run.job_name, source)
        if run and source and run.job_name in SYNC_JOBS.values():
            with workspace.lock(f"run-{source}"):  # As `lorehouse sync` does.
                clear_request(workspace, source)
                yield workspace
        else:
            yield workspace

    shared = build_definitions(workspace)
    return dg.Definitions(
        assets=shared.assets,
        jobs=[*(shared.jobs or ()), trim_history],
        sensors=[
            *(sync_sensor(workspace, kind) for kind in SYNC_JOBS),
            background_sensor(workspace, EMBED_JOB, needs_embedding),
            background_sensor(workspace, FINDINGS_JOB, needs_findings),
            background_sensor(workspace, WIKI_JOB, needs_wiki),
        ],
        schedules=[
            *(nightly_schedule(workspace, kind) for kind in SYNC_JOBS),
            trim_history_nightly,
        ],
        resources={**(shared.resources or {}), "workspace": workspace_for_run},
        executor=shared.executor,
    )


scrub_logs()  # A run's process starts here, not at our command line.
defs = served_definitions(Workspace.from_environment())
