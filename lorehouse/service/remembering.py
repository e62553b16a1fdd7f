"""Records merged pull requests after the daemon's syncs, as `lorehouse sync` does after its own."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lorehouse.memory.upkeep import record_merged_pulls
from warehouse.errors import LorehouseError
from warehouse.workspace import Workspace

log = logging.getLogger(__name__)

_POLL_SECONDS = 15
_RETRY_SECONDS = 300


@contextmanager
def remembering(workspace: Workspace) -> Iterator[None]:
    stopping = threading.Event()
    # A daemon, since memory survives a kill and stopping must not wait for a backlog.
    threading.Thread(target=_keep_up, args=[workspace, stopping], daemon=True).start()
    try:
        yield
    finally:
        stopping.set()


def _keep_up(workspace: Workspace, stopping: threading.Event) -> None:
    failures: dict[str, str] = {}
    while not stopping.wait(_RETRY_SECONDS if failures else _POLL_SECONDS):
        with suppress(LorehouseError):  # Broken settings, which health reports.
            failures = record_merged_pulls(workspace)
            for source, message in failures.items():
                log.warning("%s: %s", source, message)
