"""Celery's settings, the same for the launcher, the workers and the probes."""

from typing import Any

from pipelines.cluster.addresses import CONNECT_SECONDS, redis_url

# A run that no worker has started by then is given up and queued anew. Its message may be lost.
START_SECONDS = 120


def celery_settings(variable: str) -> dict[str, Any]:
    url = redis_url(variable)
    return {
        # Not `broker_url`, over which another application's $CELERY_BROKER_URL would prevail.
        "broker_read_url": url,
        "broker_write_url": url,
        "broker_transport_options": {
            "socket_connect_timeout": CONNECT_SECONDS,
            "socket_timeout": CONNECT_SECONDS,
            "socket_keepalive": True,
        },
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        "task_ignore_result": True,  # Outcomes are in Postgres, so Redis holds nothing of value.
        "task_annotations": {"*": {"expires": START_SECONDS}},
        "worker_disable_prefetch": True,  # A busy worker leaves the next run to an idle one.
        "worker_prefetch_multiplier": 1,
        "worker_max_tasks_per_child": 1,  # A run's memory and niceness end with it.
        "worker_proc_alive_timeout": 60,
        # Ours are acknowledged as they start, so none is cancelled. Unset, Celery would warn.
        "worker_cancel_long_running_tasks_on_connection_loss": True,
        "worker_redirect_stdouts": False,
    }
