"""The bot's Web API calls, against a Slack that we did not write. It sends no events, so we do."""

import json
from urllib.parse import urlencode

import pytest
from slack_sdk import WebClient

from lorehouse.memory.learning import remember
from lorehouse.memory.place import Place
from lorehouse.slack.service import open_bot
from tests.peers.emulator import emulating
from tests.support.memory import AGENT
from tests.support.samples import SHOP
from tests.support.slack import HANG_SECONDS, SIGNING_SECRET, block_error, signed
from warehouse.conversations import Conversations
from warehouse.sql import run_sql

REFUNDS = "when do refunds reach the customer?"
SEED = {
    "slack": {
        "users": [{"name": "dev"}, {"name": "lorehouse"}],
        "channels": [{"name": "eng"}, {"name": "sales"}],
        "tokens": [
            {"token": "xoxp-dev", "user": "dev"},
            {"token": "xoxb-bot", "user": "lorehouse"},
        ],
    }
}


class Team:
    """A person in the emulated workspace, and the bot that they talk to."""

    def __init__(self, url, workspace):
        self.client, self.workspace = WebClient("xoxp-dev", base_url=url), workspace
        self.me = self.client.auth_test()
        listed = self.client.conversations_list()["channels"]
        self.channels = {channel["name"]: channel["id"] for channel in listed}
        self.start_bot()

    def start_bot(self):
        self.bot = open_bot(self.workspace)
        self.bot.start()
        assert self.bot.wait_until_idle(HANG_SECONDS)

    def ask(self, name, text):
        channel = self.channels[name]
        ts = self.client.chat_postMessage(channel=channel, text=text)["ts"]
        self.mention(channel, ts, text)
        return channel, ts

    def mention(self, channel, ts, text):
        event = {"type": "app_mention", "channel": channel, "user": self.me["user_id"]}
        envelope = {"type": "event_callback", "team_id": self.me["team_id"]}
        self.send(json.dumps(envelope | {"event": event | {"ts": ts, "text": text}}), "json")

    def press_first_button(self, channel, message):
        press = {
            "type": "block_actions",
            "team": {"id": self.me["team_id"]},
            "user": {"id": self.me["user_id"]},
            "channel": {"id": channel},
            "message": message,
            "actions": message["blocks"][-1]["elements"][:1],
        }
        self.send(urlencode({"payload": json.dumps(press)}), "x-www-form-urlencoded")

    def send(self, text, kind):
        headers = signed(text.encode()) | {"Content-Type": f"application/{kind}"}
        assert self.bot.handle_http(text.encode(), headers)[0] == 200
        assert self.bot.wait_until_idle(HANG_SECONDS)

    def replies(self, channel, ts):
        return self.client.conversations_replies(channel=channel, ts=ts)["messages"][1:]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with emulating("slack", SEED, tmp_path_factory.mktemp("emulate")) as address:
        yield f"{address}/api/"


@pytest.fixture
def team(url, indexed, monkeypatch):
    workspace = indexed(SHOP)
    with workspace.editing_settings() as document:
        document["slack"] = {"api_url": url, "channels": {"eng": ["app"]}}
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-bot")
    monkeypatch.setenv("SLACK_SIGNING_SECRET", SIGNING_SECRET)
    monkeypatch.delenv("SLACK_APP_TOKEN", raising=False)
    team = Team(url, workspace)
    yield team
    team.bot.stop()


def test_an_answer_lands_in_the_thread_and_takes_a_vote(team, caplog):
    channel, ts = team.ask("eng", REFUNDS)
    [reply] = team.replies(channel, ts)
    assert "within five days" in str(reply["blocks"])
    assert block_error(reply["blocks"]) is None  # The emulator takes any blocks.

    team.press_first_button(channel, reply)
    assert run_sql(team.workspace, "select question, helpful from votes").rows == [(REFUNDS, True)]
    assert not caplog.records


def test_a_suggestion_is_posted_and_its_card_is_rewritten(team, url, caplog):
    channel = team.channels["eng"]
    WebClient("xoxb-bot", base_url=url).conversations_join(channel=channel)
    with team.workspace.editing_settings() as document:
        document["slack"]["review_channels"] = [channel]
    remember(Place(team.workspace, "app"), AGENT, "Use cents")
    team.bot.stop()
    team.start_bot()

    def cards():
        messages = team.client.conversations_history(channel=channel)["messages"]
        return [each for each in messages if "Use cents" in each["text"]]

    assert not caplog.messages
    team.press_first_button(channel, *cards())
    [card] = cards()
    assert "Kept by dev" in str(card["blocks"]) and "button" not in str(card["blocks"])


def test_an_unlisted_channel_is_told_why(team):
    [reply] = team.replies(*team.ask("sales", REFUNDS))
    assert "not been given any sources" in reply["text"]


def test_a_restart_finds_the_reply_that_was_posted_before_the_crash(team, monkeypatch):
    with monkeypatch.context() as crash:
        crash.setattr(Conversations, "settle", lambda *_: None)
        asked = team.ask("eng", REFUNDS)
    team.start_bot()
    assert len(team.replies(*asked)) == 1
    assert Conversations(team.workspace).unsettled_threads() == []


def test_a_channel_that_slack_does_not_know_is_given_up_on(team, caplog):
    team.mention("C0MISSING", "1.000100", REFUNDS)
    assert "Slack refused a reply: channel_not_found" in caplog.messages
    assert Conversations(team.workspace).unsettled_threads() == []
