import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cli import ROOT
from tests.support.git import Repo
from tests.support.store_app import STORE_APP
from tests.support.trees import store_files
from warehouse.answers.answer import Turn
from warehouse.answers.ask import ask
from warehouse.errors import InputError
from warehouse.search.index import update_index
from warehouse.text.redaction import MARK
from warehouse.workspace import Workspace

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
FILES = STORE_APP | {
    "store/billing.py": f'''\
def charge(card):
    """Charge the card, retrying a declined payment twice."""
    return card


def refund(card):
    """Send a payment back to the card."""
    return charge("{TOKEN}")
''',
    "store/reports.py": "def total():\n    return 2\n",
    "docs/3.1.md": "# 3.1\n\nWhat changed: cards.\n",
    "docs/shots.md": "# Decisions\n\nThe release manager calls the shots.\n",
}
BOARD = {"merger/plan.py": "from store.orders import purge\n\ndef acquire_rival():\n    purge(1)\n"}


@pytest.fixture(scope="module")
def store(new_cli, tmp_path_factory):
    repo, cli = Repo(tmp_path_factory.mktemp("repos") / "store"), new_cli()
    repo.commit(STORE_APP, "Open the store")
    repo.commit(FILES, "Bill cards, see [1]")
    cli.index(repo.path)
    workspace = Workspace(cli.home)
    store_files(workspace, BOARD, "board")
    update_index(workspace, "board")
    return workspace


def talk(workspace, *questions):
    """The last answer of a conversation. Each must stand on its sources."""
    turns = []
    for question in questions:
        answer = ask(workspace, question, scope=["store"], earlier=turns)
        turns.append(Turn(question, answer.answer, answer.subject))
        assert answer.answered == bool(answer.sources)
        assert not re.search("board|merger|acquire", repr(answer))
        for cited in answer.sources:
            lines = FILES[cited.path].split("\n")[cited.start_line - 1 : cited.end_line]
            assert cited.quote.strip() and cited.quote in "\n".join(lines)
            assert MARK not in cited.quote and TOKEN not in cited.quote
        if answer.basis == "records":
            marks = dict.fromkeys(map(int, re.findall(r"\[(\d+)\]", answer.answer)))
            assert list(marks) == list(range(1, len(answer.sources) + 1))
    return answer


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("who calls purge?", "called from 7 places in 2 files, 1 of them in tests|- and 1 more"),
        ("who calls charge", "from one place:\n- `refund` at `store/billing.py:8` [2]"),
        ("who calls Storage.erase", "`purge` at|lower bound|`purge_any` at|type is not known"),
        ("who calls erase in Archive?", "no place where `Archive.erase` [1] is certainly called"),
        ("who calls the forgotten function", "It handles `POST /open`"),
        ("who uses LIMIT", "`Storage.erase` at `store/orders.py:6` (reads it)"),
        ("where is ADMIN_GROUP read?", "`require_admin` at `store/auth.py:6`"),
        ("who imports store/web.py", "the top level of `store/cron.py:1`"),
        ("what does checked_first call?", "`require_admin` in `store/auth.py`|`purge` in"),
        ("where is require_admin defined", "a function, defined at `store/auth.py:4` [1]|Stop un"),
        ("where is total defined", "defined in 2 places|orders.py:22|reports.py:1"),
        ("who calls total", "could mean 2 things|orders.py:22|reports.py:1"),
        ("what breaks if I change clean_up", "`forgotten` at|`POST /open`|No test|lower bound"),
        ("what depends on store/auth.py", "`checked_first` at|`POST /checked`"),
        ("which tests cover Storage.erase", "`test_purge` (through `purge`)|1 more test may"),
        ("is clean_up tested?", "no test that certainly reaches"),
        ("who owns purge", "`store/orders.py`, is owned by `@shop/orders` [2]|Ada (1 commit)"),
        ("who owns store/", "is split|`@shop/all` [1]: 6 files|`@shop/orders` [2]: 1 file"),
        ("who maintains the docs folder", "`docs/` is owned by `@shop/all`"),
        ("what changed in reports.py in the past day", "2 commits since|Bill cards, see (1)"),
        ("what changed in charge lately", "which holds `charge`|History is kept by file"),
        ("what changed in store/ in May 2001", "no commit to `store/` from 2001-05-01|latest"),
        ("what changed in the last 2 days?", "store changed in 2 commits|Open the store"),
        ("how does forgotten reach Storage.erase", "in 3 steps|`clean_up` calls `purge` at"),
        ("is purge reachable from forgotten", "`forgotten` [1] reaches `purge` [2] in 2 steps"),
        ("how does purge reach forgotten", "no path of calls"),
        ("which endpoints reach clean_up", "`POST /open` [2] → `forgotten` → `clean_up` [3]"),
        ("what routes are there", "I found 6 routes"),
        ("what handles POST /staff/purge", "by `behind_middleware`, behind `require_admin`"),
        ("who calls purge_anny", "nothing named `purge_anny` in store. Did you mean `purge_any`"),
        ("who calls that?", "can't tell what that refers to"),
    ],
)
def test_questions_of_structure_are_answered_exactly(store, question, expected):
    answer = talk(store, question)
    assert answer.basis == "records"
    assert [part for part in expected.split("|") if part not in answer.answer] == [], answer.answer


