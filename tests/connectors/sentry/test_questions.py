from datetime import UTC, datetime

import pytest

from tests.support.git import Repo
from tests.support.loopback import TOKEN
from tests.support.sentry import DAY, Sentry, crash, sentry_source
from tests.support.services import TOKEN_ENV
from tests.support.trees import store_files
from warehouse.answers.answer import Turn
from warehouse.answers.ask import ask
from warehouse.documents.store import Document, replace_documents
from warehouse.graph.queries.graph import Graph
from warehouse.graph.queries.impact import impact
from warehouse.search.index import update_index
from warehouse.store.batches import committing
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

PRICES = (
    "def add_up(cart):\n    prices = [item['price'] for item in cart]\n    return sum(prices)\n"
)
FILES = {
    "shop/checkout/prices.py": PRICES,
    "shop/web.py": "from flask import Flask\nfrom shop.checkout.prices import add_up\n"
    "app = Flask(__name__)\n@app.post('/orders/<int:number>')\n"
    "def place_order(number):\n    return add_up([])\n",
    "shop/mail.py": "def send_mail():\n    raise OSError\ndef sign_mail():\n    pass\n",
}
SUM = ("shop/checkout/prices.py", "add_up", 2, "    prices = [item['price'] for item in cart]")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    store_files(workspace, FILES, "shop")
    with pytest.MonkeyPatch.context() as patch, Sentry() as sentry:
        patch.setenv(TOKEN_ENV, TOKEN)
        sentry.add(crash(("shop/web.py", "place_order", 6), SUM), users=9, count=40, ago=30 * DAY)
        sentry.add(crash(("shop/mail.py", "send_mail", 2), value="giftCard expired"), users=2)
        sentry.add(crash(SUM, type="TypeError"), status="resolved")
        sentry_source(workspace, sentry, repo="shop").pull()
    with workspace.editing_settings() as document:
        document["sources"]["notes"] = {"kind": "docs", "location": "/notes"}
    text = "# Prices\n\nWhen add_up meets an item with no price, reload the catalogue.\n"
    with committing(SourceStore(workspace, "notes")) as batch:
        runbook = Document("runbook.md", "Prices", text, None, datetime.now(UTC))
        replace_documents(batch.draft, [runbook])
    for name in ("shop", "errors", "notes"):
        update_index(workspace, name)
    return workspace


def cited(answer):
    return [each.place for each in answer.sources if each.kind == "error"]


ABOUT_ONE = """What is failing in checkout?|what's broken in the checkout flow|is checkout failing?
why is checkout crashing|any errors in add_up?|errors in prices.py|any checkout errors?
what is failing in shop/checkout/|does add_up have any open issues?|what's going wrong in checkout
what errors are we seeing on POST /orders/7?|what is failing on /orders|is add_up throwing errors?
which exceptions happen in checkout in production?|show me sentry issues for place_order
what are the top errors in checkout|is anything crashing in the checkout?|checkout keeps crashing
what does sentry say about checkout?|how many errors are there in checkout?
what is SHOP-1?|shop-1|look at https://acme.sentry.io/issues/1001/?project=42, please"""
ABOUT_ALL = """what are our top errors?|what is failing in production?|top 5 errors|any errors?
which errors affect the most users?|what's in sentry|show me open issues|what is crashing?
what are the most common exceptions|what errors are we seeing?|what is failing in shop?"""
ABOUT_THE_OTHER = """what is failing in the gift card flow?|any new errors this week?"""


def test_ordinary_phrasings_find_the_right_errors(shop):
    wanted = {ABOUT_ONE: ["SHOP-1"], ABOUT_ALL: ["SHOP-1", "SHOP-2"], ABOUT_THE_OTHER: ["SHOP-2"]}
    wrong = [
        question
        for questions, issues in wanted.items()
        for question in questions.replace("\n", "|").split("|")
        if (answer := ask(shop, question)).basis != "records" or cited(answer) != issues
    ]
    assert wrong == []
    for question in ("how are errors handled in checkout?", "what errors does add_up raise?"):
        assert ask(shop, question).basis == "passages"


@pytest.mark.parametrize("question", ["What is failing in checkout?", "SHOP-1"])
def test_one_answer_draws_on_code_a_document_and_an_error(shop, question):
    answer = ask(shop, question)
    quotes = {each.source: each.quote for each in reversed(answer.sources)}
    assert quotes["shop"] == SUM[3] and "KeyError" in quotes["errors"]
    assert "reload the catalogue" in quotes["notes"]
    assert answer.subject == "errors:SHOP-1"


def test_a_follow_up_is_about_the_code_that_fails(shop):
    earlier = [Turn("SHOP-1", "", "errors:SHOP-1")]
    for answer in (ask(shop, "who calls it?", earlier=earlier), ask(shop, "who calls SHOP-1?")):
        assert "place_order" in answer.answer and "is called from" in answer.answer


def test_no_error_and_an_unknown_one_are_said_plainly(shop):
    assert "no open error in `sign_mail`" in ask(shop, "is sign_mail crashing?").answer
    assert ask(shop, "what is SHOP-77?").answer.startswith("I have no issue `SHOP-77`")
    assert cited(ask(shop, "giftCard expired")) == ["SHOP-2"]


def test_scope_hides_errors_from_code_and_code_from_errors(shop):
    for scope, wanted in [(None, ["SHOP-1"]), (["shop"], [])]:
        found = impact(Graph(Snapshot.newest(shop, scope)), "add_up")
        assert [each.short_id for each in found.errors] == wanted
        for question in ("what breaks if I change add_up?", "SHOP-1", "errors in checkout?"):
            assert cited(ask(shop, question, scope=scope)) == wanted
    for question in ("SHOP-1", "what are our top errors?"):
        answer = ask(shop, question, scope=["errors"])
        assert {each.source for each in answer.sources} == {"errors"}


def test_a_real_sync_follows_an_error_to_code_that_has_moved(cli, sentry, tmp_path):
    repo = Repo(tmp_path / "shop")
    sentry.add(crash(SUM, release=repo.commit({SUM[0]: PRICES})))
    repo.commit({SUM[0]: None, "shop/money.py": "\n\n" + PRICES.replace("add_up", "subtotal")})
    cli.ok("add", "repo", repo.path)
    cli.ok("add", "sentry", "acme/shop", "--api-url", sentry.url, "--token-env", TOKEN_ENV)
    cli.ok("sync")
    assert "1 open error:\n  SHOP-1  KeyError" in cli.ok("impact", "subtotal").out
    assert "`subtotal` at `shop/money.py:4`" in cli.ok("ask", "SHOP-1").out
    sentry.requests.clear()
    assert cli.ok("sync").out.count("up to date") == 2 and len(sentry.requests) == 2
