"""Stores where each issue's frames are in today's code, so that no reader needs git.

Most frames are found by their function and the text of their line. Where one is not, the code may
have moved: its event is placed at the release's commit, and followed forward from there.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from connectors.git.changes import changes_between
from connectors.git.releases import release_commit
from connectors.repos import origin_of
from warehouse.errors import LorehouseError
from warehouse.graph.queries.graph import Graph
from warehouse.progress import Progress
from warehouse.repos.overlay import graph_at
from warehouse.store.batches import committing
from warehouse.store.draft import Draft
from warehouse.store.snapshot import Snapshot, read
from warehouse.store.source import SourceStore
from warehouse.triage.frames import function_name, place_frames
from warehouse.triage.model import Event
from warehouse.triage.placement import follow_frames
from warehouse.triage.stored import PLACED_ON, event_of

MOST_RELEASES = 10  # Each needs a graph of its own.

_Spot = tuple[int, str, str, int | None]  # The exception's position, a path, a key and a line.


def unplaced(store: SourceStore, repo: str | None) -> set[str]:
    """The issues whose event, or whose repository, has changed since they were placed."""
    manifest = SourceStore(store.workspace, repo).published() if repo else None
    own = store.published()
    draft, is_trusted = Draft(store, own), own and PLACED_ON in own.cursor  # A repair clears it.
    bases = dict(draft.rows("error_bases", ["issue", "basis"])) if is_trusted else {}
    basis = manifest.version if manifest else None
    return {key for (key,) in draft.rows("error_events", ["issue"]) if bases.get(key) != basis}


def place_issues(store: SourceStore, repo: str | None, progress: Progress) -> int:
    if not (ids := unplaced(store, repo)):
        return 0
    progress("placing frames")
    scope = [name for name in store.workspace.settings().repos if name == repo]
    with committing(store) as batch:
        events = _events(batch.draft, ids)
        basis, spots = read(store.workspace, scope, lambda snapshot: _placed(snapshot, events))
        rows = [
            (key, depth, repo, *spot[1:])
            for key, found in spots.items()
            for depth, spot in enumerate(_innermost_first(found))
        ]
        batch.draft.replace("error_places", ids, rows)
        batch.draft.replace("error_bases", ids, [(key, basis) for key in ids])
        batch.cursor[PLACED_ON] = basis or ""
    return len(ids)


def _events(draft: Draft, ids: set[str]) -> dict[str, Event]:
    """The open ones first, and then the last seen."""
    stored = dict(draft.rows("error_events", ["issue", "event"], ids))
    rows = draft.rows("errors", ["issue", "status", "last_seen"], ids)
    rows.sort(key=lambda row: (row[1] == "unresolved", row[2] or 0), reverse=True)
    return {key: event for key, _, _ in rows if (event := event_of(stored.get(key)))}


def _placed(
    snapshot: Snapshot, events: dict[str, Event]
) -> tuple[str | None, dict[str, list[_Spot]]]:
    if not snapshot.repos:
        return None, {}
    [(repo, manifest)], now = snapshot.repos.items(), Graph(snapshot)
    spots, doubtful = defaultdict[str, list[_Spot]](list), {}
    for key, event in events.items():
        for position, raised in enumerate(event.exceptions):
            placed = place_frames(now, repo, raised.frames)
            spots[key] += ((position, x.path, x.symbol.key, x.line) for x in placed)
            sure = {x.frame for x in placed if function_name(x.frame) in (None, x.symbol.name)}
            is_doubtful = any(x.in_app is not False and x not in sure for x in raised.frames)
            if is_doubtful and (event.release or event.commit):
                doubtful[key] = event
    if doubtful and manifest.commit:
        with suppress(LorehouseError):  # If git cannot be read, the repository's sync says so.
            spots.update(_followed(now, repo, manifest.commit, doubtful))
    return manifest.version, spots


def _followed(
    now: Graph, repo: str, today: str, events: dict[str, Event]
) -> Iterator[tuple[str, list[_Spot]]]:
    workspace = now.snapshot.workspace
    repository = origin_of(workspace, repo, workspace.settings().repo(repo)).repository
    commit_of = cache(lambda release, commit: release_commit(repository, release, commit))
    by_commit = defaultdict[str, list[str]](list)
    for key, event in events.items():
        if commit_of.cache_info().currsize > 5 * MOST_RELEASES:  # Each name costs runs of git.
            break
        if (commit := commit_of(event.release, event.commit)) and commit != today:
            by_commit[commit].append(key)
    for commit, keys in [*by_commit.items()][:MOST_RELEASES]:
        then = Graph(graph_at(now.snapshot, repo, repository.tree(commit), commit), [repo])
        changes = changes_between(repository, commit, today)
        for key in keys:
            frames = follow_frames(events[key], repo, then, now, changes)
            left = ((each.exception, each.now) for each in frames if each.now)
            yield key, [(position, at.path, at.symbol.key, at.line) for position, at in left]


def _innermost_first(spots: list[_Spot]) -> list[_Spot]:
    by_cause = sorted(spots, key=lambda spot: -spot[0])
    return list(dict.fromkeys(reversed(by_cause)))
