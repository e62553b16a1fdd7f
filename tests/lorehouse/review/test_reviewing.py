"""One shop, one change that is wrong in every way, and one that only comes close."""

import json
from dataclasses import replace
from types import SimpleNamespace

import msgspec
import pytest

from connectors.git.repository import find_checkout
from connectors.reports import read_report
from lorehouse.findings.deciding import suppress
from lorehouse.mcp.agent import Agent
from lorehouse.mcp.review import Reviewing
from lorehouse.mcp.review import review as review_tool
from lorehouse.memory.learning import learn, remember
from lorehouse.review import checks
from lorehouse.review.changes import query_change
from lorehouse.review.reviewing import review_change, review_of
from lorehouse.review.sarif import as_sarif
from tests.support.api import api_client
from tests.support.builds import build, coverage_data, store_builds
from tests.support.cli import Cli
from tests.support.documents import Folder
from tests.support.git import Repo, git
from tests.support.loopback import TOKEN
from tests.support.memory import ADA, AGENT, indexed_place
from tests.support.models import KEY, fake_model, use_model
from tests.support.sentry import Sentry, crash, sentry_source
from tests.support.services import TOKEN_ENV
from warehouse.errors import InputError, LorehouseError
from warehouse.tokens import create_token
from warehouse.workspace import Workspace

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
WEB = """\
from flask import Flask
from shop.auth import cached, login_required

app = Flask(__name__)

@app.get("/orders")
@login_required
@cached
def orders():
    return []

@app.get("/orders/<number>")
@login_required
@cached
def order(number):
    return number

@app.get("/account")
@login_required
def account():
    return "you"
"""
PRICES = """\
def add_up(cart):
    prices = [item["price"] for item in cart]
    return sum(prices)

def round_off(price):
    return round(price, 2)

def tax_rate(country):
    return 0.2

def old_discount(price):
    return price * 0.9
"""
JOBS = """\
import os

def clean(folder):
    os.system(f"rm -r {folder}")
    return len(folder)
"""
TESTS = """\
from shop.prices import add_up, round_off, tax_rate

def test_prices():
    assert add_up([]) + round_off(1) + tax_rate("uk")
"""
FILES = {
    "shop/__init__.py": "",
    "shop/auth.py": "def login_required(f):\n    return f\n\ndef cached(f):\n    return f\n",
    "shop/web.py": WEB,
    "shop/prices.py": PRICES,
    "shop/jobs.py": JOBS,
    "shop/bills.py": "from shop.prices import tax_rate\n\ndef bill():\n    return tax_rate('uk')\n",
    "tests/test_prices.py": TESTS,
    "README.md": "# Shop\n\nCall `old_discount` in a sale.\n",
    "CHANGELOG.md": "- Added `old_discount` and `add_up`.\n",
    ".lorehouse/rules.toml": """[[rule]]
name = "one-config"
kind = "environment"
code = "shop/auth.py"
reason = "Settings are read once."
source = "README.md"
""",
    ".lorehouse/patterns/python.scm": """((call function: (identifier) @_name) @finding
 (#eq? @_name "print") (#set! rule "no-print") (#set! message "Use the logger"))
""",
}
WRONG = {
    "shop/web.py": WEB.replace("@login_required\ndef account", "def account")
    + '\n@app.get("/orders/export")\ndef export():\n    return []\n',
    "shop/prices.py": PRICES.replace("sum(", "max(")
    .replace("price, 2", "price")
    .replace("(country)", "(country, year)")
    .partition("\ndef old_discount")[0],
    "shop/jobs.py": JOBS
    + f"""
def archive(name):
    print(os.environ["HOME"])
    os.system(f"tar {{name}} --token={SECRET}")
""",
    # A change cannot switch off its own review.
    ".lorehouse/rules.toml": None,
    ".lorehouse/patterns/python.scm": None,
}
CLOSE = {
    "shop/web.py": WEB
    + '\n@app.get("/orders/export")\n@login_required\ndef export():\n    return []\n'
    + '\n@app.get("/health")\ndef health():\n    return "ok"\n',
    "shop/prices.py": PRICES.replace("    return sum", "    # All of them.\n    return sum")
    .replace("round(price, 2)", "round(\n        price,\n        2,\n    )")
    .replace("(country)", "(country, year=None)"),
    "shop/jobs.py": None,
    "shop/chores.py": JOBS.replace("clean", "tidy"),
    "tests/test_web.py": """from shop.web import app

def test_web():
    print(app.test_client().get("/orders/export"), app.test_client().get("/health"))
""",
}