def test_an_owner_is_cited_by_the_rule_that_names_them(store):
    assert talk(store, "who owns purge").sources[1].quote == "/store/orders.py @shop/orders"


@pytest.mark.parametrize(
    ("conversation", "expected"),
    [
        ("where is charge defined?|and who calls that?", "`charge` [1] is called from"),
        ("who calls purge|what about its tests?", "`purge` [1] is reached by"),
        ("who calls purge|any tests?|and the owner?", "`@shop/orders`"),
        ("who calls purge|and refund?", "no place where `refund` [1] is certainly called"),
        ("who calls purge|tests?|what about purge_any", "`test_purge_any`"),
        ("who owns total|the second one", "`store/reports.py`, is owned by `@shop/all`"),
        ("who owns total|the one in orders.py", "`@shop/orders`"),
        ("what changed in store/ lately|and in May 2001?", "no commit to `store/` from 2001"),
        ("where is purge|how does forgotten reach it?", "reaches `purge` [2] in 2 steps"),
        ("what handles /open|what does it call", "`clean_up` in"),
        ("how is a declined payment retried?|who calls that?", "`refund` at"),
        ("who makes release decisions?|who owns that?", "`docs/shots.md` [1] is owned by"),
    ],
)
def test_follow_ups_use_the_conversation(store, conversation, expected):
    assert expected in talk(store, *conversation.split("|")).answer


@pytest.mark.parametrize(
    ("conversation", "name"),
    [
        ("where is require_admin|how does it work?", "require_admin"),
        ("how is a declined payment retried?|why?", "charge"),
        ("how is a declined payment retried?|and refund?", "refund"),
        ("where is require_admin|how is a declined payment retried?", "charge"),
    ],
)
def test_a_follow_up_that_is_searched_borrows_the_topic(store, conversation, name):
    answer = talk(store, *conversation.split("|"))
    assert answer.basis == "passages" and f"def {name}(" in answer.sources[0].quote


@pytest.mark.parametrize(
    "question",
    ["who calls the shots", "who calls shots", "where's payment", "what changed in 3.1?"],
)
def test_what_only_looks_structural_is_searched(store, question):
    answer = talk(store, question)
    assert (answer.basis, answer.answered) == ("passages", True)


def test_nothing_outside_the_scope_leaks(store):
    assert "merger/plan.py" in ask(store, "where is acquire_rival").answer  # Its graph is now open.

    for question in ("where is acquire_rival", "who calls acquire_rivals_x", "who calls purge"):
        answer = ask(store, question, scope=["store"])
        assert not re.search("board|merger|Did you mean", repr(answer))
    recalled = [Turn("where is it", "", "board:merger/plan.py#acquire_rival")]
    answer = ask(store, "who calls that?", scope=["store"], earlier=recalled)
    assert not answer.answered and not re.search("board|merger|acquire", repr(answer))
    with pytest.raises(InputError, match=r"^no source is named 'gone'$"):
        ask(store, "who calls purge", scope=["gone"])


def test_an_empty_scope_is_nothing(store):
    answer = ask(store, "who calls purge", scope=[])
    assert not answer.answered and "store" not in repr(answer)


