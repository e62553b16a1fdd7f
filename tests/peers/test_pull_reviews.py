"""Review and feedback on pull requests, against servers that we did not write."""

import re
import time
from contextlib import ExitStack

import httpx
import pytest

from connectors.github.conversation import Conversation, may_write, open_pulls, recent_comments
from lorehouse.memory.storage import notebook_of
from lorehouse.review.github.reviewing import review_pull
from lorehouse.service.reviewing import poll, review_next
from tests.peers.emulator import emulating
from tests.peers.gitea import gitea
from tests.peers.prism import github_spec, mocking
from tests.support.api import api_client
from tests.support.git import Repo
from tests.support.github import fake_github
from tests.support.loopback import TOKEN, Answer, Loopback
from tests.support.pulls import BREAKING, FILES, Project, broken_caller, configure, index
from tests.support.services import TOKEN_ENV

LOGINS = ("acme", "member", "reader")
USED = re.compile(
    r"/user|/repos/\{owner\}/\{repo\}/(collaborators/\{\w+\}/permission|(issues|pulls)/comments"
    r"|issues/(\{\w+\}/comments|comments/\{\w+\})"
    r"|pulls(/\{\w+\}(/reviews|/comments(/\{\w+\}/replies)?)?)?)"
)


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv(TOKEN_ENV, TOKEN)


def caller(api, token):
    def call(method, path, **body):
        headers = {"Authorization": f"Bearer {token}"}
        url = f"{api}{path}" if path.startswith("/") else f"{api}/repos/acme/shop/{path}"
        reply = httpx.request(method, url, json=body or None, headers=headers)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    return call


def ours(owner):
    return [x["body"] for x in owner("GET", "issues/1/comments") if x["user"]["login"] == "acme"]


def shown(summary):
    return summary.partition("\n")[2]