def commit_on_main(repo, files):
    repo.git("checkout", "--quiet", "--detach", "main")
    return repo.commit(files)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    workspace, repo = Workspace(folder / "home"), Repo(folder / "shop")
    base = repo.commit(FILES)
    place = indexed_place(workspace, repo)
    remember(place, ADA, "Banks want exactly two decimals.", ["shop/prices.py#round_off"])
    learn(place, AGENT, "Nobody has reviewed this guess.", ["shop/prices.py#add_up"])
    notes = Folder(workspace, folder / "notes", repo="shop")
    notes.pull({"runbook.md": "# Runbook\n\nIf add_up or round_off is slow, restart.\n"})
    with pytest.MonkeyPatch.context() as patch, Sentry() as sentry:
        patch.setenv(TOKEN_ENV, TOKEN)
        sentry.add(crash(("shop/prices.py", "add_up", 2)), count=40)
        sentry.add(crash(("shop/prices.py", "tax_rate", 9), type="OSError"), status="resolved")
        sentry_source(workspace, sentry, repo="shop").pull()
    close, wrong = commit_on_main(repo, CLOSE), commit_on_main(repo, WRONG)
    place = replace(place, checkout=None)
    review = review_change(place, base, wrong)
    return SimpleNamespace(**locals())


def only(review, rule):
    [finding] = [each for each in review.findings if each.rule == rule]
    return finding


def run(check, place, base, head):
    return query_change(place, base, head, None, checks.CHECKS[check])


@pytest.mark.parametrize(
    ("rule", "priority", "place", "words"),
    [
        ("unguarded-route", "high", "shop/web.py:22", "GET /orders/export skips login_required,"),
        ("removed-guard", "high", "shop/web.py:18", "GET /account no longer passes"),
        ("team-rule", "high", "shop/jobs.py:8", "one-config"),
        ("shell-injection", "high", "shop/jobs.py:9", "shell command"),
        ("no-print", "medium", "shop/jobs.py:8", "Use the logger"),
        ("open-errors", "medium", "shop/prices.py:3", "add_up is in the stack of an open error"),
        ("memory", "medium", "shop/prices.py:6", "outdate a memory about round_off: Banks"),
        ("outdated-document", "medium", "shop/prices.py:9", "old_discount is gone, and a document"),
        ("mentioned-in-document", "low", "shop/prices.py:3", "A document names code that changed"),
    ],
)
def test_each_seeded_fault_is_found_once(shop, rule, priority, place, words):
    finding = only(shop.review, rule)
    assert (finding.priority, f"{finding.path}:{finding.start_line}") == (priority, place)
    assert words in finding.title
    assert finding.evidence and finding.id in finding.task


def test_broken_callers_and_untested_code_are_found(shop):
    assert not shop.review.failures
    broken = [each for each in shop.review.findings if each.rule == "broken-caller"]
    assert "shop/bills.py" in msgspec.json.encode(broken).decode()
    untested = [each.title for each in shop.review.findings if each.rule == "untested-change"]
    assert untested == ["No test reaches archive", "No test reaches account and export"]


def test_a_line_that_names_two_changed_symbols_is_quoted_once(shop):
    found = only(shop.review, "mentioned-in-document")
    assert "add_up and" in found.title and len(found.evidence) == 1


def test_near_misses_stay_quiet(shop):
    review = review_change(shop.place, shop.base, shop.close)
    assert (review.findings, review.failures) == ([], [])


