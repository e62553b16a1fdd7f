"""Dagster's three long-running processes, as `lorehouse serve` runs them.

The daemon and the UI share one code server, which evaluates sensors and starts run workers.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg
from dagster._core.errors import DagsterUserCodeUnreachableError
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import GrpcServerTarget
from dagster._grpc.client import DagsterGrpcClient
from starlette.types import ASGIApp

from pipelines.history import cancel_abandoned_runs, cancel_half_launched_runs
from pipelines.instance import open_instance
from pipelines.launching import CODE_LOCATION, LANE_TAG, SYNCING_TAG
from warehouse.workspace import Workspace

_CLEANUP_THREAD = "grpc-server-cleanup"


def run_code_server(workspace: Workspace, socket: str, ready: Callable[[], None]) -> None:
    from dagster._cli.api import grpc_command

    import pipelines.definitions

    if not workspace.settings().cluster:  # Workers outlive us, and the daemon watches their runs.
        with open_instance(workspace) as instance:
            cancel_abandoned_runs(instance)
        threading.excepthook = _exit_without_cleanup_thread
    ready()
    module = ("--module-name", pipelines.definitions.__name__, "--attribute", "defs")
    grpc_command(["--socket", socket, *module, "--empty-working-directory", "--log-level=warning"])


def _exit_without_cleanup_thread(failure: threading.ExceptHookArgs) -> None:
    """That thread fails the runs whose worker has died, and itself dies of a full disk.

    Those runs would then hold their places in the queue for ever. The next server cancels them.
    """
    try:
        threading.__excepthook__(failure)
    finally:
        if failure.thread and failure.thread.name == _CLEANUP_THREAD:
            os._exit(1)


def run_daemon(workspace: Workspace, socket: str, ready: Callable[[], None]) -> None:
    from dagster._daemon.controller import daemon_controller_from_instance

    with _queueing_instance(workspace) as instance:
        instance.wipe_daemon_heartbeats()  # Or the last daemon's would pass for a rival's.
        if not workspace.settings().cluster:
            cancel_half_launched_runs(instance)
        code = _once_listening(socket)
        with daemon_controller_from_instance(instance, code, log_level="warning") as controller:
            ready()
            controller.check_daemon_loop()


@contextmanager
def ui_app(workspace: Workspace, socket: str) -> Iterator[ASGIApp]:
    from dagster_webserver.app import create_app_from_workspace_process_context

    with (
        _queueing_instance(workspace) as instance,
        WorkspaceProcessContext(instance, _once_listening(socket), dg.__version__) as context,
    ):
        yield create_app_from_workspace_process_context(context)


@contextmanager
def _queueing_instance(workspace: Workspace) -> Iterator[dg.DagsterInstance]:
    limits = [
        {"key": SYNCING_TAG, "value": {"applyLimitPerUniqueValue": True}, "limit": 1},
        {"key": LANE_TAG, "value": "sync", "limit": workspace.settings().serve.parallel_syncs},
        {"key": LANE_TAG, "value": "background", "limit": 1},
    ]
    queue: dict[str, Any] = {
        "module": "dagster._core.run_coordinator",
        "class": "QueuedRunCoordinator",
        "config": {
            "max_concurrent_runs": -1,
            "tag_concurrency_limits": limits,
            "dequeue_interval_seconds": 1,
        },
    }
    with open_instance(workspace, {"run_coordinator": queue}) as instance:
        yield instance


def _once_listening(socket: str) -> GrpcServerTarget:
    """Dagster would take a code server that is still starting for a broken one, for a minute."""
    while True:
        try:
            DagsterGrpcClient(socket=socket).ping("")
        except DagsterUserCodeUnreachableError:
            time.sleep(0.2)
        else:
            return GrpcServerTarget("localhost", None, socket, CODE_LOCATION)
