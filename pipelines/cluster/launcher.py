"""Hands each run, whole, to a Celery worker.

Dagster's Celery executor would send out single steps. But a run holds its source's lock from first
step to last, and that executor waits for ever on a step whose worker has died.
"""

import warnings
from typing import Any

import dagster as dg
from celery.exceptions import DuplicateTaskNameWarning
from dagster._core.launcher import CheckRunHealthResult, LaunchRunContext, WorkerStatus
from dagster_celery.launcher import CeleryRunLauncher
from dagster_celery.tags import DAGSTER_CELERY_TASK_ID_TAG
from kombu.exceptions import KombuError
from redis import RedisError

from pipelines.cluster.broker import celery_settings
from pipelines.cluster.probes import unusable
from pipelines.cluster.vitals import is_alive
from warehouse.workspace import Workspace

QUEUE = "dagster"  # The one that dagster-celery declares.
# The launcher tags a run after sending it, and of two who add tags at once Dagster keeps one's.
TAGGING_LOCK = "tagging"

# dagster-celery defines its task anew for each run.
warnings.filterwarnings("ignore", category=DuplicateTaskNameWarning)


class WorkerRunLauncher(CeleryRunLauncher):
    def __init__(self, url_env: str, inst_data: Any = None) -> None:
        settings = celery_settings(url_env)
        settings["broker_transport_options"]["max_retries"] = 0  # Or the queue would wait for ever.
        super().__init__(QUEUE, config_source=settings, inst_data=inst_data)
        self._url_env, self._workspace = url_env, Workspace.from_environment()

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {"url_env": str}

    def launch_run(self, context: LaunchRunContext) -> None:
        try:
            with self._workspace.lock(TAGGING_LOCK):
                super().launch_run(context)
        except (KombuError, RedisError) as error:
            # Left to time out, like a message that Redis lost: the source is not at fault.
            problem = str(unusable("Redis", self._url_env, error))
            self._instance.report_engine_event(problem, context.dagster_run, cls=type(self))

    def terminate(self, run_id: str) -> bool:
        run = self._instance.get_run_by_id(run_id)
        if not run or run.is_finished or not run.remote_job_origin:
            return False
        self._instance.report_run_canceling(run)
        return DAGSTER_CELERY_TASK_ID_TAG not in run.tags or super().terminate(run_id)

    def check_run_worker_health(self, run: dg.DagsterRun) -> CheckRunHealthResult:
        # A run without an origin is `lorehouse sync`'s own, and the next one looks after it.
        if not run.remote_job_origin or is_alive(self._workspace, run.run_id):
            return CheckRunHealthResult(WorkerStatus.RUNNING)
        return CheckRunHealthResult(WorkerStatus.NOT_FOUND, "Its worker ended before the run did.")

    def get_run_worker_debug_info(
        self, run: dg.DagsterRun, include_container_logs: bool | None = True
    ) -> str | None:
        if is_alive(self._workspace, run.run_id):
            return None
        return "No worker has this run. `lorehouse doctor` checks Redis and the workers."
