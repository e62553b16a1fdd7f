"""What the lists of flaky and of slow tests have in common."""

from collections.abc import Callable
from typing import NamedTuple

from warehouse.answers.answer import Answer
from warehouse.answers.exact.builds.account import (
    MOST_PROJECTS,
    NO_BUILDS,
    Account,
    Project,
    having_tests,
    left_out_notes,
    no_results,
    projects,
    recalled_test,
    span_of,
    unread_notes,
)
from warehouse.answers.exact.kind import Asked
from warehouse.answers.exact.reply import code
from warehouse.builds.listing import StoredBuild
from warehouse.store.snapshot import Snapshot

_LISTED = 10
_MOST_LISTED = 50


class Ranking(NamedTuple):
    project: Project
    builds: list[StoredBuild]
    most: int
    part: str  # Only tests whose id holds this are asked about.
    span: str  # As in "the last 20 builds of shop".


def ranked(
    snapshot: Snapshot, asked: Asked, builds: int, write: Callable[[Account, Ranking], None]
) -> Answer | None:
    """The question's name is a count, a repository, or a part of the tests' ids."""
    name = asked.names[0] if asked.names else None
    part = "" if not name else recalled_test(name.text) if name.is_recalled else name.text
    most = _LISTED
    if part.isdecimal():
        most, part = min(int(part), _MOST_LISTED) or _LISTED, ""
    if not (found := projects(snapshot)):
        return None if part else NO_BUILDS
    if named := [each for each in found if each.repo == part]:
        found, part = named if part else found, ""
    if not (waiting := having_tests(snapshot, found, part)):
        return None
    account, seen, written = Account(), [], 0
    while waiting and written < MOST_PROJECTS:
        project = waiting.pop(0)
        if recent := project.tested(builds, asked.period):
            written += 1
            of_repo = f" of {code(project.repo)}" if len(found) > 1 and project.repo else ""
            write(
                account,
                Ranking(project, recent, most, part, span_of(recent, asked.period) + of_repo),
            )
            seen += recent
    if not seen:
        return no_results(asked.period)
    answer = account.finish([*unread_notes(seen), *left_out_notes(waiting)])
    return answer if answer.answered else None
