"""A Celery worker, which runs the same definitions that a single machine does."""

import multiprocessing.process
import os
import socket
from collections.abc import Callable
from typing import Any

import celery
import dagster as dg
from celery import signals
from dagster._grpc.types import ExecuteRunArgs
from dagster._serdes import unpack_value
from dagster._utils.interrupts import capture_interrupts
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_execute_job_task

from pipelines.cluster.broker import celery_settings
from pipelines.cluster.instance import cluster_home
from pipelines.cluster.launcher import TAGGING_LOCK
from pipelines.cluster.vitals import showing_life
from pipelines.instance import open_instance
from warehouse.errors import LorehouseError
from warehouse.settings.cluster import ClusterSettings
from warehouse.workspace import Workspace

WORKER_TAG = "lorehouse/worker"


def run_worker(
    workspace: Workspace, cluster: ClusterSettings, runs: int, ready: Callable[[str], None]
) -> None:
    """Returns after SIGTERM, once its runs have ended. `ready` is told the worker's name."""
    with open_instance(workspace):  # Writes the settings that each run opens its own from.
        home = cluster_home(workspace)
    os.chdir(home)  # Celery imports from the current folder.
    os.environ.update(LOREHOUSE_HOME=str(workspace.home), DAGSTER_HOME=str(home))
    name = f"{os.getpid()}@{socket.gethostname()}"
    settings = celery_settings(cluster.redis_url_env)
    app = make_app({"config_source": settings})  # type: ignore[no-untyped-call]
    create_execute_job_task(app, base=_run_task(workspace, name))
    signals.setup_logging.connect(lambda **_: None, weak=False)  # The caller's logging stays.
    signals.worker_ready.connect(lambda **_: ready(name), weak=False)
    worker = app.Worker(
        hostname=name,
        concurrency=runs,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    if worker.exitcode:
        raise LorehouseError("the worker stopped on an error, which is logged above")


def _run_task(workspace: Workspace, worker: str) -> Any:
    niceness = workspace.settings().serve.sync_niceness
    unpooled = multiprocessing.current_process()

    class RunTask(celery.Task):  # type: ignore[misc]
        """Surrounds dagster-celery's task, in a process that ends with it."""

        def __call__(self, **arguments: Any) -> Any:
            run_id = unpack_value(arguments["execute_job_args_packed"], ExecuteRunArgs).run_id
            os.nice(niceness)
            # Celery marks its processes as daemons, which may not start our parsers.
            multiprocessing.process._current_process = unpooled  # type: ignore[attr-defined]
            with capture_interrupts(), showing_life(workspace, run_id):
                with dg.DagsterInstance.get() as instance, workspace.lock(TAGGING_LOCK):
                    instance.add_run_tags(run_id, {WORKER_TAG: worker})
                return super().__call__(**arguments)

    return RunTask
