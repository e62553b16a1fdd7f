import shutil

from msgspec.structs import replace

from lorehouse.findings.deciding import decide, list_decisions
from lorehouse.findings.listing import list_findings
from lorehouse.review.github.reviewing import review_pull
from tests.support.memory import ADA
from tests.support.pulls import BREAKING, broken_caller, configure
from warehouse.workspace import Workspace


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


def test_any_known_rule_can_be_suppressed_and_a_slip_gets_a_hint(project):
    pull = project.open(BREAKING)
    project.say(pull, "@lorehouse suppress sql-injection\n@lorehouse suppress broken-callers")
    [reply] = project.review(pull).replies
    assert "Suppressed the rule `sql-injection`" in reply
    assert reply.endswith("did you mean `broken-caller`?")


def test_a_rule_that_is_often_wrong_is_as_low_in_the_queue_as_in_the_review(project):
    pull = project.open(BREAKING)
    found = broken_caller(project.review(pull))
    for id_ in "abc":
        decide(project.target.place, replace(found, id=id_), "wrong", ADA)
    assert broken_caller(project.review(pull)).priority == "medium"
    [listed] = list_findings(project.workspace, rules=["broken-caller"]).findings
    assert listed.finding.priority == "medium" and "lowered from high" in listed.note


def test_a_reply_in_a_thread_reaches_another_pull_request_on_a_machine_with_no_state(
    project, tmp_path
):
    shutil.copytree(project.workspace.home, tmp_path / "unused")
    pull = project.open(BREAKING)
    found = broken_caller(project.review(pull))
    [thread] = [each for each in project.ours(pull, "pulls") if found.id in each["body"]]
    project.say(pull, "@lorehouse wrong, by design", path="prices.py", in_reply_to_id=thread["id"])
    pull["state"] = "closed"
    project.review(pull)
    reply = project.ours(pull, "pulls")[-1]
    assert reply["in_reply_to_id"] == thread["id"] and f"Dismissed `{found.id}`" in reply["body"]

    later = project.open(BREAKING)

    def is_left_out(home, memory):
        fresh = Workspace(tmp_path / home)
        shutil.copytree(tmp_path / "unused", fresh.home)
        with fresh.editing_settings() as document:
            document["memory"] = {"repos": {"shop": memory}}
        target = configure(fresh, project.github.url)
        review = review_pull(target, later["number"], dry_run=True).review
        assert (found in review.findings) != (found in [x.finding for x in review.left_out])
        return found not in review.findings

    assert is_left_out("usual", {}) and is_left_out("in-code", {"folder": ".memory"})
    reply["user"] = {"login": "outsider"}  # Who pasted our reply.
    assert not is_left_out("forged", {})
