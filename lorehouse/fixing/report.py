"""A fix in words: for a commit, a pull request and a person."""

import re
import shlex
from urllib.parse import quote

from connectors.github.drafts import MOST_BODY_CHARACTERS
from lorehouse.fixing.checking import STAGES
from lorehouse.fixing.model import Check, Fix, PullRequest
from warehouse.text.wording import counted, fence_for
from warehouse.triage.model import Issue

_CUT = "\n\n*The brief was cut to fit. `lorehouse fix --brief` prints all of it.*"
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})(.*)")


def title(issue: Issue) -> str:
    """Without the error's message, where an outsider could write "closes #1" or "[skip ci]"."""
    raised = issue.event.exceptions[-1] if issue.event and issue.event.exceptions else None
    frames = [each for each in raised.frames if each.in_app is not False] if raised else []
    kind = _name(raised.type if raised else "") or "an error"
    place = _name(frames[-1].function or "") if frames else ""
    key = _name(issue.short_id)
    return f"Fix {kind}{f' in {place}' * bool(place)}{f' ({key})' * bool(key)}"


def commit_message(issue: Issue, author: str) -> str:
    link = f"\n\n{url}" if (url := _url(issue)) else ""
    return f"{title(issue)}\n\nWritten by {author}, from a brief by lorehouse.{link}"


def headline(fix: Fix) -> str:
    problem = fix.verdict.problem
    if fix.state == "unchanged":
        return f"Nothing was changed: {problem or f'{fix.author} made no edits'}."
    if fix.state == "verified":
        return "Verified: the new test fails without the fix and passes with it."
    return f"Not verified after {counted(fix.attempts, 'attempt')}: {problem}."


def result_of(check: Check) -> str:
    status = f" (exit {check.status})" if check.status else ""
    return f"{STAGES[check.stage]}: {check.outcome}{status} in {check.seconds:g} s"


def pull_line(pull: PullRequest) -> str:
    done = "Opened" if pull.is_new else "Updated"
    return f"{done} {'draft ' * pull.is_draft}pull request #{pull.number}"


def pull_body(issue: Issue, fix: Fix, brief: str) -> str:
    name, url = _name(issue.short_id) or "this error", _url(issue)
    subject = f"[{name}]({url})" if url else name
    lines = [
        f"A fix for {subject}, written by {_code(fix.author)}. No person has reviewed it.",
        f"## Test results\n\n**{headline(fix)}**",
        f"Run on {fix.commit}, against {fix.base}.",
        *(f"- Note: {_code(note)}" for note in fix.verdict.notes[:20]),
        *map(_details, fix.verdict.checks),
    ]
    opening = "\n\n".join(lines) + "\n\n"
    return opening + _within(brief, MOST_BODY_CHARACTERS - len(opening))


def _details(check: Check) -> str:
    text = f"$ {shlex.join(check.command)[:1_000]}\n{check.output}"
    fence = fence_for(text)
    return f"<details><summary>{result_of(check)}</summary>\n\n{fence}\n{text}\n{fence}\n</details>"


def _within(brief: str, characters: int) -> str:
    """Whole lines, and never part of a fenced block, which would let its text out."""
    if len(brief) <= characters:
        return brief
    end = position = 0
    fence = ""
    for line in brief[: max(characters - len(_CUT), 0)].split("\n")[:-1]:
        position += len(line) + 1
        if found := _FENCE.fullmatch(line):
            closes = fence and found[1].startswith(fence) and not found[2].strip()
            fence = "" if closes else fence or found[1]
        end = end if fence else position
    return brief[:end] + _CUT


def _code(text: str) -> str:
    return f"`{' '.join(text.replace('`', ' ').split())[:300]}`"


def _name(text: str) -> str:
    return text if re.fullmatch(r"[\w.$-]{1,60}", text) else ""


def _url(issue: Issue) -> str:
    is_web = (issue.url or "").startswith(("https://", "http://"))
    return quote(issue.url or "", safe="%/:?#=&") if is_web else ""
