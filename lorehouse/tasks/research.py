"""Gathers a task's evidence, and counts what there is of each kind."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from lorehouse.context import gather_context
from lorehouse.memory.place import Place
from lorehouse.rules import query_place
from lorehouse.tasks.accounts import Evidence
from lorehouse.tasks.model import Account, EvidenceKind, Task
from lorehouse.tasks.text import abridged
from lorehouse.tasks.trust import known_symbols, sources_about
from warehouse.context.items import Context, Item, Section
from warehouse.context.text import context_text, place_of
from warehouse.graph.queries.graph import Graph
from warehouse.graph.queries.open_errors import open_errors
from warehouse.store.snapshot import literals

_KIND_OF: dict[Section, EvidenceKind] = {
    "code": "code",
    "similar": "code",
    "related": "graph",
    "callers": "graph",
    "routes": "graph",
    "models": "graph",
    "memories": "memory",
    "conventions": "documents",
    "documents": "documents",
    "tests": "tests",
}
_MOST_RECORDED = 10
_MOST_SHOWN = 3
_MOST_FILES = 5


class _Found(NamedTuple):
    total: int
    lines: list[str]


def research(
    place: Place, task: Task, budget: int, visible: Sequence[str] | None, notes: list[str]
) -> tuple[Evidence, str]:
    """What lorehouse itself returns of each kind, and that as text for the caller to read."""
    known = query_place(place, visible, lambda graph: known_symbols(graph, task.symbols, notes))
    context = gather_context(
        place, task.request, paths=task.paths, symbols=[*known], budget=budget, visible=visible
    )
    evidence = _of_context(context, notes)
    matched = (each.path for each in context.items if each.section == "code")
    named = [*task.paths, *(each.path for symbols in known.values() for each in symbols)]
    paths = [*dict.fromkeys(named)] or [*dict.fromkeys(matched)][:_MOST_FILES]

    settings = place.workspace.settings()
    trackers = [x for x in sources_about(place, visible) if settings.source(x).kind == "sentry"]
    evidence["errors"] = Account(is_configured=bool(trackers))
    lines = [context_text(context).rstrip()]
    if not paths:
        return evidence, lines[0]
    errors, commits = query_place(
        place,
        visible,
        lambda graph: (_errors(graph, trackers, paths), _commits(graph, place.repo, paths)),
    )
    if errors is not None:
        evidence["errors"] = Account(errors.total)
        lines += ["", "## Open errors in these files", *errors.lines] if errors.total else []
    evidence["history"] = Account(commits.total, tuple(x.split()[1] for x in commits.lines))
    lines += ["", "## Last commits to these files", *commits.lines] if commits.total else []
    return evidence, "\n".join(lines)


def _of_context(context: Context, notes: list[str]) -> Evidence:
    evidence: Evidence = {}
    unseen = {_KIND_OF.get(each.section) for each in context.left_out}
    for kind in dict.fromkeys(_KIND_OF.values()):
        items = [each for each in context.items if _kind_of(each) == kind]
        if not items and kind in unseen:
            notes.append(f"the budget left no room for {kind}")
            continue
        # Whoever may read the task need not be allowed to read the other sources.
        own = (
            x.title if kind == "memory" else place_of(x) for x in items if x.source == context.repo
        )
        evidence[kind] = Account(
            len(items), tuple(filter(None, dict.fromkeys(own)))[:_MOST_RECORDED]
        )
    return evidence


def _kind_of(item: Item) -> EvidenceKind | None:
    return "memory" if item.form == "memory" else _KIND_OF.get(item.section)


def _errors(graph: Graph, trackers: Sequence[str], paths: Sequence[str]) -> _Found | None:
    if not any(name in graph.snapshot.manifests for name in trackers):
        return None
    symbols = graph.symbols_where(f"source in ({literals(graph.repos)}) and {_within(paths)}")
    nodes = {node for each in symbols for node in (each.node, each.node._replace(key=""))}
    errors, total = open_errors(graph, nodes, _MOST_SHOWN)
    return _Found(total, [f"- {each.short_id} {abridged(each.title)}" for each in errors])


def _commits(graph: Graph, repo: str, paths: Sequence[str]) -> _Found:
    rows = graph.snapshot.rows(
        f"""select distinct "commit", seconds, author, subject from stored_commits
            where source = ? and {_within(paths)} order by seconds desc, 1""",
        [repo],
    )
    lines = [
        abridged(f"- {commit[:7]} {datetime.fromtimestamp(at, UTC):%Y-%m-%d} {by}: {subject}", 120)
        for commit, at, by, subject in rows[:_MOST_SHOWN]
    ]
    return _Found(len(rows), lines)


def _within(paths: Sequence[str]) -> str:
    below = (f"starts_with(path, {literals([f'{path}/'])})" for path in paths)
    return f"(path in ({literals(paths)}) or {' or '.join(below)})"
