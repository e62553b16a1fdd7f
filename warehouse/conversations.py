"""Questions asked in chat, the answers they got, and what people thought of those."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import UTC, datetime

import msgspec

from warehouse.answers.answer import Answer, Turn
from warehouse.state_batches import Batches
from warehouse.state_views import StateView
from warehouse.workspace import Workspace

_MOST_TURNS = 6
_SCHEMA = """
create table if not exists chat_questions (
    channel text not null, message text not null, thread text not null, user text not null,
    text text not null, direct integer not null, external integer not null,
    asked_at text not null, settled integer not null default 0,
    scope text, answer text, answered integer, basis text, subject text, cited text,
    primary key (channel, message)
);
create index if not exists chat_threads on chat_questions (channel, thread);
create index if not exists chat_unsettled on chat_questions (channel, thread) where not settled;
create index if not exists chat_askers on chat_questions (user, asked_at);
create table if not exists chat_votes (
    channel text not null, message text not null, user text not null,
    helpful integer not null, voted_at text not null,
    primary key (channel, message, user)
);
"""

VOTES = StateView(
    row="One person's latest vote on an answer in Slack. `message` is the question's timestamp.",
    columns="voted_at timestamptz, helpful boolean, voter varchar, channel varchar,"
    " message varchar, asker varchar, question varchar, answer varchar, answered boolean,"
    " basis varchar, scope varchar[], cited varchar[]",
    schema=_SCHEMA,
    sql="""select voted_at, helpful, vote.user, channel, message, asked.user, text, answer,
                  answered, basis, scope, cited
           from chat_votes as vote join chat_questions as asked using (channel, message)""",
)


@dataclass(frozen=True, slots=True)
class Question:
    channel: str
    message: str  # With the channel, names the question however often it is sent or edited.
    thread: str
    user: str
    text: str
    direct: bool = False
    external: bool = False  # Another organisation reads the channel.


class Conversations:
    def __init__(self, workspace: Workspace) -> None:
        self._state = Batches(workspace, _SCHEMA)

    def receive(self, question: Question) -> bool:
        """Keep a question until it is settled. False if it was received before."""
        added = self._state.run(
            "insert or ignore into chat_questions (channel, message, thread, user, text, direct,"
            " external, asked_at) values (?, ?, ?, ?, ?, ?, ?, ?) returning 1",
            (*astuple(question), _now()),
        )
        return bool(added)

    def unsettled_threads(self) -> list[tuple[str, str]]:
        """Each as its channel and thread."""
        rows = self._state.run(
            "select distinct channel, thread from chat_questions where not settled"
        )
        return [(channel, thread) for channel, thread in rows]

    def unsettled(self, channel: str, thread: str) -> list[Question]:
        rows = self._state.run(
            "select * from chat_questions where channel = ? and thread = ? and not settled"
            " order by rowid",
            (channel, thread),
        )
        return [msgspec.convert(dict(row), Question, strict=False) for row in rows]

    def asked_in_a_minute(self, question: Question) -> int:
        """How many its asker sent in the minute up to and including this one."""
        [[count]] = self._state.run(
            "select count(*) from chat_questions as this join chat_questions as other using (user)"
            " where this.channel = ? and this.message = ? and other.rowid <= this.rowid"
            " and other.asked_at > strftime('%Y-%m-%dT%H:%M:%f', this.asked_at, '-60 seconds')",
            (question.channel, question.message),
        )
        return int(count)

    def earlier(self, question: Question, scope: Sequence[str]) -> list[Turn]:
        """The thread's last turns, oldest first, but for any that could see beyond `scope`."""
        rows = self._state.run(
            "select scope, text, answer, subject from chat_questions"
            " where channel = ? and thread = ? and settled and answer is not null order by rowid",
            (question.channel, question.thread),
        )
        turns = [Turn(*turn) for seen, *turn in rows if set(json.loads(seen)) <= set(scope)]
        return turns[-_MOST_TURNS:]

    def keep_answer(self, question: Question, scope: Sequence[str], answer: Answer) -> None:
        cited = [f"{each.source}:{each.path}:{each.start_line}" for each in answer.sources]
        outcome = (answer.answer, answer.answered, answer.basis, answer.subject)
        self._state.run(
            "update chat_questions set answer = ?, answered = ?, basis = ?, subject = ?,"
            " scope = ?, cited = ? where channel = ? and message = ?",
            (*outcome, json.dumps(scope), json.dumps(cited), question.channel, question.message),
        )

    def settle(self, question: Question) -> None:
        """It has had its reply. The words of a question that got no answer are not kept."""
        self._state.run(
            "update chat_questions set settled = 1, text = iif(answer is null, '', text)"
            " where channel = ? and message = ?",
            (question.channel, question.message),
        )

    def vote(self, channel: str, message: str, user: str, *, helpful: bool) -> bool:
        """Replaces that person's earlier vote. False if no such question was answered."""
        added = self._state.run(
            "insert or replace into chat_votes select channel, message, ?, ?, ? from chat_questions"
            " where channel = ? and message = ? and answer is not null returning 1",
            (user, helpful, _now(), channel, message),
        )
        return bool(added)


def _now() -> str:
    return datetime.now(UTC).isoformat()
