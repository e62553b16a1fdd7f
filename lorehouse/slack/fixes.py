"""The "Start fix" button: `lorehouse fix --open-pr`, within a channel's scope."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from lorehouse.fixing.model import Fix, FixError, UnpublishedError
from lorehouse.slack.mrkdwn import escape, link, sections
from lorehouse.slack.turns import take_turn
from warehouse.answers.answer import Answer
from warehouse.conversations import Question
from warehouse.settings.sources import ServiceSettings
from warehouse.state import open_state
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.slack.actions import Press

log = logging.getLogger(__name__)

_SUBJECT = re.compile(r"([\w.-]{1,100}):([\w-]{1,200})")
_SCHEMA = """
create table if not exists slack_fixes (subject text primary key, channel text, thread text);
"""
_BRIEF_SECTIONS = 3
_turns = threading.Semaphore(2)  # Agents and test suites share the machine with answers.

_NOT_ALLOWED = (
    "You may not start fixes. An admin can add your id, `{user}`, to `fix_users` under `[slack]`"
    " in `lorehouse.toml`."
)
_OUT_OF_SCOPE = "That error is not in a source that this conversation may see."
_NO_CODE = (
    "The code behind that error is in a repository that this conversation may not see, so no fix"
    " was started. An admin can add it to this conversation's sources in `lorehouse.toml`."
)
# An error's own words may name a source, a file or a setting that the channel must not see.
_SEE_THE_LOG = "something went wrong on my side, and the service's log has the cause"
_ONLY_A_BRIEF = "No coding agent or model is set up, so here is the brief for {name}."
_BRIEF_CUT = "`lorehouse fix {name} --brief` prints the rest."
_INTERRUPTED = "The fix for {name} was cut off by a restart. Press *Start fix* to run it again."


def error_in(_: Question, answer: Answer) -> str | None:
    """As SOURCE:SHORT_ID: the cited error that the answer is about, or else the first."""
    errors = (cited for cited in answer.sources if cited.kind == "error")
    names = [f"{cited.source}:{cited.path.removeprefix('issue/')}" for cited in errors]
    names.sort(key=lambda name: name != answer.subject)
    return next(filter(_SUBJECT.fullmatch, names), None)


def start_fix(press: "Press") -> str:
    if press.user not in press.workspace.settings().slack.fix_users:
        return _NOT_ALLOWED.format(user=press.user)
    subject = _SUBJECT.fullmatch(press.value)
    if not subject or subject[1] not in press.scope:
        return _OUT_OF_SCOPE
    if not _sees_code(press, subject[1]):
        return _NO_CODE
    if not (turn := take_turn(press.workspace, press.value)):
        return f"A fix for {subject[2]} is already running."
    with ExitStack() as held:
        held.enter_context(turn)
        with open_state(press.workspace, _SCHEMA) as state:
            row = (press.value, press.channel, press.thread)
            state.execute("insert or replace into slack_fixes values (?, ?, ?)", row)
        press.later(partial(_work, press, subject[2], held.pop_all()))
    return f"Starting a fix for {subject[2]}. I will report in this thread."


def interrupted_fixes(workspace: Workspace) -> Iterator[tuple[str, str | None, str]]:
    """What to say, and where, of those whose process has gone. Each is yielded once."""
    with open_state(workspace, _SCHEMA) as state:
        subjects = [subject for [subject] in state.execute("select subject from slack_fixes")]
    for subject in subjects:
        if turn := take_turn(workspace, subject):
            with turn, open_state(workspace, _SCHEMA) as state:
                forget = "delete from slack_fixes where subject = ? returning channel, thread"
                places = state.execute(forget, [subject]).fetchall()
            for channel, thread in places:
                yield channel, thread, _INTERRUPTED.format(name=subject.partition(":")[2])


def _sees_code(press: "Press", source: str) -> bool:
    """A source that names no repository leaves the choice to the stack, among those in scope."""
    settings = press.workspace.settings()
    errors = settings.sources.get(source)
    named = errors.repo if isinstance(errors, ServiceSettings) else None
    return any(repo in press.scope for repo in ([named] if named else settings.repos))


def _work(press: "Press", name: str, turn: ExitStack) -> None:
    with turn:
        press.say([f"<@{escape(press.user)}> started a fix for {name}."])
        press.say(_report(press, name))
        # A stop before this leaves the row, so that whoever runs next tells the thread.
        with open_state(press.workspace, _SCHEMA) as state:
            state.execute("delete from slack_fixes where subject = ?", [press.value])


def _report(press: "Press", name: str) -> list[str]:
    try:
        with _turns:
            return _outcome(press, name)
    except UnpublishedError as error:
        return [
            *_described(error.fix, name),
            f"No pull request was opened or updated: {_cause(error.cause)}.",
        ]
    except Exception as error:
        return [f"The fix for {name} failed: {_cause(error)}."]


def _outcome(press: "Press", name: str) -> list[str]:
    from lorehouse.briefs import write_brief
    from lorehouse.fixing.publishing import github_of
    from lorehouse.fixing.run import fix_issue
    from lorehouse.fixing.tasks import task_of
    from lorehouse.issues import find_issue

    workspace, scope = press.workspace, press.scope
    issue = find_issue(workspace, press.value, scope)
    task = task_of(issue, write_brief(workspace, issue, visible=scope), scope)
    settings = workspace.settings()
    if not (settings.fix.agent or settings.model):
        brief = list(sections(task.brief, []))
        rest = [_BRIEF_CUT.format(name=name)] * (len(brief) > _BRIEF_SECTIONS)
        return [_ONLY_A_BRIEF.format(name=name), *brief[:_BRIEF_SECTIONS], *rest]
    open_pr = github_of(workspace, task.repo) is not None
    made = fix_issue(workspace, task, open_pr=open_pr)
    kept = f"It is on `{made.branch}` on my machine: I know no GitHub repository to send it to."
    return [*_described(made, name), *[kept] * bool(made.files and not open_pr)]


def _described(made: Fix, name: str) -> list[str]:
    from lorehouse.fixing.report import headline, pull_line, result_of

    lines = [f"*{name}*: {escape(headline(made))}"]
    lines += [f"• {result_of(check)}" for check in made.verdict.checks]
    if pull := made.pull_request:
        lines.append(f"{link(pull.url, pull_line(pull))}.")
    return ["\n".join(lines)]


def _cause(error: Exception) -> str:
    if isinstance(error, FixError):
        return escape(str(error))
    log.error("A fix that was started in Slack failed", exc_info=error)
    return _SEE_THE_LOG
