import json

import pytest

from lorehouse.memory import reviewing
from lorehouse.memory.learning import remember
from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of
from lorehouse.slack import board
from tests.support.memory import ADA, AGENT, make_fact, save
from tests.support.slack import CHANNEL, HANG_SECONDS, USER

REVIEWED = {"channels": {"eng": ["app"]}, "review_channels": ["eng"]}


@pytest.fixture
def place(slack, workspace):
    slack.add_user(USER, name="grace")
    slack.configure(workspace, **REVIEWED)
    return Place(workspace, "app")


@pytest.fixture
def restart(start_bot):
    """Each start sweeps once."""
    bots = []

    def started(**options):
        for bot in bots[-1:]:
            bot.stop()
        bots.append(start_bot(**options))
        assert bots[-1].wait_until_idle(HANG_SECONDS)
        return bots[-1]

    return started


def suggest(place, text):
    return remember(place, AGENT, text).fact


def settled(bot, delivery):
    delivery.wait_for_ack()
    assert bot.wait_until_idle(HANG_SECONDS)
    return delivery


def statuses(place):
    return {fact.text: fact.status for fact in notebook_of(place).facts()}


def has_buttons(posted):
    return any(block["type"] == "actions" for block in posted.blocks)


def test_a_suggestion_is_posted_once_and_kept_by_a_button(slack, place, restart, monkeypatch):
    remember(place, ADA, "A person's own decision")
    with monkeypatch.context() as patch:
        patch.setattr(board, "SWEEP_SECONDS", 0.05)
        restart()
        fact = suggest(place, "Tell <!channel> & use cents")
        slack.wait_for(lambda: slack.posted)
    bot = restart(socket_mode=True)
    [card] = slack.posted
    assert "Tell &lt;!channel&gt; &amp; use cents" in card.shown
    assert "<!" not in json.dumps(card.arguments)

    settled(bot, slack.press(card, "Keep"))
    kept = notebook_of(place).fact(fact.id)
    assert (kept.status, kept.reviewer, kept.author) == ("kept", "grace", "claude")
    assert "Kept by grace" in slack.current(card).shown and not has_buttons(slack.current(card))

    settled(bot, slack.press(card, "Reject"))  # Someone else still saw the old buttons.
    assert "nothing was decided" in slack.ephemeral[-1].shown
    assert statuses(place)[fact.text] == "kept"
    restart()
    assert slack.posted == [card] and not slack.errors


def test_the_form_edits_and_keeps(slack, place, restart):
    fact = suggest(place, "Use floats")
    bot = restart()
    settled(bot, slack.press(slack.posted[0], "Edit"))
    [form] = slack.forms
    assert form["blocks"][0]["element"]["initial_value"] == "Use floats"

    refused = json.loads(settled(bot, slack.submit(form, subject="money")).ack)
    assert refused["response_action"] == "errors" and "both" in refused["errors"]["value"]
    settled(bot, slack.submit(form, user=slack.add_user("U0GUEST", is_restricted=True), text="No"))
    assert statuses(place) == {"Use floats": "suggested"}

    assert not settled(bot, slack.submit(form, text="Use cents")).ack
    assert notebook_of(place).fact(fact.id).text == "Use cents"
    assert "Use cents" in slack.current(slack.posted[0]).shown
    settled(bot, slack.submit(form, text="Use euros"))
    assert "You wrote: Use euros" in slack.ephemeral[-1].shown
    assert statuses(place) == {"Use cents": "kept"}


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Keep only B", ["rejected", "kept"]),
        ("Reject B", ["kept", "rejected"]),
        ("Both hold", ["kept", "kept"]),
    ],
)
def test_a_disagreement_has_one_card(slack, place, restart, label, expected):
    remember(place, ADA, "The timeout is 30 s")
    suggest(place, "The timeout is 60 s")
    bot = restart()
    [card] = slack.posted
    assert "30 s" in card.shown and "60 s" in card.shown
    settled(bot, slack.press(card, label))
    assert [status for _, status in sorted(statuses(place).items())] == expected
    assert "Settled" in slack.current(card).shown and not has_buttons(slack.current(card))


def test_only_full_members_decide_and_only_within_scope(slack, workspace, place, restart, indexed):
    suggest(place, "Use cents")
    bot = restart()
    slack.configure(workspace, **REVIEWED, allow_guests=True)
    others = {"is_restricted": True}, {"is_bot": True}, {"team_id": "T0AWAY"}
    for number, flags in enumerate(others):
        settled(
            bot, slack.press(slack.posted[0], "Keep", user=slack.add_user(f"U{number}", **flags))
        )
        assert "Only full members" in slack.ephemeral[number].shown

    indexed({"a.py": ""}, "lib")
    slack.configure(workspace, channels={"eng": ["lib"]}, review_channels=["eng"])
    settled(bot, slack.press(slack.posted[0], "Edit"))
    assert "not in a source" in slack.ephemeral[-1].shown and not slack.forms
    slack.configure(workspace, channels={"eng": ["app"]})
    settled(bot, slack.press(slack.posted[0], "Keep"))
    assert "not reviewed in this channel" in slack.ephemeral[-1].shown
    assert statuses(place) == {"Use cents": "suggested"}


def test_cards_go_to_the_first_channel_that_may_see_them(
    slack, workspace, place, restart, indexed, caplog
):
    indexed({"a.py": ""}, "lib")
    slack.add_channel("C0LIB", "lib")
    slack.add_channel("C0PARTNER", "partner", is_ext_shared=True)
    slack.add_channel("C0UNLISTED", "unlisted")
    channels = {"lib": ["lib"], "partner": ["*"], "eng": ["app"]}
    listed = ["lib", "partner", "unlisted", "absent", "C0GONE", CHANNEL]
    slack.configure(workspace, channels=channels, review_channels=listed)
    suggest(place, "Use cents")
    restart()
    assert [each.arguments["channel"] for each in slack.posted] == [CHANNEL]
    assert "review channel absent: I am not in that channel" in caplog.text


@pytest.mark.parametrize("fault", ["lost", 503, "not_in_channel"])
def test_a_failed_post_ends_in_exactly_one_card(slack, place, restart, fault):
    fact = suggest(place, "Use cents")
    slack.fail("chat.postMessage", fault)
    restart()
    restart()
    reviewing.reject(place, ADA, [fact.id])  # At the command line.
    restart()
    [card] = slack.posted
    assert "Rejected by ada" in slack.current(card).shown


def test_a_card_that_slack_refuses_holds_up_no_other(slack, place, restart):
    save(place, *(make_fact(text, status="suggested") for text in ("Use cents", "Use UTC")))
    slack.fail("chat.postMessage", "invalid_blocks")
    restart()
    assert len(slack.posted) == 1


def test_a_flood_waits_its_turn_and_long_facts_fit(slack, place, restart, monkeypatch):
    monkeypatch.setattr(board, "MOST_OPEN_CARDS", 2)
    facts = [make_fact(f"{n} {'&' * 1_990}", status="suggested", id=f"abc{n}") for n in range(3)]
    save(place, *facts)
    bot = restart()
    assert len(slack.posted) == 2 and "Not all of it fits" in slack.posted[0].shown
    settled(bot, slack.press(slack.posted[0], "Reject"))
    restart()
    assert len(slack.posted) == 3 and not slack.errors
