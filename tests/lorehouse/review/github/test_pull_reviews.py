import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lorehouse.memory.learning import remember
from lorehouse.memory.storage import notebook_of
from lorehouse.review.github.neighbours import merge_orders
from tests.support.cli import Cli
from tests.support.git import Repo, git
from tests.support.loopback import TOKEN
from tests.support.pulls import BREAKING, NEW_CALL, PRICES, broken_caller, index
from warehouse.errors import InputError
from warehouse.findings.reviews import stored_reviews
from warehouse.memory.facts import Author
from warehouse.repos.crossing import update_cross_links
from warehouse.workspace import Workspace

RISKY = {"run.py": "def run(text):\n    return eval(text)\n"}


def test_one_summary_follows_the_pushes_and_no_inline_comment_is_repeated(project):
    pull, refs = project.open(BREAKING), git(project.checkout, "count-objects", "-v")
    planned = project.review(pull, dry_run=True)
    assert planned.inline and not project.writes()

    with ThreadPoolExecutor() as pool:
        first, _ = pool.map(lambda _: project.review(pull), range(2))
    found, inline = broken_caller(first), list(project.ours(pull, "pulls"))
    assert found.id in project.summary(pull) and planned.summary in project.summary(pull)
    assert len(inline) == len(planned.inline)
    assert [x["line"] for x in inline if found.id in x["body"]] == [1]
    assert found in stored_reviews(project.workspace, ["shop"])[0].findings

    project.push(pull, {"prices.py": "# Prices.\n" + BREAKING["prices.py"]})
    body = project.summary(pull)
    pasted = project.say(pull, body, "outsider")
    pull["_issues/comments"].reverse()
    project.say(pull, body, project.github.login)  # From a job that raced with ours.
    pull["_pulls/comments"].pop()  # Someone deleted it.
    assert broken_caller(project.review(pull)).id == found.id
    assert pull["head"]["sha"][:7] in project.summary(pull)
    assert project.ours(pull, "pulls") == inline[:-1]
    assert pasted["body"] == body and pasted in pull["_issues/comments"]
    assert git(project.checkout, "count-objects", "-v") == refs


def test_a_line_that_github_refuses_costs_only_its_own_comment(project):
    pull = project.open(BREAKING | RISKY)
    project.github.in_diff = lambda path, line: path != "prices.py"
    outcome = project.review(pull)
    assert {each["path"] for each in project.ours(pull, "pulls")} == {"run.py"}
    assert broken_caller(outcome).id in project.summary(pull)
    assert "GitHub refused" in outcome.notes[-1]


def test_a_review_that_a_push_overtakes_posts_nothing(project):
    pull = project.open(BREAKING)

    def push_meanwhile(request):
        if request.path.endswith("/pulls"):
            project.push(pull, RISKY)

    project.github.before = push_meanwhile
    assert project.review(pull).state == "overtaken"
    assert not project.writes()


def test_other_sources_and_memories_show_only_where_the_settings_allow(project, tmp_path):
    vault = Repo(tmp_path / "vault")
    needs = '[project]\nname = "vault"\ndependencies = ["prices"]\n'
    vault.commit({"payroll.py": NEW_CALL["till.py"], "pyproject.toml": needs})
    index(project.workspace, vault.path, "vault")
    update_cross_links(project.workspace)
    remember(project.target.place, Author("a", "person"), "Margins are thin", ["prices.py#total"])
    pull = project.open(BREAKING)
    public = project.review(pull, dry_run=True).summary
    assert not any(word in public for word in ("vault", "payroll", "Margins"))
    pull["base"]["repo"]["private"] = True
    project.configure(sources=["vault"])
    private = project.review(pull, dry_run=True).summary
    assert "vault:payroll.py" in private and "Margins are thin" in private


def test_clashing_pull_requests_get_a_merge_order_and_stacked_ones_do_not_clash(project):
    caller, changer = project.open(NEW_CALL), project.open(BREAKING)
    project.open({"notes.txt": "More."}, start=changer["head"]["sha"])
    project.github.add_pull()  # Its commits are gone.
    outcome = project.review(changer)
    assert "**Suggested merge order:** #2 → #1\n" in project.summary(changer)
    assert "PR 4 could not be compared" in project.summary(changer)
    assert outcome.affected == [caller["number"]]
    found = merge_orders(project.target)
    assert [(x.number, len(x.reasons)) for x in found.branches[0].order] == [(2, 0), (1, 1), (3, 1)]
    assert "#4 is left out" in found.notes[0]


