"""Which tests take the longest."""

from warehouse.answers.answer import Answer
from warehouse.answers.exact.builds.account import Account, duration, quoted
from warehouse.answers.exact.builds.rankings import Ranking, ranked
from warehouse.answers.exact.kind import Asked
from warehouse.builds.history import RECENT_BUILDS, histories_in
from warehouse.store.snapshot import Snapshot
from warehouse.text.wording import counted


def answer(snapshot: Snapshot, asked: Asked) -> Answer | None:
    return ranked(snapshot, asked, RECENT_BUILDS, _write)


def _write(account: Account, ranking: Ranking) -> None:
    project, builds, most, part, span = ranking
    known = histories_in(project.snapshot, project.names, builds)
    files = project.names.files.paths
    timed = sorted(
        (-each.seconds, test)
        for test, each in known.items()
        if each.seconds is not None and part in test
        # A test whose file is gone no longer slows anyone.
        if not (files and each.builds_since_run and _is_gone(test, files))
        # A Go test's time includes that of its subtests.
        if "_test.go::" not in test or "/" not in test.partition("::")[2]
    )
    if not timed:
        return
    total = -sum(seconds for seconds, _ in timed)
    within = f" matching {quoted(part)}" if part else ""
    account.say(
        f"The slowest of {counted(len(timed), 'test')}{within}, by median time in {span}.",
        f"All together take {duration(total)}:",
    )
    account.items(
        [
            f"{quoted(test)}: {duration(-seconds)}{f' ({-seconds / total:.0%})' if total else ''}"
            f"{account.cite(builds[known[test].builds_since_run])}"
            for seconds, test in timed[:most]
        ]
    )
    account.subject = account.subject or project.subject(timed[0][1])


def _is_gone(test: str, files: frozenset[str]) -> bool:
    path = test.partition("::")[0]
    return "/" in path and path.endswith(".py") and path not in files
