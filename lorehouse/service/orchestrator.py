"""Dagster as `serve` sees it: three child processes, and a way to ask them for a sync."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from lorehouse.http.backend import PartHealth
from lorehouse.service.listening import url_of
from lorehouse.service.supervisor import Child, stop_children
from pipelines.launching import launch_sync, leave_request, request_age
from warehouse.errors import LorehouseError
from warehouse.workspace import Workspace

_LOOK_SECONDS = 0.2

_log = logging.getLogger(__name__)


def request_sync(workspace: Workspace, source: str) -> None:
    """For any replica. Returns at once: a webhook's sender waits only a few seconds."""
    workspace.settings().source(source)
    if leave_request(workspace, source):
        with suppress(OSError):  # The sensor will find the request.
            _inbox(workspace).mkdir(exist_ok=True)
            (_inbox(workspace) / source).touch()


def _inbox(workspace: Workspace) -> Path:
    """Names the sources whose request the leader has not yet passed on to Dagster."""
    return workspace.home / "service" / "inbox"


class Orchestrator:
    def __init__(self, workspace: Workspace, children: list[Child], ui_url: str) -> None:
        self._workspace, self._children, self.ui_url = workspace, children, ui_url

    def health(self) -> dict[str, PartHealth]:
        return {child.name: child.health() for child in self._children}

    def pass_on_requests(self, stopping: threading.Event) -> None:
        while not stopping.wait(_LOOK_SECONDS):
            with suppress(OSError):
                for note in _inbox(self._workspace).iterdir():
                    note.unlink()
                    threading.Thread(target=self._launch, args=[note.name], daemon=True).start()

    def _launch(self, source: str) -> None:
        if any(part.state != "ok" for part in self.health().values()):
            return  # The sensor will find the request.
        if request_age(self._workspace, source) is None:
            return  # A run has taken it.
        try:
            launch_sync(self.ui_url, source, self._workspace.settings().source(source).kind)
        except LorehouseError as error:
            _log.warning("%s will be synced at the sensor's next tick: %s", source, error)


@contextmanager
def running_dagster(
    workspace: Workspace, ui_socket: socket.socket, lock: int
) -> Iterator[Orchestrator]:
    """The descriptor `lock` stays open until every child has ended, even if we are killed."""
    # Children start here, so that they import and load nothing from the user's folder.
    folder = workspace.home / "service"
    folder.mkdir(exist_ok=True)
    variables = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"}
    variables |= {"LOREHOUSE_HOME": str(workspace.home), "PYTHONSAFEPATH": "1"}
    niceness, ui = workspace.settings().serve.sync_niceness, ui_socket.fileno()
    with TemporaryDirectory(prefix="lorehouse-") as private:  # A socket's path must be short.

        def child(role: str, number: int = 0, *descriptors: int) -> Child:
            words = [role, str(Path(private, "code")), str(number)]
            command = [sys.executable, "-m", "lorehouse.service.child", *words]
            return Child(f"dagster-{role}", command, folder, variables, descriptors, [lock])

        children = [child("code", niceness), child("daemon"), child("ui", ui, ui)]
        dagster, stopping = Orchestrator(workspace, children, url_of(ui_socket)), threading.Event()
        try:
            for each in children:
                each.start()
            threading.Thread(target=dagster.pass_on_requests, args=[stopping], daemon=True).start()
            yield dagster
        finally:
            stopping.set()
            stop_children(children)
