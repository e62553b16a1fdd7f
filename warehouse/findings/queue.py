"""The stored findings, as a reader who sees the sources of one snapshot may have them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec.structs import replace

from warehouse.findings.builds import builds_of
from warehouse.findings.clocks import Clock, clocks_of
from warehouse.findings.duplicates import Body, duplicates_among
from warehouse.findings.model import Evidence, Finding, sources_of
from warehouse.findings.results import (
    DEAD_CODE,
    DUPLICATE,
    STALE_DOCUMENT,
    STANDING_RULES,
    TEAM_RULE,
    ResultStore,
)
from warehouse.findings.reviews import stored_reviews
from warehouse.findings.stale.mentions import StaleMention
from warehouse.findings.stale.wording import stale_documents
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Queue:
    findings: dict[str, Finding] = field(default_factory=dict)  # By id.
    waiting: set[str] = field(default_factory=set)  # Not yet unreferenced for long enough.
    pulls: dict[str, list[int]] = field(default_factory=dict)


def read_queue(
    snapshot: Snapshot, repos: Collection[str], rules: Collection[str] = STANDING_RULES
) -> Queue:
    """Of `repos`, and the duplicates among all. Runs no detector."""
    queue, stores = (
        Queue(),
        {name: ResultStore(snapshot.workspace, name) for name in snapshot.repos},
    )
    found: list[Finding] = []
    for review in stored_reviews(snapshot.workspace, repos):
        found += review.findings
        for id_ in {each.id for each in review.findings}:
            queue.pulls.setdefault(id_, []).append(review.pull)
    for repo in repos if DEAD_CODE in rules else ():
        found += _timed(snapshot, repo, stores[repo].items(DEAD_CODE, Finding), queue.waiting)
    for repo in repos if TEAM_RULE in rules else ():
        found += stores[repo].items(TEAM_RULE, Finding)
    if STALE_DOCUMENT in rules:
        stale = {repo: stores[repo].items(STALE_DOCUMENT, StaleMention) for repo in repos}
        found += stale_documents(snapshot, stale)
    if DUPLICATE in rules and stores:
        bodies = {repo: store.items(DUPLICATE, Body) for repo, store in stores.items()}
        found += duplicates_among(Graph(snapshot), bodies)
    # Its title and task tell of all its evidence, so one is seen whole or not at all.
    visible = {*snapshot.manifests, *snapshot.unsynced}
    queue.findings.update((x.id, x) for x in found if visible.issuperset(sources_of(x)))
    return queue


def _timed(
    snapshot: Snapshot, repo: str, candidates: list[Finding], waiting: set[str]
) -> Iterator[Finding]:
    if not candidates:
        return
    workspace = snapshot.workspace
    clocks, days = clocks_of(workspace, repo), workspace.settings().findings.dead_after_days
    examined = [each for each in builds_of(workspace, repo) if each.links is not None]
    for each in candidates:
        clock = clocks.get(each.id)
        if not (clock and examined and clock.has_run(days, examined[-1])):
            waiting.add(each.id)
        yield replace(each, evidence=(*each.evidence, _since(repo, clock))) if clock else each


def _since(repo: str, clock: Clock) -> Evidence:
    day = datetime.fromtimestamp(clock.indexed_at, UTC).date()
    says = f"unreferenced since commit {clock.commit[:7]}, as seen on {day}"
    return Evidence(says=says, source=repo)
