"""The GitHub source, against servers that we did not write."""

import re

import httpx
import pytest

from tests.peers.emulator import emulating
from tests.peers.prism import github_spec, mocking
from tests.support.github import zipped
from tests.support.loopback import TOKEN, Answer, Loopback, Time
from tests.support.services import TOKEN_ENV, Source, junit

SEED = {
    "tokens": {TOKEN: {"login": "acme", "scopes": ["repo"]}},
    "github": {
        "users": [{"login": "acme"}],
        "repos": [{"owner": "acme", "name": "shop", "auto_init": True}],
    },
}
READ = re.compile(
    r"/repos/\{owner\}/\{repo\}/(pulls(/\{\w+\}/(files|reviews|comments))?|issues/\{\w+\}/comments"
    r"|actions/(runs(/\{\w+\}(/jobs|/artifacts)?)?|jobs/\{\w+\}/logs|artifacts/\{\w+\}/\{\w+\}))"
)


class Peer:
    def __init__(self, url):
        self.url, self.requests, self.time = url, [], Time()


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv(TOKEN_ENV, TOKEN)


def test_pull_requests_made_on_an_emulated_github_are_synced(workspace, tmp_path):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with (
        emulating("github", SEED, tmp_path) as url,
        httpx.Client(base_url=f"{url}/repos/acme/shop", headers=headers) as api,
    ):

        def post(path, **body):
            return api.post(path, json=body).raise_for_status().json()

        main = api.get("git/ref/heads/main").json()["object"]["sha"]
        for number in (1, 2):
            post("git/refs", ref=f"refs/heads/topic-{number}", sha=main)
            post("pulls", title="Round", head=f"topic-{number}", base="main", draft=number == 2)
        post("issues/1/comments", body="Why round here?")
        post("pulls/1/reviews", body="Looks right.", event="COMMENT")
        source = Source(workspace, "github", Peer(url))
        source.pull()
        assert source.rows("select head_ref, head_commit, draft from pulls order by number") == [
            ("topic-1", main, False),
            ("topic-2", main, True),
        ]
        assert source.column("select body from pull_comments") == ["Why round here?"]
        assert source.rows("select verdict, body from pull_reviews") == [
            ("commented", "Looks right.")
        ]
        assert not source.has_news()

        api.patch("pulls/2", json={"state": "closed"}).raise_for_status()
        assert source.pull()["pull_requests_fetched"] == 1
        assert source.column("select state from pulls order by number") == ["open", "closed"]


def test_requests_meet_githubs_specification_and_its_examples_are_read(workspace, tmp_path):
    archive = zipped({"junit.xml": junit()})
    routes = {"/zip": lambda _: Answer(200, archive), "/logs": lambda _: Answer(200, b"boom")}
    with (
        Loopback(routes=routes) as storage,
        mocking(reading_part_of_the_spec(storage.origin), tmp_path) as url,
    ):
        source = Source(workspace, "github", Peer(url))
        source.configure(artifacts=["Rails"])
        source.pull()
        assert not source.has_news()
    assert source.rows("select number, head_ref from pulls") == [(1347, "new-topic")]
    for table in ("pull_files", "pull_reviews", "pull_comments"):
        assert source.rows(f"select * from {table}"), table
    assert source.rows("select state, pipeline from builds") == [("failed", "build.yml")]
    assert source.rows("select state, log_tail from build_jobs") == [("failed", "boom")]
    assert source.column("select outcome from test_results") == ["passed"]


def reading_part_of_the_spec(storage):
    spec = github_spec(lambda method, path: method == "get" and READ.fullmatch(path))
    for path, operations in spec["paths"].items():
        if redirect := operations["get"]["responses"].get("302"):
            url = f"{storage}/{'logs' if path.endswith('logs') else 'zip'}"
            redirect["headers"] = {"Location": {"schema": {"type": "string", "enum": [url]}}}
    # The examples are of a run that has not finished, and we fetch only those that have.
    examples = spec["components"]["examples"]
    failed = {"status": "completed", "conclusion": "failure"}
    examples["workflow-run-paginated"]["value"]["workflow_runs"][0] |= failed
    examples["job-paginated"]["value"]["jobs"][0] |= failed
    return spec
