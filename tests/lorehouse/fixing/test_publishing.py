from pathlib import Path

import pytest

from lorehouse.fixing.model import FixError, UnpublishedError
from lorehouse.fixing.publishing import NO_CI, publisher_of
from tests.support.fixing import BAD_FIX, FIX, NEW_TEST, configure_fix
from tests.support.git import git
from tests.support.github import fake_github
from tests.support.loopback import TOKEN
from tests.support.services import TOKEN_ENV, Source
from warehouse.errors import InputError

BRANCH = "lorehouse/fix-shop-1"


@pytest.fixture
def remote(app, tmp_path):
    git(tmp_path, "clone", "--quiet", "--bare", str(app.path), "remote.git")
    app.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    return tmp_path / "remote.git"


@pytest.fixture
def github(workspace, remote, monkeypatch):
    monkeypatch.setenv(TOKEN_ENV, TOKEN)
    with fake_github() as server:
        server.has_branch = lambda name: name in branches(remote)
        Source(workspace, "github", server).configure(repo="shop")
        yield server


def branches(remote):
    return git(remote, "branch", "--format=%(refname:short)").split()


def add_as_a_person(app, files):
    app.git("fetch", "--quiet", "origin", BRANCH)
    app.git("checkout", "--quiet", "--detach", "FETCH_HEAD")
    commit = app.commit(files)
    app.git("push", "--quiet", "origin", f"HEAD:{BRANCH}")
    return commit


def test_a_draft_is_opened_and_a_second_run_updates_it(app, agent, fix, github, remote):
    main = git(remote, "rev-parse", "main")
    agent.will(FIX | NEW_TEST, {"more.txt": "more"})
    assert fix(open_pr=True).pull_request.is_new
    [pull] = github.pulls
    assert (pull["draft"], pull["head"]["ref"], pull["base"]["ref"]) == (True, BRANCH, "main")
    for part in ("# The brief", "(https://sentry.example/issues/1/)", "without the fix: failed"):
        assert part in pull["body"]
    assert "closes" not in pull["title"] + git(remote, "log", "-1", BRANCH)

    theirs = add_as_a_person(app, {"theirs.txt": "theirs"})
    pull["body"] = f"Looks right.\n{pull['body']}"
    made = fix("# A newer brief", open_pr=True)
    assert len(github.pulls) == 1 and not made.pull_request.is_new
    assert git(remote, "rev-parse", BRANCH, f"{BRANCH}^").split() == [made.commit, theirs]
    assert pull["body"].startswith("Looks right.") and "# The brief" not in pull["body"]
    assert git(remote, "rev-parse", "main") == main


def test_a_push_during_the_run_is_not_overwritten(app, agent, fix, github, remote):
    agent.will(FIX | NEW_TEST, {"more.txt": "more"})
    fix(open_pr=True)
    theirs = []

    def meanwhile(step):
        if step.startswith("pushing"):
            theirs.append(add_as_a_person(app, {"theirs.txt": ""}))

    with pytest.raises(UnpublishedError, match="someone pushed"):
        fix(open_pr=True, progress=meanwhile)
    assert [git(remote, "rev-parse", BRANCH)] == theirs


def test_work_that_was_looked_at_is_published_as_it_is(agent, fix, github, remote):
    agent.will(FIX | NEW_TEST)
    seen = fix()
    assert branches(remote) == ["main"] and not github.requests
    assert fix(open_pr=True).commit == seen.commit == git(remote, "rev-parse", BRANCH)
    assert len(agent.turns) == 1


def test_no_change_makes_no_branch_and_no_pull_request(agent, fix, github, remote):
    agent.will({})
    assert fix(open_pr=True).pull_request is None
    assert branches(remote) == ["main"] and not github.pulls


def test_failing_tests_are_stated_and_a_long_brief_is_cut(agent, fix, github, monkeypatch):
    agent.will(BAD_FIX | NEW_TEST)
    fix("# The brief\n```\n" + "@team\n" * 20_000 + "```", open_pr=True)
    body = github.pulls[0]["body"]
    assert "**Not verified" in body and "with the fix: failed (exit 1)" in body
    assert "was cut to fit" in body and "@team" not in body


def test_a_refusal_of_drafts_keeps_the_branch(agent, fix, github, remote):
    agent.will(FIX | NEW_TEST)
    github.drafts = "refused"
    with pytest.raises(UnpublishedError, match="was pushed, but GitHub does not allow draft"):
        fix(open_pr=True)
    assert BRANCH in branches(remote) and not github.pulls


def test_a_finished_pull_request_is_left_alone(agent, fix, github):
    github.add_pull(state="closed")["head"]["ref"] = BRANCH
    agent.will(FIX | NEW_TEST)
    assert fix(open_pr=True).branch == f"{BRANCH}.2" == github.pulls[1]["head"]["ref"]


def test_the_agents_hooks_and_settings_do_not_run(agent, fix, github, tmp_path):
    ran, script = tmp_path / "ran", tmp_path / "script"
    script.write_text(f"#!/bin/sh\ntouch {ran}\n")
    script.chmod(0o755)
    keys = ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "credential.helper")
    places = ("--local", "--global", "--file ../../.objects.git/config")
    steps = [f"git config {place} {key} {script}" for key in keys for place in places]
    for folder in (".git/hooks", "../../.objects.git/hooks"):
        steps += [f"mkdir {folder}"]
        steps += [f"cp {script} {folder}/{x}" for x in ("pre-push", "reference-transaction")]
    agent.will(FIX | NEW_TEST | {".gitattributes": "* filter=x\n", "$": " && ".join(steps)})
    made = fix(open_pr=True)
    assert made.pushed and not made.notes and not ran.exists()
    assert "remote" not in Path(made.worktree, ".git/config").read_text()


@pytest.mark.parametrize(
    ("extra", "why"),
    [({".github/workflows/x.yml": ""}, "protected path"), ({"x.txt": TOKEN}, "holds a secret")],
)
def test_ci_files_and_secrets_are_never_pushed(agent, fix, github, remote, extra, why):
    agent.will(FIX | NEW_TEST | extra)
    with pytest.raises(UnpublishedError, match=why):
        fix(open_pr=True)
    assert branches(remote) == ["main"] and why in agent.turns[1]["prompt"]


def test_unpushed_commits_and_the_default_branch_stop_it_early(app, agent, fix, github, remote):
    app.commit({"private.txt": ""})
    with pytest.raises(FixError, match="push them first"):
        fix(open_pr=True)
    git(remote, "branch", BRANCH, "main")
    git(remote, "symbolic-ref", "HEAD", f"refs/heads/{BRANCH}")
    with pytest.raises(FixError, match="never pushed to"):
        fix(open_pr=True)
    assert not agent.turns


def test_a_workflows_own_token_is_warned_of(agent, fix, github, monkeypatch):
    monkeypatch.setattr("tests.support.github.TOKEN", "ghs_for_tests")
    monkeypatch.setenv(TOKEN_ENV, "ghs_for_tests")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    agent.will(FIX | NEW_TEST)
    assert fix(open_pr=True).notes == [NO_CI]


def test_githubs_token_is_offered_only_to_github(workspace, github):
    for url, token in ((github.origin, TOKEN), ("http://127.0.0.1:1", None)):
        configure_fix(workspace, repos={"shop": {"push_url": f"{url}/acme/shop.git"}})
        assert publisher_of(workspace, "shop").remote.token == token


def test_a_repository_with_no_github_says_what_to_add(agent, fix):
    with pytest.raises(InputError, match="lorehouse add github"):
        fix(open_pr=True)
