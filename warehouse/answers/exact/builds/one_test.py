"""Whether a test is flaky, and how it has fared."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from warehouse.answers.answer import Answer
from warehouse.answers.exact.builds.account import (
    BUILDS_FOR_FLAKES,
    EXTENSION,
    MOST_PROJECTS,
    NO_BUILDS,
    Account,
    Project,
    duration,
    having_tests,
    left_out_notes,
    no_results,
    projects,
    quoted,
    recalled_test,
    span_of,
    unread_notes,
)
from warehouse.answers.exact.kind import Asked, Name
from warehouse.answers.exact.periods import Period
from warehouse.answers.exact.reply import MOST_LISTED
from warehouse.builds.history import History, histories_in, verdicts
from warehouse.builds.listing import StoredBuild
from warehouse.builds.logs import failure_lines
from warehouse.store.snapshot import Snapshot, literals
from warehouse.text.wording import counted

_WHICH = Answer(False, "Which test? Name it, or ask which tests are flaky.", [], [], "records")


class _Found(NamedTuple):
    project: Project
    builds: list[StoredBuild]
    test: str
    history: History


def answer(snapshot: Snapshot, asked: Asked) -> Answer | None:
    if not (known := projects(snapshot)):
        return NO_BUILDS if any(word.startswith("flak") for word in asked.words) else None
    if not asked.names or not (name := asked.names[0]).text:
        return _WHICH
    if found := about_test(snapshot, known, name, asked.period):
        return found
    if not any(project.tested(1, asked.period) for project in known):
        return no_results(asked.period)
    if not name.is_code or not any(word.startswith("flak") for word in asked.words):
        return None
    text = recalled_test(name.text) if name.is_recalled else name.text
    return Answer(False, f"No test like {quoted(text)} ran in recent builds.", [], [], "records")


def about_test(
    snapshot: Snapshot, known: Sequence[Project], name: Name, period: Period | None = None
) -> Answer | None:
    """None if no test has that name."""
    wanted = recalled_test(name.text) if name.is_recalled else name.text.removesuffix("()")
    waiting = having_tests(snapshot, known, wanted, name.within or "")
    found: list[_Found] = []
    while waiting and len({each.project.repo for each in found}) < MOST_PROJECTS:
        matches = _matching(waiting.pop(0), wanted, period)
        found += (each for each in matches if (name.within or "") in each.test)
    found.sort(key=lambda each: (-each.history.flakes, -each.history.failures, each.test))
    found = found if name.choice is None else found[name.choice : name.choice + 1]
    if not found:
        return None
    account, first = Account(), found[0]
    account.subject = first.project.subject(first.test)
    span = span_of(first.builds, period)
    if len(found) == 1:
        account.say(_judgement(account, first, span))
        _last_failure(account, first)
    else:
        flaky = sum(each.history.is_flaky for each in found)
        account.say(
            f"{counted(len(found), 'test')} match {quoted(wanted)},",
            f"and {flaky or 'none'} of them flaked in {span}:",
        )
        account.items([_summary(account, each) for each in found[:MOST_LISTED]], len(found))
    return account.finish([*unread_notes(first.builds), *left_out_notes(waiting)])


def _matching(project: Project, wanted: str, period: Period | None) -> list[_Found]:
    """Those that `wanted` names whole, or failing that, those that hold its words."""
    is_path = "::" not in wanted and re.search(rf"/|{EXTENSION}$", wanted)
    stem = re.sub(f"{EXTENSION}$", "", wanted) if is_path else wanted
    if not (words := re.findall(r"[^\W_]+", stem.rpartition("::")[2].lower())):
        return []
    builds = project.tested(BUILDS_FOR_FLAKES, period)
    condition = " and ".join(f"contains(lower(test), {literals([word])})" for word in words[::-1])
    if is_path:  # Some reports name no file.
        ids = f"select test from stored_test_ids where contains(id, {literals([wanted])})"
        condition = f"({condition} or test in ({ids}))"
    known = histories_in(project.snapshot, project.names, builds, condition)
    spelled = re.escape(wanted.replace(" > ", " ")).replace(r"\.", r"(\.|::)").replace(r"\#", "::")
    whole = re.compile(rf"(^|/|::){spelled}($|::|\[|/|\.\w+::)")
    tests = (
        [test for test in known if test == wanted]
        or [test for test in known if whole.search(test)]
        or [test for test in known if "::" not in wanted and _holds(test, words)]
    )
    return [_Found(project, builds, test, known[test]) for test in tests]


def _holds(test: str, words: Sequence[str]) -> bool:
    own = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", test).lower())
    return f" {' '.join(words)} " in f" {' '.join(own)} "


def _judgement(account: Account, found: _Found, span: str) -> str:
    _, builds, test, history = found
    usual = f" It usually takes {duration(history.seconds)}." if history.seconds else ""
    ran = counted(history.runs, "build")
    if history.builds_since_flake is not None:
        last = builds[history.builds_since_flake]
        return (
            f"{quoted(test)} is flaky: it both failed and passed at"
            f" {counted(history.flakes, 'commit')} in {span}, last in {last.title}"
            f"{account.cite(last)}. It ran in {ran}, and stayed failed in"
            f" {history.failures or 'none'}.{usual}"
        )
    if history.builds_since_failure is None:
        mark = account.cite(builds[history.builds_since_run])
        return f"{quoted(test)} shows no sign of flakiness: it never failed in {ran}{mark}.{usual}"
    failed = builds[history.builds_since_failure]
    if history.builds_since_pass is None:
        passes = "It has no recorded pass."
    else:
        passed = builds[history.builds_since_pass]
        passes = f"It last passed in {passed.title}{account.cite(passed)}."
    return (
        f"{quoted(test)} failed in {history.failures} of {ran}, last in {failed.title}"
        f"{account.cite(failed)}. It never both failed and passed at one commit, so nothing shows"
        f" that it is flaky. {passes}"
    )


def _summary(account: Account, found: _Found) -> str:
    _, builds, test, history = found
    ages = (history.builds_since_flake, history.builds_since_failure, history.builds_since_run)
    mark = account.cite(builds[next(age for age in ages if age is not None)])
    flakes = f"flaked at {counted(history.flakes, 'commit')}, " if history.flakes else ""
    failures = f"failed in {history.failures} of {counted(history.runs, 'build')}"
    return f"{quoted(test)}: {flakes}{failures}{mark}"


def _last_failure(account: Account, found: _Found) -> None:
    ages = (found.history.builds_since_failure, found.history.builds_since_flake)
    if (age := min((each for each in ages if each is not None), default=None)) is None:
        return
    build = found.builds[age]
    ended = verdicts(found.project.snapshot, found.project.names, build, only_troubled=True)
    for verdict in (each for each in ended if each.test == found.test):
        for number, line in failure_lines(verdict.message or ""):
            mark = account.cite_part(build, found.test, line, None, [number])
            account.say(f"Its last failure said {quoted(line)}{mark}.")
