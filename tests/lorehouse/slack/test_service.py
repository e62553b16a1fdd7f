import json
import logging

import pytest

from lorehouse.slack import link
from lorehouse.slack.service import open_bot
from tests.support.slack import BOT_TOKEN, CHANNEL, HANG_SECONDS, signed
from tests.support.waiting import until
from warehouse.errors import InputError, LorehouseError

REFUNDS = "when do refunds reach the customer?"


@pytest.mark.parametrize("socket_mode", [True, False])
def test_a_mention_is_answered_in_its_thread_and_can_be_voted_on(slack, start_bot, socket_mode):
    bot = start_bot(socket_mode)
    asked = slack.mention(REFUNDS)
    asked.wait_for_ack()
    reply = asked.wait_for_reply()
    assert (reply.arguments["channel"], reply.arguments["thread_ts"]) == (CHANNEL, asked.ts)
    assert "within five days" in reply.shown
    assert "<https://github.com/example/app/blob/" in reply.shown
    assert reply.arguments["unfurl_links"] is reply.arguments["unfurl_media"] is False

    slack.press(reply, "Helpful").wait_for_ack()
    [thanks] = slack.wait_for(lambda: slack.ephemeral)
    assert "marked as helpful" in thanks.shown
    assert (bot.health(), slack.errors) == (None, [])


def test_the_bot_outlives_recycled_and_dropped_connections(slack, start_bot, caplog):
    bot = start_bot(socket_mode=True)
    slack.recycle_connection()
    assert "five days" in slack.mention(REFUNDS).wait_for_reply().shown
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
    slack.drop_connections()
    slack.wait_for(lambda: slack.connections == 3)
    assert "five days" in slack.mention(REFUNDS).wait_for_reply().shown
    bot.stop()
    assert bot.health() == "not connected to Slack"


def test_twenty_askers_are_each_answered_once_with_one_check(slack, start_bot):
    bot = start_bot(socket_mode=True)
    asked = [slack.mention(REFUNDS) for _ in range(20)]
    for delivery in [*asked, *map(slack.retry, asked)]:
        delivery.wait_for_ack()
    assert bot.wait_until_idle(HANG_SECONDS)
    assert [len(each.replies()) for each in asked] == [1] * 20
    methods = [method for method, _ in slack.calls]
    assert (methods.count("conversations.info"), methods.count("users.info")) == (1, 1)


def test_slack_can_verify_the_address(bot):
    body = b'{"type":  "url_verification", "challenge": "abc"}'
    status, _, text = bot.handle_http(body, signed(body) | {"Content-Type": "application/json"})
    assert (status, json.loads(text)) == (200, {"challenge": "abc"})


def test_a_request_that_slack_did_not_sign_just_now_is_refused(bot):
    body = b'{"type": "url_verification", "challenge": "abc"}'
    for headers in (
        {},
        signed(body, secret="another"),
        signed(body, age=400),
        signed(body + b" "),
        signed(body) | {"X-Slack-Request-Timestamp": "soon"},
        signed(body) | {"X-Slack-Signature": "é"},
    ):
        assert bot.handle_http(body, headers)[0] == 401


@pytest.mark.parametrize("body", [b"{", b"[1]", b"\xff"])
def test_a_garbled_request_is_refused(bot, body):
    assert bot.handle_http(body, signed(body) | {"Content-Type": "application/json"})[0] in (
        400,
        401,
    )


def test_without_a_signing_secret_http_is_off(slack, workspace, monkeypatch):
    for name, value in slack.environment(http=False).items():
        monkeypatch.setenv(name, value)
    assert open_bot(workspace).handle_http(b"{}", signed(b"{}", secret=""))[0] == 404


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"SLACK_BOT_TOKEN": "xoxb-wrong"}, r"refused \$SLACK_BOT_TOKEN \(invalid_auth\)"),
        ({"SLACK_APP_TOKEN": "xapp-wrong"}, r"refused \$SLACK_APP_TOKEN \(invalid_auth\)"),
        ({"SLACK_APP_TOKEN": BOT_TOKEN}, "starts with xapp-"),
        ({"SLACK_BOT_TOKEN": "xoxb-wrong\nline"}, "starts with xoxb-"),
        ({"SLACK_BOT_TOKEN": ""}, r"also needs \$SLACK_BOT_TOKEN"),
        ({"SLACK_APP_TOKEN": "", "SLACK_SIGNING_SECRET": ""}, "for Socket Mode, or"),
    ],
)
def test_a_wrong_token_is_named_and_never_shown(slack, workspace, monkeypatch, wrong, message):
    for name, value in (slack.environment() | wrong).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=message) as caught:
        open_bot(workspace)
    assert "wrong" not in str(caught.value) and "loopback" not in str(caught.value)


def test_without_tokens_there_is_no_bot(slack, workspace, monkeypatch):
    for name in slack.environment():
        monkeypatch.delenv(name, raising=False)
    assert open_bot(workspace) is None


def test_an_outage_is_not_blamed_on_the_token(slack, start_bot):
    slack.fail("auth.test", 503)
    with pytest.raises(LorehouseError, match="cannot reach"):
        start_bot()


def test_another_apps_oauth_variables_do_not_silence_the_bot(slack, start_bot, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "another")
    start_bot()
    assert "Ask me" in slack.mention("help").wait_for_reply().shown


@pytest.fixture
def link_in_outage(slack, workspace, monkeypatch):
    monkeypatch.setattr(link, "FIRST_RETRY_SECONDS", 0.01)
    for name, value in slack.environment().items():
        monkeypatch.setenv(name, value)
    slack.fail("auth.test", 503)
    opened = link.SlackLink(workspace)
    yield opened
    opened.stop()


def test_a_start_during_an_outage_is_down_until_slack_returns(slack, link_in_outage):
    assert link_in_outage.is_wanted and "cannot reach" in link_in_outage.health()
    assert link_in_outage.handle_http(b"{}", signed(b"{}"))[0] == 503
    link_in_outage.start()
    until(lambda: link_in_outage.health() is None)
    assert "five days" in slack.mention(REFUNDS).wait_for_reply().shown


def test_a_wrong_token_is_named_after_an_outage_too(workspace, link_in_outage, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-wrong")
    link_in_outage.start()
    until(lambda: "refused $SLACK_BOT_TOKEN" in link_in_outage.health())
    with pytest.raises(InputError, match="refused"):
        link.SlackLink(workspace)