def test_ids_survive_a_push_that_moves_every_line(shop):
    shop.repo.git("checkout", "--quiet", "--detach", shop.wrong)
    moved = {path: f"# One.\n# Two.\n{text}" for path, text in WRONG.items() if text}
    later = review_change(shop.place, shop.base, shop.repo.commit(moved))
    assert {x.id for x in later.findings} == {x.id for x in shop.review.findings}
    assert only(later, "no-print").start_line == 10


def test_a_secret_in_the_diff_is_in_no_output(shop):
    assert "--token=" in only(shop.review, "shell-injection").evidence[0].says
    assert SECRET not in msgspec.json.encode([shop.review, as_sarif(shop.review)]).decode()


def test_sarif_places_each_finding_and_gives_its_id(shop):
    [sarif] = as_sarif(shop.review)["runs"]
    ids = [each["partialFingerprints"]["lorehouseFinding/v1"] for each in sarif["results"]]
    assert ids == [each.id for each in shop.review.findings]
    [result] = [each for each in sarif["results"] if each["ruleId"] == "no-print"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("shop/jobs.py", 8)
    assert sarif["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "no-print"
    assert result["level"] == "warning"


def test_a_limited_reader_gets_a_diffs_review_without_other_sources(shop):
    token = create_token(shop.workspace, "ci", sources=["shop"])
    api = api_client(shop.workspace, token, needs_tokens=True)
    diff = shop.repo.git("diff", "--binary", shop.base, shop.wrong) + "\n"
    reply = api.post("/v1/review", params={"base": shop.base}, content=diff)
    hidden = {only(shop.review, rule).id for rule in ("open-errors", "mentioned-in-document")}
    expected = {each.id for each in shop.review.findings} - hidden
    assert {each["id"] for each in reply.json()["findings"]} == expected
    assert "runbook" not in reply.text.lower()
    stale = api.post("/v1/review", params={"base": shop.close}, content=diff)
    assert stale.status_code == 400
    unchanged = {"base": shop.base, "head": shop.base}
    assert (
        api.get("/v1/review", params=unchanged | {"format": "sarif"}).json()["version"] == "2.1.0"
    )
    assert api.get("/v1/review", params=unchanged | {"head": "0" * 40}).status_code == 400


@pytest.fixture
def small(workspace, tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"shop/jobs.py": JOBS, "shop/prices.py": PRICES})
    place = indexed_place(workspace, repo)
    repo.write({"shop/jobs.py": WRONG["shop/jobs.py"]})
    return place


def test_the_working_tree_fails_a_check_until_the_team_decides(small):
    cli = Cli(small.workspace.home, small.checkout.root)
    result = cli.run("review", "--base", "main", "--check")
    assert result.code == 1
    assert "high    A value is pasted into a shell command" in result.out
    assert "no tests were found in the language of shop/jobs.py" in result.err
    told = review_tool(
        Agent(small.workspace, "codex", folder=small.checkout.root), Reviewing()
    ).text
    assert "| shop/jobs.py:9  shell-injection" in told

    assert "another --base" in cli.run("decide", "0123456789", "wrong").err
    cli.ok("decide", only(review_change(small, "main"), "shell-injection").id, "wrong")
    result = cli.ok("review", "--base", "main", "--check")
    assert result.out.endswith("1 left out by the team's decisions.\n")


def test_a_failed_check_is_reported_and_the_others_still_run(small, monkeypatch):
    def fail(change):
        raise OSError("/srv/payroll is full")

    monkeypatch.setitem(checks.CHECKS, "routes", fail)
    suppress(small, "shell-injection", ADA)
    review = review_change(small, "main")
    assert [(x.check, x.message) for x in review.failures] == [
        ("routes", "OSError: /srv/payroll is full")
    ]
    assert review.left_out and not review.findings and review.fails("high")
    assert "payroll" not in review_change(small, "main", visible=["shop"]).failures[0].message


def test_a_model_adds_only_what_lies_on_new_lines_and_fails_nothing(small, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    suppress(small, "shell-injection", ADA)
    said = {"path": "shop/jobs.py", "title": "HOME may be unset"}
    findings = [
        said | {"line": 8, "quote": 'os.environ["HOME"]'},
        said | {"line": 5, "quote": "len(folder)"},
        said | {"line": 9, "quote": "invented"},
    ]
    with fake_model() as model:
        use_model(small.workspace, model.url)
        model.replies = [f"```json\n{json.dumps({'findings': findings})}\n```", "Looks good!"]
        first, second = query_change(
            small, "main", None, None, lambda x: [review_of(x), review_of(x)]
        )
    [finding] = first.findings
    assert (finding.by, finding.start_line) == ("model", 8)
    assert not first.fails("low")
    assert "2 of the model's findings quoted no new line, and were dropped" in first.notes
    assert "9 +|     os.system" in model.prompt() and SECRET not in model.prompt()
    assert not second.findings and not second.failures
    assert second.notes[-1].startswith("the model's review is incomplete")


def test_coverage_overrules_what_the_graph_can_only_guess(workspace, tmp_path):
    code = (
        "def by_name():\n    return 1\n\nclass Cart:\n    def never_run(self):\n        return 1\n"
    )
    test = "import cart\n\ndef test_it(x):\n    getattr(cart, 'by_' + 'name')() or x.never_run()\n"
    repo = Repo(tmp_path / "shop")
    base = repo.commit({"cart.py": code, "test_cart.py": test})
    place, head = indexed_place(workspace, repo), repo.commit({"cart.py": code.replace("1", "2")})
    assert [x.title for x in run("tests", place, base, head)] == ["No test reaches by_name"]

    lines = {"": {"cart.py": [1, 4, 5]}, "test_cart.py::test_it|run": {"cart.py": [2]}}
    report = read_report(".coverage", coverage_data(lines))
    store_builds(workspace, build(1, report, commit=base), repo="shop")
    [finding] = run("tests", place, base, head)
    assert (finding.title, finding.priority) == ("No test reaches Cart.never_run", "medium")


def test_a_bad_pattern_is_named_and_costs_only_itself(workspace, tmp_path):
    repo, folder = Repo(tmp_path / "shop"), ".lorehouse/patterns"
    files = {
        f"{folder}/python/good.scm": FILES[f"{folder}/python.scm"],
        f"{folder}/go.scm": "(oops",
    }
    base = repo.commit(files)
    place = indexed_place(workspace, repo)
    repo.write({"a.py": "print(1)\n", f"{folder}/cobol.scm": "(x)"})
    review = review_change(place, base)
    assert [each.rule for each in review.findings] == ["faulty-pattern", "no-print"]
    assert [each.message.partition(":")[0] for each in review.failures] == [f"{folder}/go.scm"]


def test_a_shallow_clone_is_explained_unless_it_holds_the_base(shop, tmp_path):
    shop.repo.git("branch", "--force", "wrong", shop.wrong)
    git(tmp_path, "clone", "-q", "--depth=1", "--branch=wrong", f"file://{shop.repo.path}", "ci")
    place = replace(shop.place, checkout=find_checkout(tmp_path / "ci"))
    with pytest.raises(LorehouseError, match=r"shallow.*fetch --unshallow"):
        review_change(place, "HEAD^")
    git(tmp_path / "ci", "fetch", "-q", "--deepen=1")
    assert query_change(place, "HEAD^", "HEAD", None, lambda change: change.base) == shop.base
    with pytest.raises(InputError, match="names no commit"):
        review_change(shop.place, "nonsense", shop.wrong)


def test_a_folder_that_tests_never_enter_gets_a_note_and_no_finding(workspace, tmp_path):
    commands = "".join(f"def command_{n}():\n    return {n}\n" for n in range(20))
    repo = Repo(tmp_path / "shop")
    base = repo.commit({"cli/commands.py": commands, "tests/test_it.py": "def test_it():\n    1\n"})
    place = indexed_place(workspace, repo)
    repo.write({"cli/more/new.py": "def command():\n    return 1\n"})
    review = review_change(place, base)
    assert not review.findings
    assert review.notes == ["the graph sees few tests reach cli/more/, so no gap there is reported"]
