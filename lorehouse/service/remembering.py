"""Records merged pull requests and shares merged worktrees' memory, as `lorehouse sync` does."""

import logging
import threading
from contextlib import AbstractContextManager
from functools import partial

from lorehouse.memory.upkeep import record_merged_pulls, share_merged_worktrees
from lorehouse.service.background import in_background
from warehouse.errors import LorehouseError
from warehouse.workspace import Workspace

log = logging.getLogger(__name__)

_POLL_SECONDS = 15
_RETRY_SECONDS = 300


def remembering(workspace: Workspace) -> AbstractContextManager[None]:
    """Memory survives a kill, so stopping need not wait for a backlog."""
    return in_background(partial(_keep_up, workspace))


def _keep_up(workspace: Workspace, stopping: threading.Event) -> None:
    failed = False
    told: list[str] = []
    while not stopping.wait(_RETRY_SECONDS if failed else _POLL_SECONDS):
        try:
            failures = record_merged_pulls(workspace)
            news = [f"{source}: {message}" for source, message in failures.items()]
            for repo in workspace.settings().repos:
                news += share_merged_worktrees(workspace, repo)
        except LorehouseError:
            continue  # Broken settings, which health reports.
        except Exception:
            log.exception("Memory could not be kept up")
            failed = True
            continue
        for line in (each for each in news if each not in told):
            log.warning("%s", line)
        failed, told = bool(failures), news
