"""The checks of a review, each given what it needs from git, memory and the settings."""

from collections.abc import Callable

from lorehouse.memory.evidence import facts_on, judging
from lorehouse.memory.storage import notebook_of
from lorehouse.memory.trees import History
from lorehouse.review.changes import GitChange
from lorehouse.selecting import MOST_COMMITS_SINCE_COVERAGE
from warehouse.builds.coverage import coverage_near
from warehouse.findings.model import Finding
from warehouse.graph.queries.graph import Graph
from warehouse.memory.code import Code
from warehouse.memory.conflicts import rivals_of
from warehouse.memory.recall import is_vouched_for
from warehouse.repos.overlay import graph_at
from warehouse.review.broken import broken_callers
from warehouse.review.documented import documents_touched
from warehouse.review.failing import code_with_open_errors
from warehouse.review.patterns import checking
from warehouse.review.patterns.queries import PatternFile
from warehouse.review.remembered import memories_touched
from warehouse.review.ruled import newly_broken_rules
from warehouse.review.suggested import suggestions
from warehouse.review.unguarded import unguarded_routes
from warehouse.review.untested import Measured, untested_code
from warehouse.rules.kinds import RULES_FILE
from warehouse.rules.parsing import parse_rules


def _routes(change: GitChange) -> list[Finding]:
    return unguarded_routes(change, change.place.workspace.settings().review)


def _tests(change: GitChange) -> list[Finding]:
    snapshot, repo, repository = change.snapshot, change.repo, change.repository
    if len(snapshot.repos) == len(snapshot.manifests):
        return untested_code(change)  # No source holds builds.
    most = f"--max-count={MOST_COMMITS_SINCE_COVERAGE}"
    commits = repository.read("rev-list", most, change.base, "--").decode().split()
    if not (coverage := coverage_near(snapshot, repo, commits)):
        return untested_code(change)
    then = graph_at(snapshot, repo, repository.tree(coverage.commit), coverage.commit)
    return untested_code(change, Measured(coverage, Graph(then, [repo])))


def _memories(change: GitChange) -> list[Finding]:
    place, notebook = change.place, notebook_of(change.place)
    kept = [x for x in facts_on(place, notebook, [*change.files]) if is_vouched_for(x)]
    withheld = rivals_of(notebook, kept)
    facts, past = [each for each in kept if each.id not in withheld], History(place)
    with judging(place, notebook, Code(lambda: change.base_tree, change.base, past)) as judge:
        before = judge.facts(facts)
    with judging(place, notebook, Code(lambda: change.head_tree, change.head, past)) as judge:
        return memories_touched(change, before, judge.facts(facts))


def _rules(change: GitChange) -> list[Finding]:
    text = change.base_texts(lambda path: path == RULES_FILE).get(RULES_FILE)
    return newly_broken_rules(change, parse_rules(text)) if text else []


def _team_patterns(change: GitChange) -> list[Finding]:
    files = [PatternFile(*each) for each in change.base_texts(checking.is_pattern_file).items()]
    return checking.team_patterns(change, files) + checking.faulty_patterns(change)


def _model(change: GitChange) -> list[Finding]:
    settings = change.place.workspace.settings()
    if not settings.model or not settings.review.model:
        return []
    from connectors.models.client import HttpModel  # httpx is slow to import.

    model = HttpModel(settings.model)
    return suggestions(change, model, settings.model, settings.review.model_requests)


CHECKS: dict[str, Callable[[GitChange], list[Finding]]] = {
    "callers": broken_callers,
    "routes": _routes,
    "rules": _rules,
    "patterns": checking.built_in_patterns,
    "team patterns": _team_patterns,
    "tests": _tests,
    "errors": code_with_open_errors,
    "memories": _memories,
    "documents": documents_touched,
    "model": _model,
}
