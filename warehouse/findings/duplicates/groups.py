"""One finding for each group of functions that share a body."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from posixpath import dirname
from typing import NamedTuple

from warehouse.findings.duplicates.bodies import Body
from warehouse.findings.model import Evidence, Finding, finding_id, urgency
from warehouse.findings.tasks import with_task
from warehouse.graph.queries.graph import Graph
from warehouse.triage.fencing import inline

RULE = "duplicate"
_MANY_SPARE_LINES = 20
_MOST_EVIDENCE = 50
_BUILT_BY_PLATFORM = ("go:", "c:")


class _Copy(NamedTuple):
    repo: str
    body: Body

    @property
    def name(self) -> str:
        return self.body.key.partition("~")[0]


def duplicates_among(graph: Graph, bodies: Mapping[str, Sequence[Body]]) -> list[Finding]:
    by_print = defaultdict(list)
    for repo in sorted(bodies):
        for body in bodies[repo]:
            by_print[body.renamed].append(_Copy(repo, body))
    groups = [copies for copies in by_print.values() if not _are_variants(copies)]
    copied = {(x.repo, x.body.path, x.body.key) for copies in groups for x in copies}

    def is_inside_a_copy(copy: _Copy) -> bool:
        return (copy.repo, copy.body.path, copy.body.key.rpartition(".")[0]) in copied

    outermost = (copies for copies in groups if not all(map(is_inside_a_copy, copies)))
    return sorted((_finding(graph, copies) for copies in outermost), key=urgency)


def _are_variants(copies: Sequence[_Copy]) -> bool:
    """Whether all are one function: its overloads, or its version for each platform."""
    by_folder = copies[0].body.renamed.startswith(_BUILT_BY_PLATFORM)
    places = {(x.repo, dirname(x.body.path) if by_folder else x.body.path, x.name) for x in copies}
    return len(places) == 1


def _finding(graph: Graph, copies: Sequence[_Copy]) -> Finding:
    repo, body = first = copies[0]
    lines = min(x.body.end_line - x.body.start_line + 1 for x in copies)
    is_exact = all(x.body.exact == body.exact for x in copies)
    others = copies[1].name if len(copies) == 2 else f"{len(copies) - 1:,} other functions"
    if others == first.name:
        others = (
            f"its namesake in {copies[1].body.path if copies[1].repo == repo else copies[1].repo}"
        )
    evidence = tuple(_evidence(graph, each, first) for each in copies[:_MOST_EVIDENCE])
    finding = Finding(
        id=finding_id(RULE, repo, body.renamed),
        rule=RULE,
        priority="medium" if lines * (len(copies) - 1) >= _MANY_SPARE_LINES else "low",
        title=f"{first.name} has the same body as {others}"
        + ("" if is_exact else ", apart from local names"),
        repo=repo,
        path=body.path,
        start_line=body.start_line,
        end_line=body.end_line,
        evidence=evidence,
        symbol=f"{repo}:{body.path}#{body.key}",
        url=evidence[0].url,
    )
    is_spread = any(each.repo != repo for each in copies)
    where = "in a package that their repositories share" if is_spread else "where all can reach it"
    return with_task(
        finding,
        f"{inline(first.name)} is one of {len(copies):,} copies of a function. Keep one body, "
        f"{where}, and have the others use it. Keep every public name working.",
        [
            "Compare the copies' signatures and decorators, and what the other names in their "
            "bodies refer to: only the text of the bodies was compared.",
            "Run the tests that reach each copy.",
        ],
    )


def _evidence(graph: Graph, copy: _Copy, first: _Copy) -> Evidence:
    repo, body = copy
    how = "is identical" if body.exact == first.body.exact else "differs only in local names"
    return Evidence(
        says=f"{copy.name} {'is the first copy' if copy is first else how}.",
        source=repo,
        path=body.path,
        start_line=body.start_line,
        end_line=body.end_line,
        url=graph.url(repo, body.path, body.start_line, body.end_line),
    )
