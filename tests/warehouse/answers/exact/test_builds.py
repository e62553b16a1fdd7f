from pathlib import Path

import pytest

from connectors.reports import read_report
from tests.support.builds import CART, REFUND, TOTAL, build, commit_of, results, store_builds
from tests.support.trees import store_files
from warehouse.answers.answer import Turn
from warehouse.answers.exact import _readings, builds, exact_answer
from warehouse.answers.exact.builds import account, one_test, rankings, red
from warehouse.builds.records import Job
from warehouse.workspace import Workspace

KINDS = {
    builds.RED: "red",
    builds.IS_FLAKY: "is flaky",
    builds.FLAKY: "flaky",
    builds.SLOWEST: "slowest",
}
LOG = "collecting\nE   KeyError: 'rate'\n1 failed\nThe command exited with status 1\n"
JOBS = (
    Job(id="a", name="tests", state="failed", exit_status=1, log_tail=LOG, url="https://ci/a"),
    Job(id="b", name="audit", state="failed", soft_failed=True),
    Job(id="c", name="lint", state="failed", retried=True),
)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    store_files(workspace, CART)
    broken = "KeyError: 'rate'"
    store_builds(
        workspace,
        build(1, results(test_total="timeout", test_refund_total=3), state="failed"),
        build(2, results(test_total=1, test_refund_total=3), commit=commit_of(1)),
        build(
            3, results(test_total=1, test_refund_total=broken), state="failed", message="Drop it"
        ),
        build(4, state="canceled"),
        build(5, results("a", test_total="x", test_refund_total=broken), state="failed", jobs=JOBS),
        build(6, results(test_total=1, test_refund_total=3), pull_request=40),
        build(7, branch="release"),
        build(8, state="running"),
    )
    return workspace


def ask(workspace, *questions, scope=None):
    earlier = []
    for question in questions:
        answer = exact_answer(workspace, question, scope, earlier)
        earlier.append(Turn(question, answer.answer, answer.subject) if answer else None)
    return answer


def test_ordinary_phrasings_are_understood():
    misread = []
    for line in filter(
        None, Path(__file__).with_name("build_phrasings.txt").read_text().split("\n")
    ):
        if line.startswith("# "):
            wanted = line[2:]
            continue
        found = [each for each in _readings(line, [])[:1] if each.kind in KINDS]
        read = [word for x in found for word in (KINDS[x.kind], *(n.text for n in x.names))]
        misread += [(line, read)] * ((" of ".join(read) or "other") != wanted)
    assert misread == []


def test_why_main_is_red(home):
    answer = ask(home, "why is main red?")
    for part in (
        "`main` is red: build 5 failed at `05050505`",
        "red for 2 builds, since `03030303` (`Drop it`)",
        "The last green was `01010101`",
        f"`{REFUND}`: `KeyError: 'rate'`",
        f"`{TOTAL}`, a known flake (at 1 commit), new since `05050505`",
        "The job `tests` failed with exit status 1",
        "- `E KeyError: 'rate'`",
        "build 8, is running",
    ):
        assert part in answer.answer
    assert "audit" not in answer.answer and "lint" not in answer.answer
    [log] = [each for each in answer.sources if each.url == "https://ci/a"]
    assert log.quote == LOG.split("\n")[log.start_line - 1]


@pytest.mark.parametrize(
    ("questions", "said"),
    [
        (["why is main red?", "and release?"], "`release` is green"),
        (["why is PR 40 red?"], "Pull request 40 is green"),
        (["why did build 3 fail?"], "Build 3 is red"),
        (["is staging green?"], "I have no build of `staging`"),
        (["is test_total flaky?"], f"`{TOTAL}` is flaky"),
        (["is the refund total test flaky?"], f"`{REFUND}` failed in 2 of 5 builds"),
        (["is tests/test_cart.py flaky?"], "2 tests match"),
        (["is test_cart.py flaky?"], "2 tests match"),
        (["is test_absent flaky?"], "No test like `test_absent`"),
        (["why is test_refund_total failing?"], "Its last failure said `KeyError: 'rate'`"),
        (["is this test flaky?"], "Which test?"),
        (["why is main red?", "is this test flaky?"], f"`{REFUND}` failed in"),
        (["where is test_total defined?", "is it flaky?"], f"`{TOTAL}` is flaky"),
        (["is test_total flaky?", "and test_refund_total?"], f"`{REFUND}` failed in"),
        (["is test_total flaky?", "are there any flaky tests?"], "1 test both failed and passed"),
        (["is test_total flaky?", "what are our slowest tests?"], "The slowest of 2 tests"),
        (["is test_total flaky?", "is main red?"], "`main` is red"),
        (["which tests are flaky?"], f"`{TOTAL}`: at 1 commit in 5 builds, last in build 1 [1]"),
        (["any flakes this week?"], "has test results"),
        (["what are our slowest tests?"], f"\n- `{REFUND}`: 3.0 s (75%) [1]\n- `{TOTAL}`: 1.0 s"),
    ],
)
def test_answers(home, questions, said):
    assert said in ask(home, *questions).answer


def test_a_question_about_something_else_is_passed_on(home):
    assert ask(home, "why does checkout fail?") is None


def test_builds_outside_the_scope_say_nothing(home):
    answer = ask(home, "why is main red?", scope=["app"])
    assert (answer.answered, "no builds" in answer.answer) == (False, True)


def test_builds_need_no_repository_and_an_unread_report_is_told(workspace):
    store_builds(workspace, build(1, read_report("junit.xml", b""), state="failed"), repo=None)
    assert "`junit.xml` cannot be read: it is empty" in ask(workspace, "why is main red?").answer


def test_an_answer_about_many_repositories_says_which_it_leaves_out(workspace, monkeypatch):
    monkeypatch.setattr(account, "MOST_PROJECTS", 1)
    for module in (one_test, rankings, red):
        monkeypatch.setattr(module, "MOST_PROJECTS", 1)
    for repo, outcome in (("shop", "boom"), ("billing", "bang"), ("ledger", 1)):
        with workspace.editing_settings() as document:
            document.setdefault("sources", {})[repo] = {"kind": "repo", "location": f"/{repo}"}
        report = results(test_total=outcome, **{f"test_only_{repo}": 2})
        fields = {"state": "passed"} if outcome == 1 else {"state": "failed"}
        pull = build(2, pull_request=44) if repo == "shop" else build(0)
        store_builds(workspace, build(1, report, **fields), pull, source=f"{repo}-ci", repo=repo)

    broken = ask(workspace, "why is main red?")
    assert "of `billing` is red" in broken.answer and "also failed in `shop`." in broken.answer
    assert "`shop` and `ledger`" in broken.notes[0]
    assert "boom" in ask(workspace, "why is shop red?").answer
    assert "is green" in ask(workspace, "why is PR 44 red?").answer

    slow = ask(workspace, "what are the slowest tests?")
    assert "test_only_ledger" in slow.answer and "`billing` and `shop`" in slow.notes[0]
    for question in ("is test_only_shop flaky?", "slowest tests in only_shop"):
        found = ask(workspace, question)
        assert "::test_only_shop" in found.answer and not found.notes
