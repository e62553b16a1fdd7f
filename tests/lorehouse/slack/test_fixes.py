import pytest

from lorehouse.slack import fixes
from tests.support.fixing import APP, FIX, NEW_TEST, UNITTEST, ScriptedAgent, configure_fix, index
from tests.support.git import Repo, git
from tests.support.github import fake_github
from tests.support.loopback import TOKEN
from tests.support.sentry import Sentry, crash, sentry_source
from tests.support.services import TOKEN_ENV, Source
from tests.support.slack import CHANNEL, HANG_SECONDS, USER
from warehouse.state import open_state


@pytest.fixture
def app(slack, workspace, tmp_path, monkeypatch):
    monkeypatch.setenv(TOKEN_ENV, TOKEN)
    repo = Repo(tmp_path / "shop")
    release = repo.commit(APP)
    index(workspace, repo)
    with Sentry() as sentry:
        sentry.add(crash(("cart.py", "mean", 2), type="ZeroDivisionError", release=release))
        sentry_source(workspace, sentry, repo="shop").pull()
    slack.configure(workspace, channels={"eng": ["shop", "errors"]}, fix_users=[USER])
    return repo


@pytest.fixture
def press(slack, app, bot, reply_to):
    """Presses the button under an answer, and returns what the thread then says."""
    question = slack.mention("what is failing in `mean`?")
    answer = reply_to(question)

    def pressed(**options):
        earlier = len(question.replies())
        slack.press(answer, "Start fix", **options)
        assert bot.wait_until_idle(HANG_SECONDS)
        return "\n".join(each.shown for each in question.replies()[earlier:])

    return pressed


@pytest.mark.parametrize("label", ["", "|this crash", "|acme.sentry.io/issues/…"])
def test_a_pasted_link_is_answered_whatever_its_label(slack, app, reply_to, label):
    reply = reply_to(slack.mention(f"<https://acme.sentry.io/issues/SHOP-1/{label}>"))
    assert "ZeroDivisionError" in reply.shown and "is unresolved" in reply.shown


def test_a_press_ends_in_a_draft_and_a_report(workspace, app, press, tmp_path):
    git(tmp_path, "clone", "--quiet", "--bare", str(app.path), "remote.git")
    agent = ScriptedAgent(tmp_path / "agent")
    agent.will(FIX | NEW_TEST)
    own = {"test": UNITTEST, "push_url": str(tmp_path / "remote.git")}
    configure_fix(workspace, agent=agent.command, repos={"shop": own})
    with fake_github() as github:
        Source(workspace, "github", github).configure(repo="shop")
        github.drafts = "refused"
        assert "does not allow draft" in press()
        github.drafts = "allowed"
        said = press()
    assert f"<@{USER}> started" in said and "Verified" in said
    assert f"<{github.pulls[0]['html_url']}|Opened draft pull request #1>" in said


def test_only_allowed_people_start_one_and_only_within_scope(slack, workspace, press):
    assert press(user=slack.add_user("U0OPS")) == ""
    assert "`U0OPS`" in slack.ephemeral[-1].shown
    assert "here is the brief" in (said := press()) and "cart.py:2" in said

    slack.configure(workspace, channels={"eng": ["shop"]}, fix_users=[USER])
    assert press() == "" and "not in a source" in slack.ephemeral[-1].shown
    slack.configure(workspace, channels={"eng": ["errors"]}, fix_users=[USER])
    assert press() == ""
    assert "a repository that this conversation may not see" in (said := slack.ephemeral[-1].shown)
    assert "shop" not in said


def test_a_fix_that_a_restart_cut_off_is_reported(slack, workspace, start_bot):
    with open_state(workspace, fixes._SCHEMA) as state:
        state.execute("insert into slack_fixes values ('errors:SHOP-1', ?, '1.0')", [CHANNEL])
    assert start_bot().wait_until_idle(HANG_SECONDS)
    [told] = slack.thread(CHANNEL, "1.0")
    assert "SHOP-1 was cut off" in told.shown
