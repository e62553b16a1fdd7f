import pytest

from lorehouse.findings.deciding import list_decisions
from lorehouse.review.github.reviewing import review_pull
from tests.support.pulls import BREAKING, broken_caller, configure, index
from warehouse.workspace import Workspace


def rules(outcome):
    return {each.rule for each in outcome.review.findings}


def test_a_members_command_counts_once_and_nobody_elses_does(project):
    pull = project.open(BREAKING)
    command = f"@lorehouse wrong {broken_caller(project.review(pull)).id} it is generated"
    project.say(pull, command, "reader", author_association="OWNER")
    project.say(pull, command, user={"login": "member", "type": "Bot"})
    project.say(pull, f"> {command}")
    ignored = project.review(pull, asked=False)
    assert (ignored.state, ignored.replies) == ("unchanged", [])
    assert "reader has no write permission" in ignored.notes[0]

    project.say(pull, command, author_association="NONE")
    project.say(pull, "@lorehouse good 0123456789\n@lorehouse suppress everything")
    outcome = project.review(pull, asked=False)
    assert outcome.replies[0].startswith("Dismissed")
    assert "has the id `0123456789`" in outcome.replies[1] and "`everything`" in outcome.replies[1]
    assert "broken-caller" not in project.summary(pull).partition("\n")[2]
    assert project.review(pull, asked=False).replies == []
    [listed] = list_decisions(project.target.place, everything=True).decisions
    assert (listed.decision.author, listed.decision.reason) == ("member", "it is generated")


@pytest.mark.parametrize("memory", [{}, {"folder": ".memory"}])
def test_a_reply_in_a_thread_reaches_another_pull_request_on_a_machine_with_no_state(
    project, tmp_path, memory
):
    pull = project.open(BREAKING)
    found = broken_caller(project.review(pull))
    [thread] = [each for each in project.ours(pull, "pulls") if found.id in each["body"]]
    project.say(pull, "@lorehouse wrong, by design", path="prices.py", in_reply_to_id=thread["id"])
    pull["state"] = "closed"
    project.review(pull)
    reply = project.ours(pull, "pulls")[-1]
    assert reply["in_reply_to_id"] == thread["id"] and f"Dismissed `{found.id}`" in reply["body"]

    fresh = Workspace(tmp_path / "fresh")
    index(fresh, project.checkout)
    with fresh.editing_settings() as document:
        document["memory"] = {"repos": {"shop": memory}}
    later = project.open(BREAKING)
    outcome = review_pull(configure(fresh, project.github.url), later["number"])
    assert found.id in [each.finding.id for each in outcome.review.left_out]
    assert "broken-caller" not in rules(outcome)


def test_a_forged_reply_decides_nothing(project, tmp_path):
    pull = project.open(BREAKING)
    project.review(pull)
    command = project.say(pull, "@lorehouse suppress broken-caller")
    assert "broken-caller" not in rules(project.review(pull))
    pull["_issues/comments"].remove(command)
    project.ours(pull)[-1]["user"] = {"login": "outsider"}
    fresh = Workspace(tmp_path / "fresh")
    index(fresh, project.checkout)
    assert "broken-caller" in rules(review_pull(configure(fresh, project.github.url), 1))
