import json

import pytest

from tests.support.cli import Cli


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path / "home", tmp_path)


def test_the_default_needs_no_public_address(cli):
    manifest = json.loads(cli.ok("slack", "manifest").out)
    assert manifest["settings"]["socket_mode_enabled"] and "request_url" not in str(manifest)
    assert manifest["settings"]["event_subscriptions"]["bot_events"] == [
        "app_mention",
        "message.im",
    ]
    assert manifest["features"]["app_home"] == {
        "messages_tab_enabled": True,
        "messages_tab_read_only_enabled": False,
    }


@pytest.mark.parametrize("path", ["", "/", "/slack/events"])
def test_an_address_takes_both_events_and_presses(cli, path):
    printed = cli.ok("slack", "manifest", "--url", f"https://lore.example.com{path}").out
    settings = json.loads(printed)["settings"]
    addresses = {settings[part]["request_url"] for part in ("event_subscriptions", "interactivity")}
    assert addresses == {"https://lore.example.com/slack/events"}
    assert not settings["socket_mode_enabled"]


@pytest.mark.parametrize(
    "option", [("--url", "http://example.com"), ("--url", "https://["), ("--name", " ")]
)
def test_what_slack_would_reject_is_refused(cli, option):
    result = cli.run("slack", "manifest", *option)
    assert result.code == 2 and "Slack" in result.error
