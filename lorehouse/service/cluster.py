"""The `worker` operation, and what the leading `serve` knows of its cluster."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lorehouse.http.backend import PartHealth
from lorehouse.service.logs import service_logging
from lorehouse.service.presence import present
from pipelines.cluster.addresses import require_setup
from pipelines.cluster.probes import PROBES, probe_redis
from warehouse.errors import InputError, one_line
from warehouse.settings.cluster import ClusterSettings
from warehouse.workspace import Workspace

_LOOK_SECONDS = 10

_log = logging.getLogger(__name__)


def work(workspace: Workspace, runs: int, announce: Callable[[str], None]) -> None:
    """Returns after SIGTERM, once the runs in hand have ended."""
    if not (cluster := workspace.settings().cluster):
        raise InputError(f"{workspace.settings_file} has no [cluster], so no run would come")
    require_setup(cluster)
    probe_redis(cluster)  # Celery would wait for it without end.

    from pipelines.cluster.worker import run_worker

    with present(workspace), service_logging(workspace):
        run_worker(workspace, cluster, runs, announce)


@contextmanager
def watching_cluster(workspace: Workspace) -> Iterator[Callable[[], dict[str, PartHealth]]]:
    """Probes in the background, so that a server that hangs does not hang `/health`."""
    parts: dict[str, PartHealth] = {}
    stopping = threading.Event()

    def watch(name: str, cluster: ClusterSettings) -> None:
        while not stopping.is_set():
            try:
                PROBES[name](cluster)
            except Exception as error:
                if parts[name].state != "down":
                    _log.error("%s is down: %s", name, one_line(error))
                parts[name] = PartHealth("down", problem=one_line(error))
            else:
                parts[name] = PartHealth("ok")
            stopping.wait(_LOOK_SECONDS)

    if cluster := workspace.settings().cluster:
        for name in PROBES:
            parts[name] = PartHealth("starting")
            threading.Thread(target=watch, args=(name, cluster), name=name, daemon=True).start()
    try:
        yield parts.copy
    finally:
        stopping.set()
