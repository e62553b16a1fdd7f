from datetime import datetime

from lorehouse.slack.actions import ACTIONS, Action
from tests.support.slack import HANG_SECONDS, USER
from warehouse.sql import run_sql

REFUNDS = "when do refunds reach the customer's 'café'?"


def test_each_person_has_one_vote_and_can_change_it(slack, bot, reply_to, workspace):
    reply = reply_to(slack.mention(REFUNDS))
    slack.press(reply, "Helpful")
    slack.press(reply, "Helpful", user=slack.add_user("U0OPS"))
    slack.press(reply, "Not helpful")
    slack.press(reply, "Helpful", user=slack.add_user("U0GUEST", is_restricted=True))
    assert bot.wait_until_idle(HANG_SECONDS)
    votes = run_sql(workspace, "from Votes order by voter").as_objects()
    assert [(vote["voter"], vote["helpful"]) for vote in votes] == [(USER, False), ("U0OPS", True)]
    vote = votes[0]
    assert (vote["question"], vote["scope"], vote["answered"]) == (REFUNDS, ["app"], True)
    assert vote["cited"][0].startswith("app:README.md:") and isinstance(vote["voted_at"], datetime)

    limited = run_sql(workspace, "from votes", scope=["app"])
    assert limited.rows == [] and "limited to some sources" in limited.notes[0]


def test_a_vote_on_a_forgotten_answer_says_so(slack, reply_to, workspace):
    reply = reply_to(slack.mention(REFUNDS))
    workspace.state_file.unlink()
    slack.press(reply, "Helpful")
    assert "not kept" in slack.wait_for(lambda: slack.ephemeral)[0].shown


def test_a_listed_action_gets_its_button_and_its_failure_is_a_message(slack, reply_to):
    presses = []

    def run(press):
        presses.append((press.value, press.user, press.scope))
        raise RuntimeError("private detail")

    ACTIONS.append(Action("open", "Open", lambda _, answer: answer.sources[0].path, run))
    try:
        slack.press(reply_to(slack.mention(REFUNDS)), "Open")
    finally:
        ACTIONS.pop()
    [told] = slack.wait_for(lambda: slack.ephemeral)
    assert presses == [("README.md", USER, ["app"])]
    assert "went wrong" in told.shown and "private" not in told.shown
