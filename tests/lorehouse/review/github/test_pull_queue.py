import hmac
import json
import time

import pytest

from lorehouse.review.github import queue
from lorehouse.service.reviewing import poll, review_next
from tests.support.api import api_client
from tests.support.loopback import Answer
from tests.support.pulls import BREAKING, NEW_CALL
from warehouse.findings.reviews import stored_reviews

OPENED = {"action": "opened", "pull_request": {"number": 1}}


@pytest.fixture
def deliver(project, monkeypatch):
    monkeypatch.setenv("LOREHOUSE_WEBHOOK_SECRET", "secret")
    client = api_client(project.workspace)

    def deliver(event, payload):
        body = json.dumps({"repository": {"full_name": "acme/shop"}} | payload).encode()
        signature = f"sha256={hmac.digest(b'secret', body, 'sha256').hex()}"
        headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": signature}
        assert client.post("/v1/webhooks/github", content=body, headers=headers).status_code == 202

    return deliver


def work(project, later=0):
    done = 0
    while review_next(project.workspace, time.time() + later):
        done += 1
        assert done < 10
    return done


def test_a_delivery_is_stored_before_any_work_and_survives_failure_and_repeats(project, deliver):
    pull, github = project.open(BREAKING), project.github
    deliver("pull_request", OPENED)
    project.configure(enabled=True)
    on_pull = {"issue": {"number": 1, "pull_request": {"url": "u"}}}
    deliver("issue_comment", on_pull | {"comment": {"body": "Nice."}})
    deliver("issue_comment", {"issue": {"number": 1}, "comment": {"body": "@lorehouse good a"}})
    deliver("pull_request", {"action": "opened", "pull_request": {"number": "1"}})
    assert work(project) == 0

    deliver("pull_request", OPENED)
    assert not github.requests
    github.before = lambda request: Answer(401, {"message": "Bad credentials"})
    assert work(project) == 1
    github.before = lambda request: None
    assert work(project, later=60) == 1 and "broken-caller" in project.summary(pull)

    github.requests.clear()
    deliver("pull_request", OPENED)
    assert work(project) == 1 and not project.writes()
    comment = project.say(pull, "@lorehouse suppress broken-caller")
    deliver("issue_comment", on_pull | {"comment": comment})
    assert work(project) == 1 and "leave out" in project.summary(pull)


def test_polling_finds_what_no_webhook_told_and_updates_the_other_side_of_a_clash(project):
    project.configure(enabled=True)
    first, draft = project.open(NEW_CALL), project.open({"a.txt": "A"}, draft=True)
    forgotten = project.github.add_pull(updated_at="2020-01-01T00:00:00Z")
    forgotten["base"]["ref"] = "old"
    poll(project.workspace)
    assert work(project) == 2
    assert project.summary(first) and not project.ours(draft)

    poll(project.workspace)
    work(project)
    second = project.open(BREAKING)
    poll(project.workspace)
    work(project)
    assert "#4 → #1" in project.summary(first)
    second["state"] = "closed"
    poll(project.workspace)
    work(project)
    assert "merge order" not in project.summary(first)
    assert [each.pull for each in stored_reviews(project.workspace, ["shop"])] == [1]


def test_a_push_during_a_review_gets_another(workspace):
    queue.ask(workspace, "hub", [1, 2])
    due = queue.next_due(workspace, time.time())
    queue.ask(workspace, "hub", [1])
    order = []
    while due:
        order.append(due.pull)
        queue.settle(workspace, due)
        due = queue.next_due(workspace, time.time())
    assert order == [1, 2, 1]
