import random

import pytest

from lorehouse.context import gather_context, summarise_repository
from lorehouse.memory.learning import learn, remember
from lorehouse.memory.place import Place
from lorehouse.rules import check_rules
from tests.support.api import api_client
from tests.support.cli import Cli
from tests.support.git import Repo
from tests.support.memory import ADA, indexed_place
from tests.support.samples import SEED
from warehouse.context.fitting import LEAST_BUDGET, fitted
from warehouse.context.items import Context, Item, Offer, Section
from warehouse.context.text import context_text, summary_text
from warehouse.errors import InputError
from warehouse.language_model import tokens_in
from warehouse.memory.sources import add_memory_sources
from warehouse.search.index import update_index
from warehouse.tokens import create_token
from warehouse.workspace import Workspace

RULES = """\
[[rule]]
name = "signed-in"
kind = "route-guard"
guard = "require_auth"
reason = "Orders are private."
source = "AGENTS.md#money"
"""
BILLING = """\
from shop.models import Refund

def audit(what): ...

def ledger(): ...

def issue_refund(order, cents):
    \"\"\"Pay a customer back.\"\"\"
    audit(order)
    ledger()
    return Refund(cents=cents)

def take_payment(order):
    audit(order)
    ledger()
"""
FILES = {
    "README.md": "# Shop\n\nSells tea to people who like tea.\n",
    "AGENTS.md": "# Money\n\nAmounts are whole cents.\n",
    "docs/refunds.md": "# Refunds\n\nA refund is capped at the order's total.\n",
    "pyproject.toml": '[project.scripts]\nshop = "shop.web:main"\n[tool.pytest.ini_options]\n',
    ".lorehouse/rules.toml": RULES,
    "shop/__init__.py": '"""The domain. And more."""\n',
    "shop/billing.py": BILLING,
    "shop/models.py": "from pydantic import BaseModel\nclass Refund(BaseModel):\n    cents: int\n",
    "web/app.py": """\
import os
from flask import Flask
from shop.billing import issue_refund
app = Flask(os.environ["SHOP_NAME"])

def require_auth(view): return view

@app.post("/back")
@require_auth
def back(): issue_refund(1, 2)

@app.get("/a")
@require_auth
def a(): ...

@app.get("/b")
@require_auth
def b(): ...
""",
    "tests/test_billing.py": "from shop.billing import issue_refund\n"
    "def test_paying_back():\n    issue_refund(1, 2)\n",
}
TASK = "cap the amount in issue_refund"


def new_place(folder, workspace):
    repo = Repo(folder / "shop")
    repo.commit(FILES)
    place = indexed_place(workspace, repo)
    update_index(workspace, "shop")
    return repo, place


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    folder = tmp_path_factory.mktemp("context")
    _, place = new_place(folder, Workspace(folder / "home"))
    learn(place, ADA, "The bank rejects a second attempt.", ["issue_refund"], kind="gotcha")
    remember(place, ADA, "We never store cards.")
    return place


def test_context_has_each_kind_of_evidence(place):
    context = gather_context(place, TASK)
    text = context_text(context)
    for expected in (
        "The bank rejects a second attempt.",
        "Rule signed-in: every route passes through require_auth",
        "Amounts are whole cents.",
        "3 of 3 routes in this file pass through require_auth",
        "    return Refund(cents=cents)",
        "web/app.py:10 back calls issue_refund",
        "POST /back: back, behind require_auth",
        "Refund: cents int",
        "take_payment",
        "test_paying_back",
        "capped at the order's total",
    ):
        assert expected in text
    assert context.items[0].state == "fresh"
    for item in context.items:
        if item.form in ("code", "quote"):
            lines = FILES[item.path].split("\n")[item.start_line - 1 : item.end_line]
            assert item.text == "\n".join(lines)


def test_a_small_budget_keeps_what_was_asked_for_and_says_what_went(place):
    context = gather_context(place, "tidy up", symbols=["take_payment"], budget=LEAST_BUDGET)
    text = context_text(context)
    assert tokens_in(text) <= LEAST_BUDGET
    assert "def take_payment(order)" in text
    assert "Left out for the budget" in text


def test_any_offers_fit_any_budget_and_none_goes_uncounted():
    rng = random.Random(SEED)

    def words(most):
        return "".join(
            rng.choices(["a", " ", "\n", "```", "茶", "@x", "\x1b"], k=rng.randrange(most))
        )

    for _ in range(60):
        offers = [
            Offer(
                rng.randrange(30),
                rng.uniform(0, 3),
                Item(
                    section=rng.choice(Section.__args__[1:]),
                    source=rng.choice(["app", "wiki"]),
                    path=words(60),
                    title=words(40),
                    text=words(rng.choice([20, 900])),
                    form=rng.choice(["code", "quote", "plain", "memory"]),
                ),
            )
            for _ in range(rng.randrange(50))
        ]
        notes = [f"{n} {words(300)}" for n in range(rng.randrange(4))]
        budget = rng.choice([LEAST_BUDGET, rng.randrange(LEAST_BUDGET, 3000)])
        context = fitted(Context(repo="r" * 100, commit=None, budget=budget, notes=notes), offers)
        assert tokens_in(context_text(context) + "\n") == context.tokens <= budget
        counted = len(context.items) + len(context.notes) + sum(x.count for x in context.left_out)
        assert counted == len({each.key for each in offers}) + len(notes)


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (" ", {}, "the task is empty"),
        (TASK, {"budget": 5}, "at least 200"),
        (TASK, {"paths": ["../x"]}, "outside the repository"),
        (TASK, {"symbols": ["issue_refnud"]}, "did you mean issue_refund"),
        (TASK, {"visible": []}, "no source is named 'shop'"),
    ],
)
def test_bad_requests_are_refused(place, task, options, message):
    with pytest.raises(InputError, match=message):
        gather_context(place, task, **options)


