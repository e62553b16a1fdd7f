"""Lends out graphs that are already open, since opening one costs more than most answers."""

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from warehouse.graph.queries.graph import Graph
from warehouse.store.shared import is_shared_behind
from warehouse.store.snapshot import Snapshot, read
from warehouse.workspace import Workspace

T = TypeVar("T")

_MOST_IDLE = 8

_idle: list[Graph] = []  # The longest unused first.
_lock = threading.Lock()


def with_graph(workspace: Workspace, scope: Sequence[str] | None, use: Callable[[Graph], T]) -> T:
    """`use` has the newest graph of exactly `scope` to itself."""

    def borrow(snapshot: Snapshot) -> T:
        graph = _take(snapshot) or _open(snapshot)
        result = use(graph)  # After a failure, the graph is not trusted again.
        with _lock:
            _idle.append(graph)
            del _idle[:-_MOST_IDLE]
        return result

    return read(workspace, scope, borrow)


def _take(snapshot: Snapshot) -> Graph | None:
    with _lock:
        for graph in reversed(_idle):
            if _identity(graph.snapshot) == _identity(snapshot):
                _idle.remove(graph)
                return graph
    return None


def _identity(snapshot: Snapshot) -> tuple[object, ...]:
    return snapshot.workspace.home, snapshot.manifests, snapshot.unsynced, snapshot.shared


def _open(snapshot: Snapshot) -> Graph:
    graph = Graph(snapshot)
    # The queries are small and many run at once. The files never change.
    snapshot.rows("set threads = 1; set parquet_metadata_cache = true")
    if is_shared_behind(snapshot):
        graph.notes.append("links between repositories are behind: run `lorehouse sync`")
    return graph
