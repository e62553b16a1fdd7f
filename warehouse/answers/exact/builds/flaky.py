"""Which tests are flaky."""

from warehouse.answers.answer import Answer
from warehouse.answers.exact.builds.account import BUILDS_FOR_FLAKES, Account, quoted
from warehouse.answers.exact.builds.rankings import Ranking, ranked
from warehouse.answers.exact.kind import Asked
from warehouse.builds.history import histories_in
from warehouse.store.snapshot import Snapshot
from warehouse.text.wording import counted


def answer(snapshot: Snapshot, asked: Asked) -> Answer | None:
    return ranked(snapshot, asked, BUILDS_FOR_FLAKES, _write)


def _write(account: Account, ranking: Ranking) -> None:
    project, builds, most, part, span = ranking
    troubled = histories_in(project.snapshot, project.names, builds, only_troubled=True)
    flaky = sorted(
        (-each.flakes, each.builds_since_flake or 0, test)
        for test, each in troubled.items()
        if each.is_flaky and part in test
    )
    within = f" matching {quoted(part)}" if part else ""
    if not flaky:
        mark = account.cite(builds[0])
        account.say(
            f"No test{within} both failed and passed at one commit in {span}{mark}.",
            "A flake shows only when a test or its job is run again.",
        )
        return
    account.say(
        f"{counted(len(flaky), 'test')}{within} both failed and passed at one commit in {span}:"
    )
    account.items(
        [
            f"{quoted(test)}: at {counted(-flakes, 'commit')} in"
            f" {counted(troubled[test].runs, 'build')},"
            f" last in {builds[age].title}{account.cite(builds[age])}"
            for flakes, age, test in flaky[:most]
        ],
        len(flaky),
    )
    account.subject = account.subject or project.subject(flaky[0][2])
