"""Makes the findings of a review, so that each check says only what it found."""

from collections.abc import Iterable, Sequence

from warehouse.findings.model import Evidence, Finder, Finding, Priority, finding_id
from warehouse.findings.tasks import with_task
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.review.change import Change
from warehouse.text.wording import short_line

_MOST_QUOTED = 160
_MOST_LISTED = 3


def remark(
    change: Change,
    rule: str,
    priority: Priority,
    title: str,
    *,
    at: tuple[str, int],
    identity: Sequence[str],
    evidence: Iterable[Evidence],
    do: str,
    symbol: Symbol | None = None,
    by: Finder = "graph",
) -> Finding:
    """`identity` holds no line or commit, so that the next push gives the same id."""
    path, line = at
    is_deleted = path in change.files and change.files[path].new is None
    finding = Finding(
        id=finding_id(rule, change.repo, *identity),
        rule=rule,
        priority=priority,
        title=title,
        repo=change.repo,
        path=path,
        start_line=line,
        end_line=line,
        evidence=tuple(evidence),
        symbol=symbol.id if symbol else None,
        url=(change.before if is_deleted else change.after).url(change.repo, path, line),
        by=by,
    )
    return with_task(finding, do, ["Run the tests that reach this code, and `lorehouse review`."])


def seen_at(graph: Graph, repo: str, path: str, line: int, says: str) -> Evidence:
    url = graph.url(repo, path, line)
    return Evidence(says=says, source=repo, path=path, start_line=line, end_line=line, url=url)


def shortened(text: str, most: int = _MOST_QUOTED) -> str:
    return short_line(text, most)


def listed(names: Sequence[str]) -> str:
    shown, more = [*names[:_MOST_LISTED]], len(names) - _MOST_LISTED
    *first, last = shown + [f"{more:,} more"] * (more > 0)
    return f"{', '.join(first)} and {last}" if first else last
