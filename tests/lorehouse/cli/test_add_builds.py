import pytest

from tests.support import buildkite as kite
from tests.support.github import fake_github, job, zipped
from tests.support.loopback import TOKEN
from tests.support.services import junit


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    with fake_github() as server:
        yield server


@pytest.fixture
def buildkite(monkeypatch):
    monkeypatch.setenv("BUILDKITE_API_TOKEN", TOKEN)
    with kite.fake_buildkite() as server:
        yield server


def test_ask_in_a_checkout_cites_a_pull_request(cli, shop, github):
    reason = "We round invoices with bankers rounding, because the auditors require it."
    first = github.add_pull("Use bankers rounding for invoices", reason)
    github.add_run(job(conclusion="failure"), artifacts={"junit": zipped({"a.xml": junit()})})
    cli.ok("add", "repo", shop.path)
    added = cli.ok("add", "github", "acme/shop", "--api-url", github.url)
    assert added.out == "Added shop-github, about shop. Fetch it with `lorehouse sync`.\n"

    github.limit = 7  # Enough for the pull request, and not for the run.
    assert "the next sync resumes" in cli.run("sync").error
    answer = cli.json("ask", "why do invoices use bankers rounding?", cwd=shop.path)
    assert answer["answered"] and answer["sources"][0]["url"] == first["html_url"]
    assert reason in answer["sources"][0]["quote"]

    github.limit = 5000
    assert "synced (1 build, 1 test result, 1 pull request)" in cli.ok("sync").out
    assert "shop-github: up to date" in cli.ok("sync").out


def test_a_pipeline_is_tied_to_its_repository_and_synced(cli, shop, buildkite):
    buildkite.add_build(kite.job(state="failed", artifacts={"junit.xml": junit("failed")}))
    shop.git("remote", "add", "origin", "https://github.example/Acme/Store")
    cli.ok("add", "repo", shop.path, "--name", "code")
    added = cli.json("add", "buildkite", "acme/shop", "--api-url", buildkite.url)
    assert added == {"name": "shop-buildkite", "repo": "code"}
    assert "synced (1 build, 1 test result)" in cli.ok("sync", "shop-buildkite").out
    assert "up to date" in cli.ok("sync", "shop-buildkite").out


def test_a_file_url_does_not_count_as_another_address(cli, shop, github):
    cli.ok("add", "repo", shop.path.as_uri())
    assert cli.json("add", "github", "acme/shop", "--api-url", github.url)["repo"] == "shop"


def test_any_way_of_writing_it_adds_the_same_source(cli, workspace, github, buildkite):
    for kind, server, pasted in [
        ("github", github, "Acme/Shop"),
        ("github", github, "https://github.example/acme/shop/pull/12/files?w=1"),
        ("github", github, "git@github.example:acme/shop.git"),
        ("github", github, "ssh://git@github.example:22/acme/shop"),
        ("github", github, "github.example/acme/shop#readme"),
        ("github", github, f"{github.url}/repos/acme/shop"),
        ("buildkite", buildkite, "https://buildkite.example/acme/shop/builds/7#job"),
        ("buildkite", buildkite, f"{buildkite.url}/organizations/acme/pipelines/shop"),
    ]:
        assert "no repository" in cli.ok("add", kind, pasted, "--api-url", server.url).err
    assert list(workspace.settings().sources) == ["shop-github", "shop-buildkite"]


@pytest.mark.parametrize("kind", ["github", "buildkite"])
def test_bad_input_gets_one_line_and_adds_nothing(cli, workspace, monkeypatch, request, kind):
    monkeypatch.setenv("WRONG", "hidden")
    url = request.getfixturevalue(kind).url
    for words, message in [
        (["shop"], "or a URL that holds it"),
        (["acme/.."], "or a URL that holds it"),
        (["acme/other"], "HTTP 404"),
        (["https://me:hidden@127.0.0.1/acme/shop"], "leave it out"),
        (["acme/shop", "--token-env", "hidden"], "not the token itself"),
        (["acme/shop", "--token-env", "UNSET"], "$UNSET should hold"),
        (["acme/shop", "--token-env", "WRONG"], "check the token in $WRONG"),
        (["acme/shop", "--repo", "absent"], "no source is named"),
    ]:
        result = cli.run("add", kind, *words, "--api-url", url)
        assert result.code == 2 and message in result.error and "hidden" not in result.err
    assert not workspace.settings().sources


def test_a_pasted_host_is_not_given_the_token_unasked(cli, github):
    assert "add --api-url" in cli.run("add", "github", f"{github.origin}/acme/shop").error
    assert github.requests == []
