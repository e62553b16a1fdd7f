"""Runs the detectors that are behind for one repository. One that fails stops no other."""

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from warehouse.errors import DamagedError, LorehouseError, one_line
from warehouse.findings.broken_rules import broken_rules
from warehouse.findings.builds import note_build
from warehouse.findings.clocks import wind_clocks
from warehouse.findings.dead.candidates import unused_symbols
from warehouse.findings.duplicates import Body, bodies_of
from warehouse.findings.freshness import document_sources, inputs_of, links_of, rules_behind
from warehouse.findings.model import Finding
from warehouse.findings.past import Past
from warehouse.findings.results import (
    DEAD_CODE,
    DUPLICATE,
    STALE_DOCUMENT,
    TEAM_RULE,
    Outcome,
    ResultStore,
)
from warehouse.findings.stale.mentions import stale_mentions
from warehouse.graph.queries.graph import Graph
from warehouse.repos.overlay import graph_at
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Run:
    snapshot: Snapshot
    repo: str
    past: Past
    inputs: dict[str, str]
    notes: list[str] = field(default_factory=list)

    def graph(self, others: Sequence[str] = ()) -> Graph:
        """Without the sources that do not bear on it, so that their number costs nothing."""
        return Graph(self.snapshot.narrowed([self.repo, *others]), [self.repo])


def refresh(
    snapshot: Snapshot, repo: str, past: Past, rules: Collection[str]
) -> dict[str, Outcome]:
    workspace, outcomes = snapshot.workspace, {}
    store, settings = ResultStore(workspace, repo), workspace.settings()
    with store.lock():
        source = SourceStore(workspace, repo)
        if not (manifest := source.published()):
            return {}
        snapshot = snapshot.with_manifest(repo, manifest)  # It may have moved while we waited.
        inputs = inputs_of(snapshot, settings, repo)
        for rule in (x for x in rules_behind(snapshot, settings, repo) if x in rules):
            run = _Run(snapshot, repo, past, inputs[rule])
            try:
                items = _DETECTORS[rule](run)
                outcomes[rule] = Outcome(run.inputs, None, tuple(run.notes), len(items))
            except Exception as error:
                if not isinstance(error, LorehouseError):
                    _log.info("%s failed for %s", rule, repo, exc_info=error)
                items, outcomes[rule] = [], Outcome(run.inputs, one_line(error))
            store.save(rule, outcomes[rule], items)
    return outcomes


def _dead_code(run: _Run) -> Sequence[Finding]:
    workspace, repo = run.snapshot.workspace, run.repo
    graph = run.graph([*run.snapshot.repos])  # Any other may import it, or name it in its settings.

    def candidates_at(commit: str) -> Sequence[Finding]:
        earlier = graph_at(graph.snapshot, repo, run.past.tree(commit), commit)
        return unused_symbols(Graph(earlier, [repo]), repo)

    found = unused_symbols(graph, repo)
    if commit := run.snapshot.manifests[repo].commit:
        note_build(SourceStore(workspace, repo))
        wind_clocks(workspace, repo, commit, run.inputs["links"], found, candidates_at, run.past)
    return found


def _bodies(run: _Run) -> Sequence[Body]:
    store, known = ResultStore(run.snapshot.workspace, run.repo), []
    if (last := store.outcome(DUPLICATE)) and last.inputs.get("detector") == run.inputs["detector"]:
        with suppress(DamagedError):
            known = store.items(DUPLICATE, Body)
    return bodies_of(run.graph(), run.repo, known)


def _stale_documents(run: _Run) -> Sequence[object]:
    outside = document_sources(run.snapshot, run.snapshot.workspace.settings(), run.repo)
    return stale_mentions(run.graph([*outside]).snapshot, run.repo, run.past)


def _team_rules(run: _Run) -> Sequence[Finding]:
    publishers = [each.publisher for each in links_of(run.snapshot) if each.user == run.repo]
    found, notes = broken_rules(run.graph(publishers), run.repo, run.past)
    run.notes.extend(notes)
    return found


_DETECTORS: dict[str, Callable[[_Run], Sequence[object]]] = {
    DEAD_CODE: _dead_code,
    DUPLICATE: _bodies,
    STALE_DOCUMENT: _stale_documents,
    TEAM_RULE: _team_rules,
}
