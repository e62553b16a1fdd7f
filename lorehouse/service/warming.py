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
    # While a finder is held here, every graph of the same segments shares what it opened.
    held: dict[str, tuple[Manifest, EdgeFinder]] = {}
    while True:
        with suppress(LorehouseError, OSError):  # Health and the answers report these.
            repos = Snapshot.newest(workspace, [*workspace.settings().repos]).repos
            held = {name: each for name, each in held.items() if name in repos}
            for name, manifest in repos.items():
                if (name not in held or held[name][0] != manifest) and not stopping.is_set():
                    held[name] = manifest, _prepared(Snapshot(workspace, {name: manifest}))
        if stopping.wait(_POLL_SECONDS):
            return


def _prepared(snapshot: Snapshot) -> EdgeFinder:
    finder = EdgeFinder(snapshot)
    try:
        finder.open_all()
    except LorehouseError:
        pass  # A question about this source will report the damage.
    except Exception:
        log.exception("A graph could not be readied")
    return finder