def test_a_merge_leaves_one_memory_that_no_later_review_repeats(project):
    pull = project.open(BREAKING)
    found = broken_caller(project.review(pull))
    assert not notebook_of(project.target.place).about(["prices.py"])
    project.say(pull, f"@lorehouse good {found.id}")
    pull |= {"state": "closed", "merged_at": project.github.time.tick()}
    assert [project.review(pull).state for _ in range(2)] == ["closed"] * 2
    [fact] = notebook_of(project.target.place).about(["prices.py"])
    assert (fact.kind, fact.status, fact.evidence[0].symbol) == ("review", "kept", "total")
    assert "broken-caller, called good by member" in fact.text
    assert not stored_reviews(project.workspace, ["shop"])
    project.configure(memories=True)
    assert "called good" not in project.review(project.open(BREAKING), dry_run=True).summary


def test_verdicts_are_in_the_summary_and_remembered_once_merged(project):
    project.verify_within(60)
    tidy = "text = str(price)\n    return text"
    pull = project.open({"prices.py": PRICES.replace("return str(price)", tidy)})
    pull["base"]["sha"] = project.remote.git("rev-parse", "main")
    project.review(pull)
    assert "**Behaviour of the changed functions:** 1 proved" in project.summary(pull)
    assert not notebook_of(project.target.place).about(["prices.py"])
    pull |= {"state": "closed", "merged_at": project.github.time.tick()}
    project.review(pull)
    [fact] = notebook_of(project.target.place).about(["prices.py"])
    assert (fact.kind, fact.evidence[0].symbol) == ("verdict", "label")


def test_an_apps_token_needs_its_login_and_a_wrong_one_leaves_nothing_behind(project):
    pull, project.github.login = project.open(BREAKING), "helper[bot]"
    with pytest.raises(InputError, match="whose token"):
        project.review(pull)
    project.configure(login="other[bot]")
    project.say(pull, "@lorehouse good", path="prices.py")
    with pytest.raises(InputError, match=r"posts as helper\[bot\]"):
        project.review(pull)
    assert not project.ours(pull) and not project.ours(pull, "pulls")


def test_a_workflow_reviews_from_a_shallow_merge_commit_and_a_fork_gets_a_job_summary(
    project, tmp_path, monkeypatch
):
    pull, remote, job = project.open(BREAKING), project.remote, Repo(tmp_path / "job")
    remote.commit({"later.py": "def later():\n    return 1\n"})
    remote.git("checkout", "--quiet", "--detach")
    remote.git("merge", "--quiet", "--no-edit", pull["head"]["sha"])
    remote.git("update-ref", "refs/pull/1/merge", "HEAD")
    job.git("remote", "add", "origin", remote.path.as_uri())
    job.git("fetch", "--quiet", "--depth=1", "origin", "refs/pull/1/merge")
    job.git("checkout", "--quiet", "--detach", "FETCH_HEAD")
    cli, event, page = (
        Cli(tmp_path / "job-home", job.path),
        tmp_path / "event.json",
        tmp_path / "summary.md",
    )
    index(Workspace(cli.home), job.path)
    variables = {"ACTIONS": "true", "REPOSITORY": "acme/shop", "API_URL": project.github.url}
    variables |= {"TOKEN": TOKEN, "EVENT_PATH": event, "STEP_SUMMARY": page}
    for name, value in variables.items():
        monkeypatch.setenv(f"GITHUB_{name}", str(value))
    project.github.login, project.github.is_read_only = "github-actions[bot]", True

    event.write_text(json.dumps({"issue": {"number": 1}}))
    assert "no pull request" in cli.ok("pulls", "review").err
    event.write_text(json.dumps({"pull_request": {"number": 1}}))
    assert "pull-requests: write" in cli.run("pulls", "review").error
    pull["head"]["repo"] = {"full_name": "outsider/shop"}
    assert "read-only token" in cli.ok("pulls", "review").err
    assert "broken-caller" in page.read_text() and "later" not in page.read_text()

    project.github.is_read_only = False
    done = cli.run("pulls", "review", "--check")
    assert (done.code, done.out[:12]) == (1, "Reviewed #1:")
    assert pull["head"]["sha"][:7] in project.summary(pull)
    assert cli.ok("pulls", "order").out == "Into main:\n  1. #1 A change\n"
    assert "no pull request #12" in cli.run("pulls", "review", "12").error
