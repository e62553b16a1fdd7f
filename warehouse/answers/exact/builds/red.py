"""Why a branch, a pull request or a build is red."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from warehouse.answers.answer import Answer
from warehouse.answers.exact.builds.account import (
    BUILDS_FOR_FLAKES,
    MOST_PROJECTS,
    NO_BUILDS,
    Account,
    Project,
    among,
    left_out_notes,
    projects,
    quoted,
    repos_of,
)
from warehouse.answers.exact.builds.one_test import about_test
from warehouse.answers.exact.kind import Asked
from warehouse.answers.exact.reply import MOST_LISTED, prose, series
from warehouse.builds.history import History, Verdict, histories_in, verdicts
from warehouse.builds.listing import StoredBuild, StoredJob, builds_where
from warehouse.builds.logs import failure_lines, telling_lines
from warehouse.store.snapshot import Snapshot, literals
from warehouse.text.wording import counted, minute

_BUILDS_READ = 200
_MOST_JOBS = 3
_USUAL_BRANCHES = ("main", "master", "trunk")
_TELLTALES = {"main", "trunk", "ci", "build", "builds", "pipeline", "red", "green", "tests", "jobs"}


def answer(snapshot: Snapshot, asked: Asked) -> Answer | None:
    name = asked.names[0] if asked.names else None
    if not name and _TELLTALES.isdisjoint(asked.words):
        return None  # "Why does it fail?" may be about anything.
    if not (known := projects(snapshot)):
        return NO_BUILDS if not name or name.text in _USUAL_BRANCHES else None
    if name and name.is_recalled:
        return about_test(snapshot, known, name) if "#test=" in name.text else None
    account, described = Account(), 0
    waiting, red = _shortlist(snapshot, known, asked)
    while waiting and described < MOST_PROJECTS:
        project = waiting.pop(0)
        title, builds = _asked_about(project, asked)
        if len(known) > 1 and project.repo:
            title += f" of {quoted(project.repo)}"
        if builds:
            described += 1
            _describe(account, project, title, builds)
    if untold := among(waiting, red):
        account.say(f"The last build to finish also failed in {repos_of(untold)}.")
    if described:
        return account.finish(left_out_notes(waiting))
    if name and name.is_code and (of_test := about_test(snapshot, known, name)):
        return of_test
    if name and _TELLTALES.isdisjoint(asked.words) and not name.text.lstrip("#").isdecimal():
        return None
    wanted = quoted(name.text) if name else "the default branch"
    return Answer(False, f"I have no build of {wanted}.", [], [], "records")


def _shortlist(
    snapshot: Snapshot, known: Sequence[Project], asked: Asked
) -> tuple[list[Project], set[str]]:
    """Of many, those that may have such a build, the red first. Also the sources that are red."""
    text = asked.names[0].text if asked.names else ""
    if len(known) <= MOST_PROJECTS:
        return list(known), set()
    if text and (named := [each for each in known if each.repo == text]):
        return named, set()
    repos = snapshot.repos
    defaults = {
        source: [repos[each.repo].branch] if each.repo in repos else _USUAL_BRANCHES
        for each in known
        for source in each.sources
    }
    name, number = literals([text]), literals([text.removeprefix("#")])
    fitting, red = set(), set()
    for source, branch, is_named, state in snapshot.rows(
        f"""select source, branch,
                   bool_or(branch = {name} or lower(pipeline) = lower({name})
                           or starts_with("commit", {name})
                           or {number} in (build, number::varchar, pull_request::varchar)),
                   arg_max(state, created) filter (
                       pull_request is null and state in ('passed', 'failed', 'blocked'))
            from stored_builds where true {_until(asked)} group by source, branch, pipeline"""
    ):
        is_default = branch is None or branch in defaults.get(source, ())
        is_asked = branch == text or (is_default and text in ("", *_USUAL_BRANCHES))
        if is_asked or (is_named and text):
            fitting.add(source)
        if is_asked and state == "failed":
            red.add(source)
    return sorted(among(known, fitting), key=lambda each: red.isdisjoint(each.sources)), red


def _until(asked: Asked) -> str:
    end = asked.period.end if asked.period else None
    return f" and created < {end.timestamp()}" if end else ""


def _asked_about(project: Project, asked: Asked) -> tuple[str, list[StoredBuild]]:
    snapshot, text = project.snapshot, asked.names[0].text if asked.names else ""
    manifest = snapshot.repos.get(project.repo)
    default = manifest.branch if manifest else None
    history = f"""select "commit" from stored_commits where source = {literals([project.repo])}
                  union all select {literals([manifest.commit if manifest else ""])}"""
    on_default = f"""pull_request is null and (
        branch in ({literals([default] if default else _USUAL_BRANCHES)})
        or branch is null and {f'"commit" in ({history})' if manifest else "true"})"""
    options = [(quoted(default or "main"), on_default)]
    if number := re.fullmatch(r"#?(\d{1,15})", text):
        options = [
            (f"Build {number[1]}", f"(number = {number[1]} or build = '{number[1]}')"),
            (f"Pull request {number[1]}", f"pull_request = {number[1]}"),
        ]
        options = options[::-1] if "build" not in asked.words else options
    elif text and text not in (default, project.repo):
        name = literals([text])
        options = [
            (quoted(text), f"branch = {name}"),
            (quoted(default or "main"), f"{on_default} and lower(pipeline) = lower({name})"),
            (f"Commit {quoted(text)}", f'starts_with("commit", {name}) and {len(text) > 6}'),
            *(options if text in _USUAL_BRANCHES else ()),
        ]
    until = _until(asked)
    for title, condition in options:
        if builds := builds_where(snapshot, project.sources, condition + until, _BUILDS_READ):
            return title, builds
    return "", []


def _describe(account: Account, project: Project, title: str, builds: list[StoredBuild]) -> None:
    pipelines = defaultdict(list)
    for build in filter(_has_verdict, builds):
        pipelines[build.source, build.pipeline].append(build)
    red = [runs for runs in pipelines.values() if _is_red(runs[0])]
    for runs in red[:_MOST_JOBS]:
        _explain(account, project, title, runs)
    if others := [f"{_named(runs[0])}{account.cite(runs[0])}" for runs in red[_MOST_JOBS:]]:
        account.say(f"Also red: {series(others, most=len(others))}.")
    newest = [runs[0] for runs in pipelines.values()]
    if unknown := [each for each in newest if each.state == "unknown"]:
        mark = account.cite(unknown[0])
        account.say(f"I cannot tell how {title} fared in {_named(unknown[0])}{mark}:")
        account.items(_unread(unknown[0]) or ["it has no test results"])
    elif newest and not red:
        passed = [f"{_named(each)}{account.cite(each)}" for each in newest[:MOST_LISTED]]
        account.say(f"{title} is green: {series(passed)} passed, {_at(newest[0])}.")
        if unread := [line for each in newest for line in _unread(each)]:
            account.items(unread[:MOST_LISTED], len(unread))
    if not _has_verdict(latest := builds[0]):
        account.say(f"The newest, {_named(latest)}, is {latest.state}{account.cite(latest)}.")


def _explain(account: Account, project: Project, title: str, runs: list[StoredBuild]) -> None:
    build, streak = runs[0], list(takewhile(_is_red, runs))
    opening = f"{title} is red: {_named(build)} failed {_at(build)}{account.cite(build)}."
    account.say(opening, _since(account, runs, streak))
    ended = verdicts(project.snapshot, project.names, build, only_troubled=True)
    soft = {job.id for job in build.jobs if job.soft_failed}
    excused = {report.key for report in build.reports if report.job in soft}
    if failed := [each for each in ended if each.failed and each.report not in excused]:
        account.say(f"{counted(len(failed), 'test')} failed:")
        account.items(_tests(account, project, runs, failed[:MOST_LISTED]), len(failed))
        account.subject = account.subject or project.subject(failed[0].test)
    jobs = _failed_jobs(build)
    for job in jobs[:_MOST_JOBS]:
        _explain_job(project.snapshot, account, build, job, is_explained=bool(failed))
    if more := [quoted(job.name) for job in jobs[_MOST_JOBS:]]:
        account.say(f"These jobs failed too: {series(more)}.")
    if unread := _unread(build):
        account.say("Some failures may be missing from this:")
        account.items(unread[:MOST_LISTED], len(unread))
    elif not failed and not jobs:
        account.say("I have no failed job or test of it. The build's page may say more.")


def _since(account: Account, runs: list[StoredBuild], streak: list[StoredBuild]) -> str:
    first = streak[-1]
    subject = (first.message or "").partition("\n")[0]
    commit = f"`{prose(first.commit[:8])}`{f' ({quoted(subject)})' if subject else ''}"
    if len(streak) == len(runs):
        at_least = f"It has been red for at least {len(streak)} builds, since {commit} or before"
        return f"{at_least}{account.cite(first)}." if len(streak) > 1 else ""
    since = f"It has been red for {counted(len(streak), 'build')}, since {commit}"
    since += account.cite(first)
    before = runs[len(streak)]
    state = "Nothing is known of" if before.state == "unknown" else "The last green was"
    return f"{since}. {state} `{prose(before.commit[:8])}`{account.cite(before)}."


def _tests(
    account: Account, project: Project, runs: list[StoredBuild], failed: Sequence[Verdict]
) -> list[str]:
    these = f"test in ({literals(each.key for each in failed)})"
    recent = project.tested(BUILDS_FOR_FLAKES, None)
    anywhere = histories_in(project.snapshot, project.names, recent, these)
    here = histories_in(project.snapshot, project.names, runs, these)
    lines = []
    for verdict in failed:
        line = quoted(verdict.test)
        if (known := anywhere.get(verdict.test)) and known.is_flaky:
            line += f", a known flake (at {counted(known.flakes, 'commit')})"
        line += _failing_since(runs, here.get(verdict.test))
        for number, said in failure_lines(verdict.message or ""):
            mark = account.cite_part(runs[0], verdict.test, said, None, [number])
            line += f": {quoted(said)}{mark}"
        lines.append(line)
    return lines


def _failing_since(runs: list[StoredBuild], history: History | None) -> str:
    """Only if it passed while the branch was already red, which makes it a second breakage."""
    age = history.builds_since_pass if history else None
    if not age or not all(map(_is_red, runs[: age + 1])):
        return ""
    return f", new since `{prose(runs[age - 1].commit[:8])}`"


def _explain_job(
    snapshot: Snapshot, account: Account, build: StoredBuild, job: StoredJob, *, is_explained: bool
) -> None:
    [(log,)] = snapshot.rows(
        f"""select log_tail from stored_build_jobs where source = {literals([build.source])}
            and build = {literals([build.id])} and job = {literals([job.id])}"""
    )
    if is_explained and not log and len(build.jobs) == 1:
        return
    shard = f" (shard {job.shard}/{job.shards})" if job.shards else ""
    status = f" with exit status {job.exit_status}" if job.exit_status else ""
    tries = f", on attempt {job.attempt}" if job.attempt > 1 else ""
    failure = f"The job {quoted(job.name)}{shard} failed{status}{tries}"
    if not (lines := telling_lines(log or "")):
        account.say(f"{failure}{account.cite_part(build, job.name, job.state, job.url)}.")
        return
    number, first = lines[0]
    mark = account.cite_part(build, f"{job.name}/log", first, job.url, [number])
    account.say(f"{failure}. Its log{mark} says:")
    account.items([quoted(line) for _, line in lines])


def _failed_jobs(build: StoredBuild) -> list[StoredJob]:
    return [x for x in build.jobs if x.state == "failed" and not x.retried and not x.soft_failed]


def _is_red(build: StoredBuild) -> bool:
    return build.state == "failed" or (build.state == "running" and bool(_failed_jobs(build)))


def _has_verdict(build: StoredBuild) -> bool:
    """A build that waits for a person has passed all that ran."""
    return build.state in ("passed", "blocked", "unknown") or _is_red(build)


def _named(build: StoredBuild) -> str:
    return f"{prose(build.title)}{f' of {quoted(build.pipeline)}' if build.pipeline else ''}"


def _at(build: StoredBuild) -> str:
    commit = f"at `{prose(build.commit[:8])}` " if build.commit[:8] not in build.title else ""
    return f"{commit}on {minute(build.created_at)}"


def _unread(build: StoredBuild) -> list[str]:
    return [f"{quoted(x.name)} cannot be read: {prose(x.problem or '')}" for x in build.unreadable]
