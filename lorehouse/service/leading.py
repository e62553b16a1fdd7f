"""Of the replicas on one workspace, the one that holds a lock does the work that must run once."""

import fcntl
import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from lorehouse.http.backend import PartHealth, Role
from lorehouse.service.cluster import watching_cluster
from lorehouse.service.listening import listen
from lorehouse.service.orchestrator import Orchestrator, running_dagster
from lorehouse.service.presence import open_lock, present
from lorehouse.service.remembering import remembering
from lorehouse.service.reviewing import reviewing
from warehouse.errors import LorehouseError, one_line
from warehouse.workspace import Workspace

_LOOK_SECONDS = 0.5
_RETRY_SECONDS = 10  # After a failed takeover, which leaves the others time to try.

_log = logging.getLogger(__name__)


class Replica:
    def __init__(self, workspace: Workspace, ui_port: int) -> None:
        self.dagster: Orchestrator | None = None  # Only while it leads.
        self._workspace, self._ui_port = workspace, ui_port
        self._duties = ExitStack()
        self._cluster_health: Callable[[], dict[str, PartHealth]] = dict
        self._stopping = threading.Event()
        self._problem: str | None = None

    def role(self) -> Role:
        return "leader" if self.dagster else "follower"

    def health(self) -> dict[str, PartHealth]:
        if self.dagster:
            return self.dagster.health() | self._cluster_health()
        return {"takeover": PartHealth("down", problem=self._problem)} if self._problem else {}

    @contextmanager
    def running(self) -> Iterator[None]:
        """Leads at once if nobody does, and otherwise as soon as the leader has gone."""
        with present(self._workspace), self._duties:
            self._try_leading(lambda: listen("127.0.0.1", self._ui_port, "--ui-port"))
            waiting = threading.Thread(target=self._wait_to_lead, name="follower")
            waiting.start()
            try:
                yield
            finally:
                self._stopping.set()
                waiting.join()

    def _wait_to_lead(self) -> None:
        while not self.dagster and not self._stopping.wait(
            _RETRY_SECONDS if self._problem else _LOOK_SECONDS
        ):
            try:
                self._try_leading(self._any_ui_socket)
            except Exception as error:
                self._problem = one_line(error)
                is_expected = isinstance(error, LorehouseError | OSError)
                _log.error("Cannot take over: %s", self._problem, exc_info=not is_expected)
            else:
                self._problem = None
                if self.dagster:
                    _log.warning("This replica now leads. Dagster is at %s", self.dagster.ui_url)

    def _try_leading(self, open_ui: Callable[[], socket.socket]) -> None:
        with ExitStack() as duties:
            lock = duties.enter_context(open_lock(self._workspace, "serve"))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            ui = duties.enter_context(open_ui())
            dagster = duties.enter_context(running_dagster(self._workspace, ui, lock.fileno()))
            self._cluster_health = duties.enter_context(watching_cluster(self._workspace))
            duties.enter_context(remembering(self._workspace))
            duties.enter_context(reviewing(self._workspace))
            self._duties.enter_context(duties.pop_all())
        self.dagster = dagster

    def _any_ui_socket(self) -> socket.socket:
        """Nobody is there to choose another port, and the sources must stay fresh."""
        try:
            return listen("127.0.0.1", self._ui_port, "--ui-port")
        except LorehouseError:
            return listen("127.0.0.1", 0, "--ui-port")
