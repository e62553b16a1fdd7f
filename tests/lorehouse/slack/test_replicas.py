"""Two bots on one workspace, as two replicas of `serve` run them."""

import threading
from itertools import cycle

import pytest

from lorehouse.slack import fixes, responder
from lorehouse.slack.turns import take_turn
from tests.support.slack import CHANNEL, HANG_SECONDS
from warehouse.conversations import Conversations
from warehouse.state import open_state


@pytest.fixture
def bots(slack, start_bot, monkeypatch):
    """Behind a round-robin balancer, and each always on the look-out for the other's work."""
    monkeypatch.setattr(responder, "RESUME_SECONDS", 0.02)
    both = start_bot(), start_bot()
    doors = cycle(both)
    slack.http = lambda *request: next(doors).handle_http(*request)
    return both


def settle(bots):
    for bot in bots:
        assert bot.wait_until_idle(HANG_SECONDS)


def test_each_question_is_answered_once_and_each_thread_in_order(slack, bots, workspace):
    first = slack.mention("help")
    asked = [first, *(slack.mention("help", thread=first.ts) for _ in range(7))]
    for each in [*asked, *(slack.mention("help") for _ in range(7))]:
        slack.retry(each)
    settle(bots)
    assert len(slack.posted) == 15
    for question, reply in zip(asked, first.replies(), strict=True):
        assert question.ts in str(reply.blocks)
    assert not Conversations(workspace).unsettled_threads()


def test_a_question_passes_to_another_replica_only_once_its_own_has_gone(
    slack, start_bot, monkeypatch
):
    monkeypatch.setattr(responder, "RESUME_SECONDS", 0.02)
    monkeypatch.setattr(responder, "FIRST_RETRY_SECONDS", 600)
    first = start_bot()
    slack.fail("chat.postMessage", 500)
    asked = slack.mention("help")
    slack.wait_for(lambda: slack.errors)
    settle([start_bot()])
    assert not slack.posted
    first.stop()
    assert "Ask me" in asked.wait_for_reply().shown


def test_a_reply_that_cannot_be_settled_is_not_repeated(slack, bots, monkeypatch):
    attempts, enough = [], threading.Event()

    def fail(*_):
        attempts.append(1)
        if len(attempts) > 4:
            enough.set()
        raise OSError("No space left on device")

    monkeypatch.setattr(Conversations, "settle", fail)
    slack.mention("help")
    assert enough.wait(HANG_SECONDS)
    assert len(slack.posted) == 1


def test_a_fix_is_called_cut_off_only_once_its_replica_has_gone(slack, workspace, bots):
    with take_turn(workspace, "errors:SHOP-1"):
        with open_state(workspace, fixes._SCHEMA) as state:
            state.execute("insert into slack_fixes values ('errors:SHOP-1', ?, '1.0')", [CHANNEL])
        assert not [*fixes.interrupted_fixes(workspace)]
    slack.wait_for(lambda: slack.posted)
    settle(bots)
    assert ["was cut off" in told.shown for told in slack.posted] == [True]
