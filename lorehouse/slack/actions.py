"""Buttons. To add one, describe it as an `Action` and list it in `ACTIONS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from lorehouse.slack.fixes import error_in, start_fix
from warehouse.answers.answer import Answer
from warehouse.conversations import Conversations, Question
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Press:
    """A press by someone who may ask questions where the button is."""

    workspace: Workspace
    channel: str
    thread: str | None
    user: str
    value: str
    scope: list[str]
    say: Callable[[list[str]], None]  # Posts sections of mrkdwn in the thread, for all to see.
    later: Callable[[Callable[[], None]], None]  # Runs long work, holding up nothing else.


@dataclass(frozen=True, slots=True)
class Action:
    name: str  # Posted buttons keep it, so it must not change.
    label: str
    offer: Callable[[Question, Answer], str | None]  # The button's value, or None for no button.
    run: Callable[[Press], str]  # Returns what to tell the person, who alone sees it.


def _on_every_answer(question: Question, _: Answer) -> str:
    return question.message


def _vote(press: Press, *, helpful: bool) -> str:
    conversations = Conversations(press.workspace)
    if not conversations.vote(press.channel, press.value, press.user, helpful=helpful):
        return "I no longer have that answer, so your vote was not kept."
    verdict = "helpful" if helpful else "not helpful"
    return f"Thanks, marked as {verdict}. The other button changes your vote."


ACTIONS = [
    Action("helpful", "Helpful", _on_every_answer, partial(_vote, helpful=True)),
    Action("not_helpful", "Not helpful", _on_every_answer, partial(_vote, helpful=False)),
    Action("start_fix", "Start fix", error_in, start_fix),
]


def buttons_for(question: Question, answer: Answer) -> list[tuple[Action, str]]:
    return [(action, value) for action in ACTIONS if (value := action.offer(question, answer))]
