"""Dagster as `serve` sees it: three child processes, and a way to ask them for a sync."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lorehouse.http.backend import PartHealth
from lorehouse.service.listening import url_of
from lorehouse.service.supervisor import Child, stop_children
from pipelines.launching import launch_sync, leave_request
from warehouse.errors import LorehouseError
from warehouse.workspace import Workspace

_log = logging.getLogger(__name__)


class Orchestrator:
    def __init__(self, workspace: Workspace, children: list[Child], ui_url: str) -> None:
        self._workspace, self._children, self._ui_url = workspace, children, ui_url

    def health(self) -> dict[str, PartHealth]:
        return {child.name: child.health() for child in self._children}

    def request_sync(self, source: str) -> None:
        """Returns at once: a webhook's sender waits only a few seconds."""
        kind = self._workspace.settings().source(source).kind
        if leave_request(self._workspace, source):
            threading.Thread(target=self._launch, args=(source, kind), daemon=True).start()

    def _launch(self, source: str, kind: str) -> None:
        if any(part.state != "ok" for part in self.health().values()):
            return  # The sensor will find the request.
        try:
            launch_sync(self._ui_url, source, kind)
        except LorehouseError as error:
            _log.warning("%s will be synced at the sensor's next tick: %s", source, error)


@contextmanager
def running_dagster(workspace: Workspace, ui_socket: socket.socket) -> Iterator[Orchestrator]:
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
            return Child(f"dagster-{role}", command, folder, variables, descriptors)

        children = [child("code", niceness), child("daemon"), child("ui", ui, ui)]
        try:
            for each in children:
                each.start()
            yield Orchestrator(workspace, children, url_of(ui_socket))
        finally:
            stop_children(children)
