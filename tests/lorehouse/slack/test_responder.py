import logging
import threading

import pytest

from lorehouse import asking
from tests.support.samples import SHOP
from tests.support.slack import BOT, CHANNEL, DIRECT, HANG_SECONDS, USER
from warehouse.conversations import Conversations
from warehouse.errors import LorehouseError

REFUNDS = "when do refunds reach the customer?"


@pytest.fixture
def asks(monkeypatch):
    """The question and options of each real `ask`."""
    calls, ask = [], asking.ask

    def spy(workspace, question, **options):
        calls.append((question, options))
        return ask(workspace, question, **options)

    monkeypatch.setattr(asking, "ask", spy)
    return calls


def fail_with(error):
    def fail(*_, **__):
        raise error

    return fail


def test_retries_edits_and_restarts_bring_no_second_answer(slack, bot, reply_to, start_bot):
    asked = slack.mention(REFUNDS)
    reply_to(slack.retry(asked))
    reply_to(slack.edit(asked, "when do refunds arrive?"))
    reply_to(slack.event(asked.payload["event"] | {"type": "message", "channel_type": "channel"}))
    bot.stop()
    restarted = start_bot()
    slack.retry(asked, 3).wait_for_ack()
    assert restarted.wait_until_idle(HANG_SECONDS)
    assert len(slack.posted) == 1


def test_a_question_acknowledged_before_a_stop_is_answered_after_the_restart(slack, bot, start_bot):
    slack.fail("chat.postMessage", 429)
    asked = slack.mention(REFUNDS)
    slack.wait_for(lambda: slack.errors)
    bot.stop()
    assert asked.acked_at and not slack.posted
    assert start_bot().wait_until_idle(HANG_SECONDS)
    assert ["five days" in reply.shown for reply in asked.replies()] == [True]


def test_a_crash_just_after_posting_brings_no_repeat(slack, bot, reply_to, start_bot, monkeypatch):
    with monkeypatch.context() as crash:
        crash.setattr(Conversations, "settle", lambda *_: None)
        asked = slack.mention("help")
        reply_to(asked)
        for _ in range(16):  # More than a page of the thread.
            slack.mention("help", thread=asked.ts)
        assert bot.wait_until_idle(HANG_SECONDS)
    assert start_bot().wait_until_idle(HANG_SECONDS)
    assert len(slack.posted) == 17


def test_a_question_that_cannot_be_stored_is_left_for_slack_to_retry(slack, reply_to, monkeypatch):
    with monkeypatch.context() as full_disk:
        full_disk.setattr(Conversations, "receive", fail_with(LorehouseError("the disk is full")))
        asked = slack.mention(REFUNDS)
    assert asked.acked_at is None
    assert "five days" in reply_to(slack.retry(asked)).shown


@pytest.mark.parametrize(
    "event",
    [
        {"type": "app_mention", "bot_id": "B0OTHER"},
        {"type": "message", "channel_type": "im", "bot_id": "B0OTHER"},
        {"type": "message", "channel_type": "im", "user": BOT},
        {"type": "message", "channel_type": "im", "subtype": "message_changed", "message": {}},
        {"type": "message", "channel_type": "channel"},
        {"type": "app_home_opened"},
    ],
)
def test_what_is_no_persons_question_is_acknowledged_and_ignored(slack, start_bot, event):
    bot = start_bot()
    assert slack.event(event | {"text": REFUNDS}, channel=DIRECT).acked_at
    assert bot.wait_until_idle(HANG_SECONDS) and not slack.posted


def test_direct_messages_are_answered(slack, reply_to):
    for subtype in ({}, {"subtype": "file_share"}, {"subtype": "thread_broadcast"}):
        assert "five days" in reply_to(slack.direct_message(REFUNDS, **subtype)).shown


def test_the_question_is_what_the_person_typed(slack, reply_to, asks):
    reply_to(slack.mention("is List&lt;T&gt; &amp;amp; in <http://app.py|app.py>? <!here>"))
    assert [question for question, _ in asks] == ["is List<T> &amp; in app.py?"]


def test_a_bare_mention_gets_help(slack, reply_to):
    assert "Ask me about" in reply_to(slack.mention("")).shown