def test_a_forks_pull_request_on_gitea_is_reviewed_by_webhook_up_to_its_merge(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setenv("LOREHOUSE_WEBHOOK_SECRET", "secret")
    service = api_client(workspace)

    def forward(request):
        headers = {key: value for key, value in request.headers.items() if key.lower() != "host"}
        reply = service.post("/v1/webhooks/github", content=request.body, headers=headers)
        return Answer(reply.status_code)

    def eventually(is_done):
        deadline = time.monotonic() + 120
        while not is_done():
            assert time.monotonic() < deadline
            if not review_next(workspace, time.time()):
                time.sleep(0.1)

    with gitea(*LOGINS) as (url, *tokens), Loopback(routes={"/": forward}) as hook:
        monkeypatch.setenv(TOKEN_ENV, tokens[0])
        owner, member, reader = (caller(f"{url}/api/v1", each) for each in tokens)
        remotes = [url.replace("//", f"//{x}:{y}@") for x, y in zip(LOGINS, tokens, strict=True)]
        owner("POST", "/user/repos", name="shop", private=True, default_branch="main")
        owner("PUT", "collaborators/member", permission="write")
        owner("PUT", "collaborators/reader", permission="read")
        work = Repo(tmp_path / "work")
        work.commit(FILES)
        work.git("push", "--quiet", f"{remotes[0]}/acme/shop.git", "main")
        index(workspace, f"{url}/acme/shop.git", token_env=TOKEN_ENV)
        target = configure(workspace, f"{url}/api/v1", enabled=True)
        sender = {"url": f"{hook.origin}/", "content_type": "json", "secret": "secret"}
        events = ["pull_request", "issue_comment", "pull_request_comment"]
        owner("POST", "hooks", type="gitea", active=True, config=sender, events=events)
        eventually(lambda: not owner("GET", "/repos/acme/shop")["empty"])

        def push(files):
            commit = work.commit(files)
            work.git("push", "--quiet", f"{remotes[2]}/reader/shop.git", "HEAD:refs/heads/tax")
            return commit

        reader("POST", "forks", name="shop")
        push(BREAKING)
        reader("POST", "pulls", title="Add tax", head="reader:tax", base="main")
        eventually(lambda: ours(owner))
        [id] = re.findall(r"`broken-caller` · `(\w+)`", ours(owner)[0])

        head = push({"prices.py": "# Prices.\n" + BREAKING["prices.py"]})
        eventually(lambda: poll(workspace) or head[:7] in ours(owner)[0])
        reader("POST", "issues/1/comments", body="@lorehouse suppress broken-caller")
        member("POST", "issues/1/comments", body=f"@lorehouse wrong {id}")
        eventually(lambda: id not in shown(ours(owner)[0]))
        _, reply = ours(owner)
        assert shown(reply).startswith(f"Dismissed `{id}`")

        eventually(lambda: owner("GET", "pulls/1")["mergeable"])
        owner("POST", "pulls/1/merge", Do="squash")
        eventually(lambda: notebook_of(target.place).about(["prices.py"]))
    [fact] = notebook_of(target.place).about(["prices.py"])
    assert "broken-caller, called wrong by member" in fact.text


def test_the_summary_on_an_emulated_github_follows_its_owners_command(workspace, tmp_path):
    seed = {
        "tokens": {x: {"login": x, "scopes": ["repo"]} for x in LOGINS}
        | {TOKEN: {"login": "acme", "scopes": ["repo"]}},
        "github": {
            "users": [{"login": each} for each in LOGINS],
            "repos": [{"owner": "acme", "name": "shop", "auto_init": True}],
        },
    }
    remote = Repo(tmp_path / "remote")  # The emulator has no git transport.
    remote.commit(FILES)
    remote.git("checkout", "--quiet", "--detach")
    remote.git("update-ref", "refs/pull/1/head", remote.commit(BREAKING))
    remote.git("checkout", "--quiet", "main")
    index(workspace, remote.path.as_uri())
    with emulating("github", seed, tmp_path) as url:
        # It misnames a collaborator's permission, so the owner both reviews and commands.
        owner, reader = caller(url, "acme"), caller(url, "reader")
        main = owner("GET", "git/ref/heads/main")["object"]["sha"]
        owner("POST", "git/refs", ref="refs/heads/tax", sha=main)
        owner("POST", "pulls", title="Add tax", head="tax", base="main")
        target = configure(workspace, url)
        found = broken_caller(review_pull(target, 1))
        assert found.id in shown(ours(owner)[0])

        reader("POST", "issues/1/comments", body=f"@lorehouse wrong {found.id}")
        assert review_pull(target, 1, asked=False).state == "unchanged"
        owner("POST", "issues/1/comments", body="@lorehouse suppress broken-caller")
        assert [len(review_pull(target, 1).replies) for _ in range(2)] == [1, 0]
        summary, _, reply = ours(owner)
    assert found.id not in shown(summary) and "Suppressed the rule `broken-caller`" in reply


def test_every_request_of_the_loop_meets_githubs_specification(workspace, tmp_path):
    with ExitStack() as stack:
        github = stack.enter_context(fake_github())
        project = Project(workspace, github, tmp_path)
        pull = project.open(BREAKING)
        github.in_diff = lambda path, line: not github.requests[-1].path.endswith("reviews")
        project.review(pull)
        thread = project.ours(pull, "pulls")[0]
        project.say(pull, "@lorehouse wrong", path=thread["path"], in_reply_to_id=thread["id"])
        project.say(pull, project.summary(pull), github.login)
        project.review(pull)
        assert {method for method, _ in project.writes()} == {"POST", "PATCH", "DELETE"}

        spec = github_spec(lambda method, path: method != "put" and USED.fullmatch(path))
        url = stack.enter_context(mocking(spec, tmp_path))
        prism = stack.enter_context(httpx.Client(base_url=url))
        for each in github.requests:
            path, headers = each.path.removeprefix("/api/v3"), {"Content-Type": "application/json"}
            sent = {"content": each.body, "headers": headers} if each.body else {}
            reply = prism.request(each.method, path, params=each.query, **sent)
            assert reply.is_success, (each.method, path, reply.text)

        with configure(workspace, url).client() as client:
            example = Conversation(client, 1347)
            assert example.pull().head.ref == next(open_pulls(client)).head.ref == "new-topic"
            assert example.answer(example.diff_comments()[0], "Noted.").path
            assert example.rewrite(example.comments()[0], "Noted.").user.login == "octocat"
            assert len(list(recent_comments(client, None))) == 2 and may_write(client, "octocat")
