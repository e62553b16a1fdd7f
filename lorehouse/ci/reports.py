"""A plan in words: for a build's page, for a shell script, and for one test."""

import html
import re
from collections.abc import Sequence
from typing import Literal

import msgspec

from warehouse.selection.budget import spoken
from warehouse.selection.model import ChosenTest
from warehouse.selection.nesting import holds
from warehouse.selection.plans import Plan, Work
from warehouse.text.wording import short_line

# Buildkite and GitHub each show 1 MiB at most.
_MOST_ROWS = 200
_MOST_CELL_CHARACTERS = 250
_MOST_NOTES = 20

Verdict = Literal["selected", "everything", "other shard", "over budget", "other runner", "no"]


class Explanation(msgspec.Struct, frozen=True):
    test: str
    selected: bool
    verdict: Verdict
    reason: str
    matches: Sequence[ChosenTest] = ()  # What holds the test or is held by it, with its chain.


def headline(work: Work) -> str:
    if work.all:
        return "Every test runs"
    if not work.tests:
        return "No test has to run"
    time = "" if work.seconds is None else f", about {spoken(work.seconds)}"
    return f"{len(work.tests):,} selected{time}{' (unsafe)' * work.unsafe}"


def as_markdown(work: Work) -> str:
    lines = [f"### Test selection: {headline(work)[0].lower()}{headline(work)[1:]}", ""]
    if work.reason:
        lines += [f"Everything is affected: {_inert(work.reason)}", ""]
    if work.base:
        lines += [f"{_basis(work)[0].upper()}{_basis(work)[1:]}.", ""]
    lines += [f"- {_inert(note)}" for note in work.notes[:_MOST_NOTES]]
    lines += [""] * bool(work.notes)
    if not work.all:
        lines += _table("Selected", work.tests) + _table("Over the budget", work.left_out)
    return "\n".join(lines).rstrip() + "\n"


def as_job_sheet(plan: Plan) -> str:
    """For `sed`. Its first and last lines tell it from a proxy's page, or a reply cut short."""
    jobs = [" ".join(["run", *(job.arguments or ())]) for job in plan.jobs if not job.is_empty]
    summary = [f"say {line}" for line in as_markdown(plan.whole).splitlines()]
    return "\n".join(["lorehouse", *jobs, *summary, "end", ""])


def explain(plan: Plan, job: Work, test_id: str, *, exists: bool) -> Explanation:
    def among(tests: Sequence[ChosenTest]) -> list[ChosenTest]:
        return [each for each in tests if holds(each.id, test_id) or holds(test_id, each.id)]

    if matches := among(job.tests):
        return Explanation(test_id, True, "selected", matches[0].reason, matches)
    if not exists:
        why = "there is no such file or folder (a test is written as PATH::NAME)"
        return Explanation(test_id, False, "no", why)
    if job.all:
        return Explanation(test_id, True, "everything", f"every test runs, as {job.reason}")
    for number, other in enumerate(plan.jobs, 1):
        if matches := among(other.left_out):
            return Explanation(test_id, False, "over budget", "affected, but over budget", matches)
        if (matches := among(other.tests)) or other.all:
            why = f"it runs in shard {number}/{len(plan.jobs)}"
            return Explanation(test_id, False, "other shard", why, matches)
    if matches := among(plan.others):
        why = "affected, but for another runner or folder"
        return Explanation(test_id, False, "other runner", why, matches)
    return Explanation(test_id, False, "no", f"nothing that changed reaches it ({_basis(job)})")


def _basis(work: Work) -> str:
    commit = work.coverage_commit
    means = f"the code graph and coverage of {commit[:7]}" if commit else "the code graph alone"
    return f"compared with {(work.base or '')[:7]}, using {means}"


def _table(title: str, tests: Sequence[ChosenTest]) -> list[str]:
    if not tests:
        return []
    rows = [f"| {_inert(each.id)} | {_inert(each.reason)} |" for each in tests[:_MOST_ROWS]]
    more = ["", f"And {len(tests) - _MOST_ROWS:,} more."] if tests[_MOST_ROWS:] else []
    head = [f"<details><summary>{title}</summary>", "", "| Test | Why |", "|---|---|"]
    return [*head, *rows, *more, "", "</details>", ""]


def _inert(text: str) -> str:
    """As code, where nothing is a link, mention or emoji, and with no Markdown left in it."""
    text = short_line(text, _MOST_CELL_CHARACTERS)
    text = "".join(each if each.isprintable() else "\ufffd" for each in text)
    escaped = re.sub(r"[\\`*_\[\]|~$!@]", lambda mark: f"&#{ord(mark[0])};", html.escape(text))
    return f"<code>{escaped}</code>"
