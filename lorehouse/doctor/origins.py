"""Asks the sources' origins whether they answer: several at once, and none for long."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor

from connectors.repos import origin_of
from connectors.services import connector_of
from warehouse.errors import LorehouseError
from warehouse.settings import RepoSettings
from warehouse.workspace import Workspace

PATIENCE_SECONDS = 30

_AT_ONCE = 8


def ask_origins(workspace: Workspace) -> dict[str, Future[str]]:
    pool = ThreadPoolExecutor(_AT_ONCE)
    asked = {x: pool.submit(ask_origin, workspace, x) for x in workspace.settings().sources}
    pool.shutdown(wait=False)
    return asked


def ask_origin(workspace: Workspace, name: str) -> str:
    """Says what is there, or raises why it cannot be reached."""
    answer: Future[str] = Future()

    def ask() -> None:
        try:
            answer.set_result(_probe(workspace, name))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()  # A sync's retries would take minutes.
    try:
        return answer.result(PATIENCE_SECONDS)
    except TimeoutError:
        raise LorehouseError(f"it did not answer within {PATIENCE_SECONDS:g} s") from None


def _probe(workspace: Workspace, name: str) -> str:
    settings = workspace.settings().source(name)
    if not isinstance(settings, RepoSettings):
        return connector_of(settings).probe(settings)
    head = origin_of(workspace, name, settings).head()
    return f"{head.branch or 'HEAD'} at {head.commit[:7]}" if head.commit else "no commits yet"
