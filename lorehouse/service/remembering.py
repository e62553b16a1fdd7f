"""Records merged pull requests and shares merged worktrees' memory, as `lorehouse sync` does."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lorehouse.memory.upkeep import record_merged_pulls, share_merged_worktrees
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
    told: list[str] = []
    while not stopping.wait(_RETRY_SECONDS if failures else _POLL_SECONDS):
        with suppress(LorehouseError):  # Broken settings, which health reports.
            failures = record_merged_pulls(workspace)
            for source, message in failures.items():
                log.warning("%s: %s", source, message)
            repos, before = workspace.settings().repos, told
            told = [line for repo in repos for line in share_merged_worktrees(workspace, repo)]
            for line in (each for each in told if each not in before):
                log.warning("%s", line)
