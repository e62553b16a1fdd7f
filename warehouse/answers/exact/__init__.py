"""Questions of structure, answered exactly from what is stored."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from warehouse.answers.answer import Answer, Turn
from warehouse.answers.exact import (
    builds,
    calls,
    changes,
    definitions,
    hierarchy,
    impact,
    owners,
    paths,
    routes,
)
from warehouse.answers.exact.graphs import with_graph
from warehouse.answers.exact.kind import Asked
from warehouse.answers.exact.reading import readings
from warehouse.answers.exact.subjects import Unsettled
from warehouse.errors import NotIndexedError
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import read
from warehouse.workspace import Workspace

# The registry. Where a question fits several kinds equally well, the earlier is tried first.
KINDS = (
    builds.IS_FLAKY,
    builds.FLAKY,
    builds.SLOWEST,
    builds.RED,
    paths.PATHS,
    routes.ROUTES,
    impact.TESTS,
    impact.IMPACT,
    changes.CHANGES,
    owners.OWNERS,
    hierarchy.BASES,
    hierarchy.DERIVED,
    calls.CALLEES,
    calls.CALLERS,
    definitions.DEFINITION,
)
_MOST_READINGS = 3


def exact_answer(
    workspace: Workspace, question: str, scope: Sequence[str] | None, earlier: Sequence[Turn]
) -> Answer | None:
    """None if the question is of another kind."""
    if not (found := _readings(question, earlier)):
        return None
    try:
        return with_graph(workspace, scope, partial(_first_answer, found))
    except NotIndexedError:
        for asked in (each for each in found if each.kind in builds.BUILD_KINDS):
            if answer := read(workspace, scope, partial(builds.answer_from, asked=asked)):
                return answer
        raise


def _readings(question: str, earlier: Sequence[Turn]) -> list[Asked]:
    now = datetime.now(UTC)
    found = readings(KINDS, question, earlier, now)
    if (reworded := builds.reworded(question)) != question:
        found = [*readings(builds.BUILD_KINDS, reworded, earlier, now), *found]
    return builds.builds_first(found)[:_MOST_READINGS]


def _first_answer(found: Sequence[Asked], graph: Graph) -> Answer | None:
    for asked in found:
        try:
            answer = asked.kind.handler(graph, asked)
        except Unsettled as unsettled:
            answer = unsettled.answer
        if answer:
            return answer
    return None
