"""Readies each new snapshot's graph in the background, so that no question has to."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from warehouse.errors import LorehouseError
from warehouse.graph.queries.edges import EdgeFinder
from warehouse.store.manifest import Manifest
from warehouse.store.snapshot import Snapshot
from warehouse.workspace import Workspace

log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0


@contextmanager
def warming(workspace: Workspace) -> Iterator[None]:
    stopping = threading.Event()
    thread = threading.Thread(target=_keep_warm, args=[workspace, stopping], name="warming")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _keep_warm(workspace: Workspace, stopping: threading.Event) -> None:
    tried: dict[str, Manifest] = {}
    while True:
        with suppress(LorehouseError):  # Health and the answers report broken settings.
            repos = Snapshot.newest(workspace).repos
            for name, manifest in repos.items():
                if tried.get(name) != manifest and not stopping.is_set():
                    _warm(Snapshot(workspace, {name: manifest}))
            tried = repos
        if stopping.wait(_POLL_SECONDS):
            return


def _warm(snapshot: Snapshot) -> None:
    try:
        EdgeFinder(snapshot).prepare()
    except LorehouseError:
        pass  # A question about this source will report the damage.
    except Exception:
        log.exception("A graph could not be readied")
