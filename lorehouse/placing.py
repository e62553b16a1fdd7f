"""Maps an event onto the code of its release, and from there onto today's."""

from collections.abc import Sequence
from typing import NamedTuple

from connectors.git.changes import changes_between
from connectors.git.releases import release_commit
from connectors.git.repository import Repository
from connectors.repos import origin_of
from warehouse.errors import InputError
from warehouse.graph.queries.graph import Graph
from warehouse.repos.overlay import graph_at
from warehouse.store.snapshot import Snapshot
from warehouse.triage.model import Event
from warehouse.triage.placement import PlacedEvent, follow_frames
from warehouse.workspace import Workspace


class Scene(NamedTuple):
    placed: PlacedEvent
    then: Graph  # Today's, if the release's commit is unknown.
    now: Graph
    repository: Repository


def check_repo(workspace: Workspace, repo: str, visible: Sequence[str] | None) -> None:
    if visible is not None and repo not in visible:
        raise InputError(f"there is no repository named {repo!r}")
    workspace.settings().repo(repo)


def scene_of(snapshot: Snapshot, repo: str, event: Event) -> Scene:
    workspace, now = snapshot.workspace, Graph(snapshot, [repo])
    repository = origin_of(workspace, repo, workspace.settings().repo(repo)).repository
    today = snapshot.repos[repo].commit
    released = release_commit(repository, event.release, event.commit) if today else None
    then, changes, notes = None, [], []
    if not released or not today:
        why = "names no release"
        if event.release or event.commit:
            why = f"names a release that is no commit or tag of {repo}"
        notes.append(f"the event {why}, so its frames were matched to today's code")
    elif released == today:
        then = now
    else:
        then = Graph(graph_at(snapshot, repo, repository.tree(released), released), [repo])
        changes = changes_between(repository, released, today)
        if repository.commits_ahead(today, released):
            notes.append("the release has commits that the indexed branch lacks")
    frames = follow_frames(event, repo, then, now, changes)
    placed = PlacedEvent(
        repo=repo, commit=today, release_commit=released, frames=frames, notes=notes
    )
    return Scene(placed, then or now, now, repository)
