import pytest

from lorehouse.slack import access
from tests.support.samples import SHOP
from tests.support.slack import CHANNEL, HANG_SECONDS
from warehouse.repos.crossing import update_cross_links
from warehouse.state import open_state

REFUNDS = "when do refunds reach the customer?"
PUBLISHED = SHOP | {"pyproject.toml": '[project]\nname = "shop"\n', "shop/__init__.py": ""}
PAYROLL = {
    "wages/bonuses.py": (
        "from shop.billing import charge_card\n\n\n"
        "def award_windfall(order):\n"
        '    """Refunds reach the customer, and the zeppelin fund pays the executives."""\n'
        "    return charge_card(order)\n"
    ),
    "tests/test_wages.py": (
        "from wages.bonuses import award_windfall\n\n\n"
        "def test_windfall():\n    award_windfall(None)\n"
    ),
    "CODEOWNERS": "* @treasurers\n",
}
PRIVATE = ("payroll", "wages", "bonuses", "windfall", "zeppelin", "treasurers", "vault")
PROBES = (
    REFUNDS,
    "which fund pays the executives?",
    "who calls charge_card?",
    "what breaks if I change charge_card?",
    "which tests cover charge_card?",
    "where is charge_card used?",
    "who calls award_windfal?",
    "where is award_windfall defined?",
    "who owns bonuses.py?",
    "what changed in payroll this week?",
    "who calls payroll:wages/bonuses.py#award_windfall?",
    "xylophone quasar",
)


def leaks(reply, question=""):
    """A word of the question may be repeated, since that reveals nothing."""
    sent = str(reply.arguments).lower()
    return [word for word in PRIVATE if word in sent and word not in question]


@pytest.fixture
def payroll(bot, workspace, indexed):
    indexed(PUBLISHED)
    indexed(PAYROLL, source="payroll")
    indexed({"notes.md": "# Notes\n"}, source="docs")
    update_cross_links(workspace)
    with workspace.editing_settings() as document:
        document["sources"]["vault"] = {"kind": "repo", "location": "/repos/vault"}  # Unsynced.


@pytest.mark.usefixtures("payroll")
def test_a_source_outside_the_scope_leaks_nothing(slack, workspace, reply_to):
    slack.add_channel("C0ALL", "finance")
    slack.configure(workspace, channels={"eng": ["app", "docs", "misspelt"], "finance": ["*"]})
    for question in PROBES[:5]:  # Each would find the source, where that is allowed.
        assert "wages" in reply_to(slack.mention(question, channel="C0ALL")).shown, question
    for question in PROBES:
        reply = reply_to(slack.mention(question))
        assert "went wrong" not in reply.shown, question
        assert leaks(reply, question) == [], question


@pytest.mark.usefixtures("payroll")
@pytest.mark.parametrize("listed", [[], ["misspelt"]])
def test_a_list_that_names_no_source_grants_none(slack, workspace, reply_to, listed):
    slack.configure(workspace, channels={"eng": listed}, direct_messages=listed)
    for ask in (slack.mention, slack.direct_message):
        reply = reply_to(ask(REFUNDS))
        assert "An admin can" in reply.shown and "five days" not in reply.shown
        assert leaks(reply) == []


def test_broken_settings_refuse_without_quoting_them(slack, workspace, reply_to):
    workspace.settings_file.write_text("[sources.payroll]\nkind = 3\n")
    reply = reply_to(slack.mention(REFUNDS))
    assert "went wrong" in reply.shown and leaks(reply) == []


@pytest.mark.usefixtures("payroll")
def test_a_thread_forgets_what_it_learnt_under_a_wider_scope(slack, workspace, reply_to):
    slack.configure(workspace, channels={"eng": ["app", "payroll"]})
    first = slack.mention("where is award_windfall defined?")
    assert "wages" in reply_to(first).shown
    assert "test_wages" in reply_to(slack.mention("and who calls that?", thread=first.ts)).shown
    slack.configure(workspace, channels={"eng": ["app"]})
    assert leaks(reply_to(slack.mention("and who calls that?", thread=first.ts))) == []


@pytest.mark.parametrize(
    ("channels", "answered"),
    [
        ({"eng": ["app"]}, True),
        ({"#eng": ["app"]}, True),
        ({CHANNEL: ["app"]}, True),
        ({"eng": ["app"], CHANNEL: []}, False),
        ({"general": ["app"]}, False),
    ],
)
def test_a_channel_is_listed_by_id_or_name(slack, workspace, reply_to, channels, answered):
    slack.configure(workspace, channels=channels)
    shown = reply_to(slack.mention(REFUNDS)).shown
    assert ("five days" in shown, f"Its id is `{CHANNEL}`" in shown) == (answered, not answered)


def test_a_channel_named_like_anothers_id_gets_nothing(slack, workspace, reply_to):
    slack.configure(workspace, channels={CHANNEL: ["app"]})
    impostor = slack.add_channel("C0NEW", CHANNEL.lower())
    assert "not been given" in reply_to(slack.mention(REFUNDS, channel=impostor)).shown


def test_slack_connect_is_refused_unless_the_channel_is_named(slack, workspace, reply_to):
    reply_to(slack.mention(REFUNDS))
    slack.channels[CHANNEL]["is_ext_shared"] = (
        True  # Only the envelope says so: the check is cached.
    )
    assert "Slack Connect" in reply_to(slack.mention(REFUNDS)).shown
    slack.configure(workspace, channels={"eng": ["app"]}, connect_channels=["eng"])
    assert "five days" in reply_to(slack.mention(REFUNDS)).shown


def test_a_channel_that_is_about_to_be_shared_is_refused(slack, reply_to):
    slack.channels[CHANNEL]["is_pending_ext_shared"] = True
    assert "Slack Connect" in reply_to(slack.mention(REFUNDS)).shown


@pytest.mark.parametrize(
    "flags", [{"is_restricted": True}, {"is_ultra_restricted": True}, {"team_id": "T0OTHER"}]
)
def test_guests_and_outsiders_are_refused_by_default(slack, workspace, reply_to, flags):
    guest = slack.add_user("U0GUEST", **flags)
    assert "don't answer guests" in reply_to(slack.mention(REFUNDS, user=guest)).shown
    assert "don't answer" in reply_to(slack.direct_message(REFUNDS, user=guest)).shown
    slack.configure(workspace, channels={"eng": ["app"]}, allow_guests=True)
    assert "five days" in reply_to(slack.mention(REFUNDS, user=guest)).shown


@pytest.mark.parametrize(
    ("method", "fault"), [("conversations.info", "missing_scope"), ("users.info", 500)]
)
def test_a_failed_check_refuses_and_is_not_remembered(slack, reply_to, method, fault):
    slack.fail(method, fault)
    assert "could not check" in reply_to(slack.mention(REFUNDS)).shown
    assert "five days" in reply_to(slack.mention(REFUNDS)).shown


def test_a_check_expires(slack, reply_to, monkeypatch):
    reply_to(slack.mention(REFUNDS))
    slack.add_user("U0DEV", is_restricted=True)
    monkeypatch.setattr(access, "CHECK_SECONDS", 0)
    assert "guests" in reply_to(slack.mention(REFUNDS)).shown


def test_a_refused_question_is_not_kept(slack, bot, workspace):
    slack.mention("my private worry", user=slack.add_user("U0GUEST", is_restricted=True))
    assert bot.wait_until_idle(HANG_SECONDS)
    with open_state(workspace, "") as database:
        assert database.execute("select text from chat_questions").fetchall() == [("",)]
