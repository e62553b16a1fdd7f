"""The open errors whose stacks pass through some code."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import literals
from warehouse.triage.stored import OPEN, count_where, having_place, issues_where


class OpenError(msgspec.Struct, frozen=True):
    source: str | None
    short_id: str
    title: str
    events: int | None
    users: int | None
    last_seen: datetime | None
    url: str | None


def open_errors(graph: Graph, nodes: Collection[Node], limit: int) -> tuple[list[OpenError], int]:
    """The most pressing, and how many there are. Only sources in the graph's scope are read."""
    snapshot = graph.snapshot
    if not nodes or not any(x.row_count("error_places") for x in snapshot.manifests.values()):
        return [], 0
    ids = literals(f"{repo}:{path}#{key}" for repo, path, key in nodes)
    paths = literals({node.path for node in nodes})
    inside = having_place(f"path in ({paths}) and repo || ':' || path || '#' || key in ({ids})")
    condition = f"{OPEN} and {inside}"
    found = [
        OpenError(x.source, x.short_id, x.title, x.events, x.users, x.last_seen, x.url)
        for x in issues_where(snapshot, condition, limit, with_events=False)
    ]
    return found, len(found) if len(found) < limit else count_where(snapshot, condition)
