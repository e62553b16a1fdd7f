"""Asks for a source to be synced now, from a process that has not imported Dagster.

A request is a file, which the run removes as it starts. So a burst of pushes costs one more run,
and a request that Dagster missed is still there for the sensor.
"""

import time
from pathlib import Path

from warehouse.errors import LorehouseError
from warehouse.settings import SOURCE_KINDS
from warehouse.workspace import Workspace

CODE_LOCATION = "lorehouse"
PARTITIONS_NAME = "sources"
SYNC_JOBS = {kind: f"sync_{kind}" for kind in SOURCE_KINDS}

PARTITION_TAG = "dagster/partition"
LANE_TAG = "lorehouse/lane"  # Each lane has its own room in the queue, so none waits for another.
SYNCING_TAG = "lorehouse/syncing"  # The queue starts one run at a time for each value.

# A source that was only just added has no partition yet.
_LAUNCH = """mutation(
  $code: RepositorySelector!, $partitions: String!, $source: String!, $run: ExecutionParams!
) {
  addDynamicPartition(
    repositorySelector: $code, partitionsDefName: $partitions, partitionKey: $source
  ) { __typename }
  launchRun(executionParams: $run) { __typename }
}"""
_LAUNCH_SECONDS = 120


def sync_tags(source: str) -> dict[str, str]:
    return {LANE_TAG: "sync", SYNCING_TAG: source}


def leave_request(workspace: Workspace, source: str) -> bool:
    """False if one is waiting already."""
    file = _request_file(workspace, source)
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        file.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def request_age(workspace: Workspace, source: str) -> float | None:
    try:
        return time.time() - _request_file(workspace, source).stat().st_mtime
    except FileNotFoundError:
        return None


def clear_request(workspace: Workspace, source: str) -> None:
    _request_file(workspace, source).unlink(missing_ok=True)


def launch_sync(ui_url: str, source: str, kind: str) -> None:
    """Queue a run through the UI's GraphQL API, without waiting for a sensor's next tick."""
    import httpx  # `lorehouse sync` does without.

    tags = sync_tags(source) | {PARTITION_TAG: source}
    code = {"repositoryLocationName": CODE_LOCATION, "repositoryName": "__repository__"}
    run = {
        "selector": code | {"jobName": SYNC_JOBS[kind]},
        "executionMetadata": {"tags": [{"key": key, "value": tags[key]} for key in tags]},
    }
    variables = {"code": code, "partitions": PARTITIONS_NAME, "source": source, "run": run}
    try:
        reply = httpx.post(
            f"{ui_url}/graphql",
            json={"query": _LAUNCH, "variables": variables},
            timeout=_LAUNCH_SECONDS,
            trust_env=False,
        )
        outcome = reply.raise_for_status().json()["data"]["launchRun"]["__typename"]
    except httpx.HTTPError as error:
        outcome = type(error).__name__
    if outcome != "LaunchRunSuccess":
        raise LorehouseError(f"Dagster did not take the run ({outcome})")


def _request_file(workspace: Workspace, source: str) -> Path:
    return workspace.home / "service" / "requests" / source
