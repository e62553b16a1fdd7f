import hmac
import json
from urllib.parse import urlencode

import pytest

from tests.support.api import api_client
from tests.support.serving import WEBHOOK_SECRET, signed_by_github

REPOSITORY = {"clone_url": "https://git.example.com/Team/App.git", "default_branch": "main"}
PROJECT = {"git_http_url": "https://git.example.com/team/app.git", "default_branch": "main"}
SIGNERS = {
    "github": signed_by_github,
    "gitea": lambda body, secret: {
        "X-Gitea-Signature": hmac.digest(secret.encode(), body, "sha256").hex()
    },
    "gitlab": lambda body, secret: {"X-Gitlab-Token": secret},
}


@pytest.fixture
def api(workspace, monkeypatch):
    monkeypatch.setenv("LOREHOUSE_WEBHOOK_SECRET", WEBHOOK_SECRET)
    app = {"kind": "repo", "location": "git@git.example.com:team/app"}
    with workspace.editing_settings() as document:
        document["sources"] = {
            "app": app,
            "stable": app | {"branch": "stable"},
            "local": app | {"location": "/srv/app.git"},
        }
    return api_client(workspace, needs_tokens=True)


def push(branch="main", **fields):
    event = {"ref": f"refs/heads/{branch}", "repository": REPOSITORY, **fields}
    return json.dumps(event, indent=3).encode()


def send(api, body, query="", secret=WEBHOOK_SECRET):
    headers = signed_by_github(body, secret)
    return api.post(f"/v1/webhooks/github{query}", content=body, headers=headers)


@pytest.mark.parametrize("sender", SIGNERS)
def test_only_a_genuine_push_syncs(api, sender):
    body = push(repository={}, project=PROJECT) if sender == "gitlab" else push()
    sign, url = SIGNERS[sender], f"/v1/webhooks/{sender}"
    for headers in ({}, sign(body, "wrong")):
        assert api.post(url, content=body, headers=headers).status_code == 401
    assert api.synced == []
    assert api.post(url, content=body, headers=sign(body, WEBHOOK_SECRET)).status_code == 202
    assert api.synced == ["app"]


def test_a_push_syncs_the_sources_that_follow_its_branch(api):
    for body, query, synced in [
        (push("stable"), "", ["stable"]),
        (push("feature"), "", []),
        (push(ref="refs/tags/main"), "", []),
        (push(repository=7), "", []),
        (b'{"zen": "ping"}', "", []),
        (push(), "?source=local", ["local"]),
        (urlencode({"payload": push()}).encode(), "", ["app"]),
    ]:
        assert send(api, body, query).json() == {"syncing": synced}


def test_githubs_published_signature_is_accepted(api, monkeypatch):
    monkeypatch.setenv("LOREHOUSE_WEBHOOK_SECRET", "It's a Secret to Everybody")
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {"X-Hub-Signature-256": f"sha256={digest}"}
    reply = api.post("/v1/webhooks/github", content="Hello, World!", headers=headers)
    assert reply.json() == {"error": "the event is not a JSON object"}


def test_an_empty_secret_admits_nobody(api, monkeypatch):
    monkeypatch.setenv("LOREHOUSE_WEBHOOK_SECRET", "")
    assert send(api, push(), secret="").status_code == 403


@pytest.fixture
def services(api, workspace, monkeypatch):
    monkeypatch.setenv("OWN_SECRET", "its own")
    pipeline = {"kind": "buildkite", "location": "team/app", "webhook_secret_env": "OWN_SECRET"}
    with workspace.editing_settings() as document:
        document["sources"]["hub"] = {"kind": "github", "location": "team/app"}
        document["sources"]["kite"] = pipeline
        document["sources"]["shared"] = {"kind": "buildkite", "location": "team/other"}
    return api


def test_github_activity_syncs_the_github_source(services):
    for name, fields, synced in [
        ("workflow_run", {"action": "completed"}, ["hub"]),
        ("workflow_run", {"action": "requested"}, []),
        ("pull_request", {"action": "opened"}, ["hub"]),
        ("pull_request_review_comment", {}, ["hub"]),
        ("pull_request", {"repository": {"full_name": "team/other"}}, []),
        ("issue_comment", {"issue": {"pull_request": {}}}, ["hub"]),
        ("issue_comment", {"issue": {"number": 1}}, []),
        ("push", {"ref": "refs/heads/main"}, ["app"]),
    ]:
        body = json.dumps({"repository": REPOSITORY | {"full_name": "Team/App"}} | fields).encode()
        headers = signed_by_github(body) | {"X-GitHub-Event": name}
        reply = services.post("/v1/webhooks/github", content=body, headers=headers)
        assert reply.json() == {"syncing": synced}, (name, fields)


def test_a_finished_build_syncs_the_pipeline_whose_secret_it_has(services):
    body = b'{ "pipeline":  {"web_url": "https://buildkite.example/team/app"}}'

    def signature(secret, signed_time=b"17"):
        digest = hmac.digest(secret.encode(), signed_time + b"." + body, "sha256").hex()
        return {"X-Buildkite-Signature": f"timestamp=17,signature={digest}"}

    for headers, synced in [
        (signature("its own"), ["kite"]),
        ({"X-Buildkite-Token": "its own"}, ["kite"]),
        (signature("its own") | {"X-Buildkite-Event": "ping"}, []),
        (signature(WEBHOOK_SECRET), []),
        (signature("its own", b"18"), None),
        ({"X-Buildkite-Signature": "=,,"}, None),
        ({}, None),
    ]:
        headers = {"X-Buildkite-Event": "build.finished"} | headers
        reply = services.post("/v1/webhooks/buildkite", content=body, headers=headers)
        assert (reply.status_code, reply.json().get("syncing")) == (
            401 if synced is None else 202,
            synced,
        )
