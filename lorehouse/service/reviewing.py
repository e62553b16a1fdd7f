"""Reviews the pull requests that webhooks name, and those that polling finds changed."""

import logging
import threading
import time
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from functools import partial

from connectors.github.client import GitHub
from connectors.github.conversation import open_pulls
from connectors.http.errors import RefusedError
from lorehouse.memory.place import Place
from lorehouse.review.github import queue
from lorehouse.service.background import in_background
from warehouse.errors import InputError, LorehouseError
from warehouse.settings.github import GitHubSettings
from warehouse.workspace import Workspace

log = logging.getLogger(__name__)

_LOOK_SECONDS = 1
_POLL_SECONDS = 60
_IDLE = timedelta(days=7)  # Turning reviews on must not wake every forgotten pull request.


def reviewing(workspace: Workspace) -> AbstractContextManager[None]:
    """A review that is cut short is still in the queue."""
    return in_background(partial(_keep_up, workspace))


def poll(workspace: Workspace) -> None:
    """A push or a comment moves a pull request's time, and closing takes it off the list."""
    for name, settings in _reviewed(workspace).items():
        try:
            with GitHub(settings) as github:
                pulls = list(open_pulls(github))
        except LorehouseError as error:
            log.warning("%s: pull requests could not be listed: %s", name, error)
            continue
        stamps = {x.number: f"{x.head.sha} {x.updated_at.isoformat()}" for x in pulls}
        idle = [x.number for x in pulls if x.updated_at < datetime.now(UTC) - _IDLE]
        queue.ask_for_changed(workspace, name, stamps, idle)


def review_next(workspace: Workspace, now: float) -> bool:
    """Whether any was due. One that fails is tried again later."""
    sources = _reviewed(workspace)
    if not sources or not (due := queue.next_due(workspace, now)):
        return False
    try:
        if due.source in sources:
            _review(workspace, due, sources[due.source])
    except Exception as error:
        is_known = isinstance(error, LorehouseError)
        log.warning("%s: #%d was not reviewed: %s", *due[:2], error, exc_info=not is_known)
        if not (isinstance(error, RefusedError) and error.is_gone):
            queue.postpone(workspace, due, now)
            return True
    queue.settle(workspace, due)
    return True


def _review(workspace: Workspace, due: queue.Due, settings: GitHubSettings) -> None:
    from lorehouse.review.github.reviewing import review_pull
    from lorehouse.review.github.target import Target

    if not settings.repo:
        raise InputError("the source needs a `repo` that holds its code")
    outcome = review_pull(Target(Place(workspace, settings.repo), settings), due.pull, asked=False)
    queue.ask(workspace, due.source, outcome.affected)
    if outcome.state == "read-only":
        raise LorehouseError(f"the token in ${settings.token_env} may not write comments")


def _reviewed(workspace: Workspace) -> dict[str, GitHubSettings]:
    sources = workspace.settings().sources.items()
    return {name: x for name, x in sources if isinstance(x, GitHubSettings) and x.review.enabled}


def _keep_up(workspace: Workspace, stopping: threading.Event) -> None:
    next_poll, was_busy = 0.0, False
    while not stopping.wait(0 if was_busy else _LOOK_SECONDS):
        was_busy = False
        try:
            if time.monotonic() >= next_poll:
                next_poll = time.monotonic() + _POLL_SECONDS
                poll(workspace)
            was_busy = review_next(workspace, time.time())
        except InputError:
            continue  # Broken settings, which health reports.
        except Exception:
            log.exception("Pull requests could not be reviewed")
            stopping.wait(_POLL_SECONDS)