def test_a_follow_up_is_asked_with_its_own_threads_turns(slack, bot, asks):
    first = slack.mention(REFUNDS)
    slack.mention("what does a parcel weigh?")
    slack.mention("and for cards?", thread=first.ts)  # Before the first has had its answer.
    assert bot.wait_until_idle(HANG_SECONDS)
    [turn] = dict(asks)["and for cards?"]["earlier"]
    assert turn.question == REFUNDS and "five days" in turn.answer
    assert len(first.replies()) == 2


def test_a_rate_limit_is_waited_out_and_holds_up_nobody_else(slack, bot, monkeypatch):
    waiting, over = threading.Event(), threading.Event()

    def pause(_, seconds):
        if seconds:
            waiting.set()
            over.wait(HANG_SECONDS)

    monkeypatch.setattr("lorehouse.slack.api.Api.pause", pause)
    slack.fail("chat.postMessage", *[429] * 8)
    limited = [slack.mention("help") for _ in range(8)]
    slack.wait_for(lambda: len(slack.errors) == 8)
    assert waiting.wait(HANG_SECONDS)
    assert "five days" in slack.direct_message(REFUNDS).wait_for_reply().shown
    assert len(slack.posted) == 1
    over.set()
    assert bot.wait_until_idle(HANG_SECONDS)
    assert [len(each.replies()) for each in limited] == [1] * 8


def test_a_burst_in_one_channel_is_posted_at_slacks_pace(slack, bot):
    slack.post_interval = 1
    slack.fail("users.info", 429)
    asked = [slack.mention("help") for _ in range(2)]
    assert bot.wait_until_idle(HANG_SECONDS)
    assert [["Ask me" in reply.shown for reply in each.replies()] for each in asked] == [[True]] * 2
    assert len(slack.errors) <= 3  # It did not ask again before it was told to.


@pytest.mark.parametrize("faults", [["lost"], [503, "internal_error", "lost"], ["invalid_auth"]])
def test_an_outage_ends_in_exactly_one_answer(slack, bot, reply_to, faults):
    slack.fail("chat.postMessage", *faults)
    assert "five days" in reply_to(slack.mention(REFUNDS)).shown
    assert bot.health() is None


def test_replies_that_cannot_be_posted_show_in_the_health_check(slack, bot):
    slack.fail("chat.postMessage", *["token_revoked"] * 50)
    slack.mention("help")
    slack.wait_for(lambda: len(slack.errors) > 1)
    assert bot.health() == "replies are waiting: Slack refused (token_revoked)"


def test_a_failure_is_a_message_that_quotes_nothing(slack, reply_to, monkeypatch, caplog):
    monkeypatch.setattr(asking, "ask", fail_with(KeyError("payroll/salaries.py")))
    reply = reply_to(slack.mention(REFUNDS))
    assert "went wrong" in reply.shown and "payroll" not in str(reply.arguments)
    logged = [each.getMessage() for each in caplog.records if each.levelno >= logging.ERROR]
    assert logged == ["A question from Slack could not be answered"]


def test_a_source_that_was_never_synced_is_not_mistaken_for_no_answer(slack, start_bot, workspace):
    with workspace.editing_settings() as document:
        document["sources"]["new"] = {"kind": "repo", "location": "/repos/new"}
    slack.configure(workspace, channels={"eng": ["new"]})
    start_bot()
    assert "not indexed yet" in slack.mention(REFUNDS).wait_for_reply().shown


def test_an_answer_that_slack_rejects_is_still_a_message(slack, reply_to):
    slack.fail("chat.postMessage", "msg_blocks_too_long")
    assert "would not show it" in reply_to(slack.mention(REFUNDS)).shown


def test_where_the_bot_cannot_post_it_tells_the_asker_directly(slack, bot):
    slack.channels[CHANNEL]["is_member"] = False
    slack.mention(REFUNDS)
    [told] = slack.wait_for(lambda: slack.posted)
    assert told.arguments["channel"] == USER
    assert "not_in_channel" in told.shown and "five days" not in told.shown


def test_a_quoted_file_pings_nobody(slack, reply_to, indexed):
    indexed(SHOP | {"pager.md": "# Pager\n\nPage <!channel> or <@U0DEV> when the kiln fails.\n"})
    reply = reply_to(slack.mention("who is paged when the kiln fails?"))
    assert "&lt;!channel&gt;" in reply.shown
    assert "<!" not in str(reply.arguments) and "<@" not in str(reply.arguments)
