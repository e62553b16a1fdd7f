import json

import pytest

from connectors.github.client import GitHub
from connectors.github.drafts import DraftRefusedError, put_draft
from connectors.http.errors import RefusedError
from tests.support.loopback import HANG_UP, Answer
from tests.support.services import TOKEN_ENV
from warehouse.settings.github import GitHubSettings


@pytest.fixture
def put(github):
    settings = GitHubSettings(location="acme/shop", api_url=github.url, token_env=TOKEN_ENV)
    with GitHub(settings, patience=120, clock=github.time.clock) as client:
        yield lambda body="Text": put_draft(client, "fix", "main", "Title", body)


def posts(github):
    return [json.loads(each.body) for each in github.requests if each.method == "POST"]


def test_only_our_own_branch_counts_as_the_same(github, put):
    github.add_pull()
    github.add_pull()["head"] |= {"ref": "fix", "repo": {"full_name": "fork/shop"}}
    pull, is_new = put()
    assert (pull.number, pull.draft, is_new) == (3, True, True)
    assert github.requests[0].get("head") == "acme:fix"
    assert put(r"New \1")[1] is False and r"New \1" in github.pulls[2]["body"]


def test_a_duplicate_made_meanwhile_is_updated(github, put):
    def race(request):
        if request.method == "POST":
            github.add_pull(body="Theirs")["head"]["ref"] = "fix"

    github.before = race
    pull, is_new = put()
    assert not is_new and pull.body.startswith("Theirs") and "Text" in pull.body


def test_a_lost_answer_opens_no_second_one(github, put):
    github.before = lambda x: x.method == "POST" and github.answer(x) and HANG_UP
    assert put()[0].number == 1 and len(posts(github)) == 1


def test_a_secondary_limit_on_creating_is_waited_out(github, put):
    limits = [Answer(403, {"message": "You have exceeded a secondary rate limit"})]
    github.before = lambda x: x.method == "POST" and limits and limits.pop()
    assert put()[1] and len(github.pulls) == 1 and sum(github.time.sleeps) >= 60


@pytest.mark.parametrize(("drafts", "left"), [("refused", []), ("ignored", ["closed"])])
def test_there_is_never_a_ready_one_in_a_drafts_place(github, put, drafts, left):
    github.drafts = drafts
    with pytest.raises(DraftRefusedError):
        put()
    assert [each["draft"] for each in posts(github)] == [True]
    assert [each["state"] for each in github.pulls] == left


def test_another_refusal_is_not_taken_for_one_of_drafts(github, put):
    github.has_branch = lambda name: False
    with pytest.raises(RefusedError, match="422"):
        put()
