"""Writes the brief of an error: git says what happened to the code, and the warehouse the rest."""

from collections.abc import Sequence

from msgspec.structs import replace

from connectors.git.past import CommitPast
from connectors.git.releases import release_commit
from lorehouse.placing import Scene, check_repo, scene_of
from warehouse.errors import InputError, NotIndexedError
from warehouse.graph.queries.graph import Graph
from warehouse.memory.recall import Recall
from warehouse.memory.sources import repos_with_memory
from warehouse.settings.sources import ServiceSettings
from warehouse.store.snapshot import Snapshot, read
from warehouse.triage.brief import (
    Brief,
    excerpt,
    owners_of,
    related_documents,
    related_errors,
    tests_reaching,
    way_in,
)
from warehouse.triage.frames import place_frames
from warehouse.triage.model import Event, Issue
from warehouse.triage.suspects import Onset, Suspect, rank_suspects
from warehouse.workspace import Workspace


def write_brief(
    workspace: Workspace,
    issue: Issue,
    *,
    repo: str | None = None,
    visible: Sequence[str] | None = None,
) -> Brief:
    """`repo` defaults to that of the issue's source, else to the one that its stack is in."""
    source = workspace.settings().sources.get(issue.source or "")
    repo = repo or (source.repo if isinstance(source, ServiceSettings) else None)
    if repo:
        check_repo(workspace, repo, visible)
    brief = read(workspace, visible, lambda snapshot: _brief(snapshot, issue, repo))
    standing = [each.now for each in brief.stack if each.now]
    if not standing:
        return brief
    tests = read(workspace, [brief.repo], lambda only: tests_reaching(Graph(only), standing[-1]))
    notes = [*brief.notes, *filter(None, [tests.reason])]
    return replace(brief, tests=[x.id for x in tests.tests], all_tests=tests.all, notes=notes)


def suspects_of(scene: Scene, issue: Issue) -> list[Suspect]:
    placed, event = scene.placed, issue.event
    head = placed.release_commit or placed.commit
    if not head or not event:
        return []
    past = CommitPast(scene.repository, head)
    if first := release_commit(scene.repository, issue.first_release, None):
        onset = Onset(later_commits=past.since(first))
    else:  # Whatever the clocks say, a release had all its commits when it sent an event.
        onset = Onset(issue.first_seen or (None if placed.release_commit else event.at))
    return rank_suspects(scene.then, placed, event, past, onset)


def _brief(snapshot: Snapshot, issue: Issue, repo: str | None) -> Brief:
    event = issue.event or Event()
    scene = scene_of(snapshot, repo or _repo_of(snapshot, event), event)
    placed, failing = scene.placed, scene.placed.failing
    if not placed.commit:
        raise NotIndexedError(f"{placed.repo} has no commits")
    brief = Brief(
        issue=issue, repo=placed.repo, commit=placed.commit, release_commit=placed.release_commit
    )
    if not failing:
        has_frames = any(each.frames for each in event.exceptions)
        why = f"no frame of the stack is in {placed.repo}" if has_frames else "there is no stack"
        return replace(brief, notes=[f"{why}, so nothing is known about the code"])
    now, place = failing.now, failing.now or failing.then
    route, steps = way_in(scene.now, placed, event.transaction)
    has_changed = failing.state in ("changed", "removed")
    remembered = _remembered(scene)
    notes = [*placed.notes, *remembered.notes]
    if count := len(remembered.withheld):
        notes.append(f"remembered facts that disagree are withheld ({count} near this code)")
    if scene.repository.read("rev-parse", "--is-shallow-repository").strip() == b"true":
        notes.append("the clone is shallow, so older commits were not examined")
    return replace(
        brief,
        stack=placed.stack,
        failing=failing,
        code=excerpt(scene.now, now) if now else None,
        released_code=excerpt(scene.then, failing.then) if has_changed else None,
        route=route,
        steps=steps,
        suspects=suspects_of(scene, issue),
        owners=owners_of(scene.now if now else scene.then, place),
        documents=related_documents(snapshot, placed),
        memories=remembered.facts,
        errors=related_errors(snapshot, issue, place),
        notes=notes,
    )


def _remembered(scene: Scene) -> Recall:
    stack = [each.now.symbol for each in scene.placed.stack if each.now]
    if not stack or not repos_with_memory(scene.now.snapshot.workspace, [scene.placed.repo]):
        return Recall([], [], 0, [])
    from lorehouse.memory.consulting import facts_for_brief

    return facts_for_brief(scene.now, stack)


def _repo_of(snapshot: Snapshot, event: Event) -> str:
    graph = Graph(snapshot)
    if len(graph.repos) == 1:
        return graph.repos[0]
    frames = [frame for raised in event.exceptions for frame in raised.frames]
    counts = {repo: len(place_frames(graph, repo, frames)) for repo in graph.repos}
    best = [repo for repo, count in counts.items() if count == max(counts.values())]
    if len(best) > 1:
        raise InputError(f"the error may be in any of {', '.join(best)}: name one with --repo")
    return best[0]