def test_an_overview_is_counted_from_the_repository(place):
    text = summary_text(summarise_repository(place))
    for expected in (
        "README.md:3 says:\n| Sells tea",
        "shop/ (3 files, 19 lines): The domain; offers issue_refund",
        "; uses shop/",
        "shop: command, shop.web:main (pyproject.toml:2)",
        "POST /back: back",
        "Refund: pydantic",
        "SHOP_NAME (web/app.py:4)",
        "`pytest` (pyproject.toml:3)",
        "We never store cards.",
    ):
        assert expected in text


def test_uncommitted_edits_count_in_a_checkout(tmp_path, workspace):
    repo, place = new_place(tmp_path, workspace)
    cli = Cli(workspace.home, repo.path)
    fact = learn(place, ADA, "The bank rejects a second attempt.", ["issue_refund"]).fact
    assert cli.ok("rules", "--check").out.startswith("holds: signed-in")
    repo.write(
        {
            "shop/billing.py": "def gift_voucher(): ...\n" + BILLING.replace("=cents", "=-cents"),
            "web/app.py": FILES["web/app.py"] + '@app.get("/open")\ndef open_door(): ...\n',
            "AGENTS.md": "# Other\n",
            ".lorehouse/rules.toml": RULES
            + RULES.replace("signed-in", "again").replace("AGENTS.md#money", f"memory:{fact.id}"),
        }
    )
    text = cli.ok("context", "refund with a gift voucher", "--symbol", "issue_refund").out
    assert all(x in text for x in ("def gift_voucher", "Refund(cents=-cents)", "STALE"))
    result = cli.run("rules", "--check")
    assert result.code == 1
    assert "web/app.py:19  GET /open does not pass through require_auth" in result.out
    assert "its source is gone: AGENTS.md has no heading or symbol 'money'" in result.out
    assert "its source is stale" in result.out
    assert not check_rules(Place(workspace, "shop")).fails


def test_http_reads_only_what_the_token_may_see(indexed):
    indexed(FILES | {"pyproject.toml": '[project]\nname = "shop"\n'}, "shop")
    caller = "import requests\ndef hush():\n    requests.post('http://shop/back')\n"
    workspace = indexed({"secret.py": caller}, "vault")
    everything = api_client(workspace)
    narrow = api_client(workspace, create_token(workspace, "narrow", ["shop"]))
    work = {"repo": "shop", "task": "change it", "symbols": ["back"]}
    for client, is_seen in ((everything, True), (narrow, False)):
        for reply in (client.post("/v1/context", json=work), client.get("/v1/overview?repo=shop")):
            assert (reply.status_code, "vault" in reply.text) == (200, is_seen)
    assert narrow.get("/v1/rules").json()["rules"][0]["verdict"] == "holds"
    assert narrow.get("/v1/rules?repo=vault").status_code == 404
    assert everything.get("/v1/rules").status_code == 400


def test_rules_are_read_though_the_globs_leave_their_file_out(tmp_path, workspace):
    repo = Repo(tmp_path / "shop")
    repo.commit(FILES)
    with workspace.editing_settings() as document:
        source = {"kind": "repo", "location": str(repo.path), "include": ["*.py"]}
        document["sources"] = {"shop": source}
    for place in (indexed_place(workspace, repo), Place(workspace, "shop")):
        [rule] = check_rules(place).rules
        assert (rule.verdict, rule.source.state) == ("holds", "present")


def test_memory_that_awaits_its_first_sync_is_no_gap_in_the_graph(tmp_path, workspace):
    repo, place = new_place(tmp_path, workspace)
    remember(place, ADA, "We never store cards.")
    add_memory_sources(workspace)
    cli = Cli(workspace.home, repo.path)
    for command in (("callers", "audit"), ("context", TASK), ("ask", "who calls audit?")):
        reply = cli.ok(*command)
        assert "shop-memory" not in reply.out + reply.err


def test_a_fact_beside_the_code_is_not_said_to_be_linked_to_it(place):
    text = context_text(gather_context(place, "tidy up", symbols=["take_payment"]))
    assert "#issue_refund (same file or two steps away; by " in text


def test_what_is_not_the_teams_own_is_marked_or_left_out(tmp_path, workspace):
    repo, place = new_place(tmp_path, workspace)
    user = "from shop.types import Cents, Coin\ndef f(a: Cents, b: Coin): ...\n"
    repo.write(
        {
            "examples/demo.py": "from flask import Flask\napp = Flask('x')\n"
            "@app.get('/demo')\ndef demo(): ...\n",
            "shop/types.py": "Cents = int | None\nclass Coin: ...\n",
            "shop/one.py": user,
            "shop/two.py": user,
        }
    )
    cli = Cli(workspace.home, repo.path)
    cli.ok("setup-agent", "cursor", "--apply")

    summary = summarise_repository(place)
    assert "GET /demo: demo, in an example" in summary_text(summary)
    assert [each.name for each in summary.most_used.first] == ["Coin"]
    text = context_text(gather_context(place, TASK))
    assert "Amounts are whole cents." in text
    assert "lorehouse:" not in text
    assert "MCP server" not in text