@pytest.mark.parametrize(
    "name",
    ["`a'b`", "`'; drop table x --`", "a\0b", "\ud800_", "`%`", "`(`", "/", "` `", "x:", "::"],
)
def test_an_odd_name_is_no_failure(store, name):
    for question in ("who calls {}", "who owns {}", "what handles {}", "what breaks without {}"):
        talk(store, question.format(name))


def test_many_askers_at_once_get_the_same_answers(store):
    questions = ["who calls purge", "which tests cover purge", "who owns store/"] * 7
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda question: ask(store, question), questions))
    assert answers == answers[:3] * 7


def test_an_answer_follows_the_newest_sync(indexed):
    workspace = indexed({"a.py": "def ping():\n    pass\n"})
    assert "no place" in ask(workspace, "who calls ping").answer
    indexed({"a.py": "def ping():\n    pass\n\ndef pong():\n    ping()\n"})
    assert "`pong` at" in ask(workspace, "who calls ping").answer


def test_a_long_search_says_that_it_stopped(indexed, monkeypatch):
    chain = "".join(f"def step_{n + 1}():\n    step_{n}()\n" for n in range(12))
    workspace = indexed({"a.py": f"def step_0():\n    pass\n{chain}"})
    assert "12 definitions" in ask(workspace, "what breaks if I change step_0").answer
    monkeypatch.setattr("warehouse.answers.exact.dependents.MOST_CERTAIN", 5)
    assert "I stopped at the nearest" in ask(workspace, "what breaks if I change step_0").answer
    assert "in 12 steps" in ask(workspace, "how does step_12 reach step_0").answer


def test_a_question_for_search_loads_nothing_slow(store):
    script = f"""
import pathlib, sys
from lorehouse.asking import ask
from warehouse.workspace import Workspace
assert ask(Workspace(pathlib.Path({str(store.home)!r})), "where is the payment retried?").answered
print(sorted({{"duckdb", "httpx", "pyarrow"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "[]\n"


def test_each_candidate_can_be_pasted_into_the_question(indexed):
    ping = "def ping():\n    pass\n"
    workspace = indexed({"a/x.py": ping, "b/x.py": ping, "y.py": ping})
    names = re.findall("^- `(.*?)`", ask(workspace, "who calls ping").answer, re.MULTILINE)
    assert names == ["a/x.py:ping", "b/x.py:ping", "y.py:ping"]
    assert len({ask(workspace, f"who calls {name}?").subject for name in names} - {None}) == 3


def test_what_extends_and_overrides(indexed):
    base = "class Base:\n    def go(self): ...\n"
    workspace = indexed({"a.py": base + base.replace("Base", "Mid(Base)") + "class Leaf(Mid): ..."})
    heirs = ask(workspace, "what subclasses Base?").answer
    assert re.search(r"(?s)by 1 type:\n- `Mid`.*1 more:\n- `Leaf`", heirs)
    assert "- `Mid.go`" in ask(workspace, "what overrides Base.go").answer
    assert "- `Mid`" in ask(workspace, "what does Leaf inherit from").answer
    assert "not extended" in ask(workspace, "who extends Leaf").answer


def test_a_name_that_only_tests_define_is_searched_if_other_files_mention_it(indexed):
    files = {"app.py": "key = config['SIGNING_KEY']\n"}
    workspace = indexed(files | {"tests/test_a.py": "SIGNING_KEY = 1\nONLY_HERE = 2\n"})
    assert ask(workspace, "where is SIGNING_KEY used?").sources[0].path == "app.py"
    assert ask(workspace, "where is ONLY_HERE used?").basis == "records"


def test_commits_of_one_second_are_listed_newest_first(cli, tmp_path):
    repo = Repo(tmp_path / "quick")
    repo.commit({"a.py": "x = 0"}, "Start")
    same_second = os.environ | {"GIT_COMMITTER_DATE": "2040-01-01T00:00:00Z"}
    for n in range(1, 6):
        repo.write({"a.py": f"x = {n}"})
        git = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "-qam"]
        subprocess.run([*git, f"Step {n}"], cwd=repo.path, env=same_second, check=True)
    cli.index(repo.path)
    answer = ask(Workspace(cli.home), "what changed lately").answer
    assert re.findall(r"Step (\d)", answer) == list("54321")
