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
    errors,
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
from warehouse.store.snapshot import Snapshot, read
from warehouse.triage.references import Reference, references_in
from warehouse.workspace import Workspace

# The registry. Where a question fits several kinds equally well, the earlier is tried first.
KINDS = (
    builds.IS_FLAKY,
    builds.FLAKY,
    builds.SLOWEST,
    builds.RED,
    errors.ERRORS,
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
# Asked of an issue, these are about the code where it fails.
_OF_FAILING_CODE = (owners.OWNERS, impact.TESTS, changes.CHANGES, calls.CALLERS)


def exact_answer(
    workspace: Workspace, question: str, scope: Sequence[str] | None, earlier: Sequence[Turn]
) -> Answer | None:
    """None if the question is of another kind."""
    if not (found := _readings(question, earlier)):
        return None
    try:
        return with_graph(workspace, scope, partial(_first_answer, found))
    except NotIndexedError:
        for asked in (x for x in found if x.kind in (*builds.BUILD_KINDS, errors.ERRORS)):
            answer_from = errors.answer_from if asked.kind is errors.ERRORS else builds.answer_from
            if answer := read(workspace, scope, partial(answer_from, asked=asked)):
                return answer
        if all(each.kind is errors.ERRORS for each in found):
            return None  # Documents may answer it.
        raise


def issue_answer(workspace: Workspace, question: str, scope: Sequence[str] | None) -> Answer | None:
    """None unless the question holds an issue's link or short id."""
    if not (named := references_in(question)):
        return None
    about = partial(_about_issue, question, named)
    try:
        return with_graph(workspace, scope, lambda graph: about(graph, graph.snapshot))
    except NotIndexedError:
        return read(workspace, scope, partial(about, None))


def _about_issue(
    question: str, named: Sequence[tuple[str, Reference]], graph: Graph | None, snapshot: Snapshot
) -> Answer | None:
    from warehouse.answers.exact.errors.one_issue import describe, look_up

    for written, reference in named:
        if isinstance(found := look_up(snapshot, reference), Answer):
            return found
        if found:
            whole = describe(snapshot, graph, found, reference.key)
            earlier = [Turn("", "", whole.subject)]
            asked = readings(_OF_FAILING_CODE, question.replace(written, "it"), earlier, _now())
            asked = [each for each in asked if each.names and each.names[0].is_recalled]
            part = _first_answer(asked[:1], graph) if graph else None
            return part if part and part.answered else whole
    return None


def _now() -> datetime:
    return datetime.now(UTC)


def _readings(question: str, earlier: Sequence[Turn]) -> list[Asked]:
    now = _now()
    found = readings(KINDS, question, earlier, now)
    if (reworded := builds.reworded(question)) != question:
        found = [*readings(builds.BUILD_KINDS, reworded, earlier, now), *found]
    if (reworded := errors.reworded(question)) != question:
        at = sum(each.kind in builds.BUILD_KINDS for each in found)
        found[at:at] = readings([errors.ERRORS], reworded, earlier, now)[:1]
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
