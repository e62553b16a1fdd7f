import os
import random
import re

import msgspec
import pytest
from markdown_it import MarkdownIt

from connectors.git.history import CommitHistory
from connectors.git.repository import Repository
from lorehouse.memory.learning import remember
from lorehouse.memory.place import Place
from lorehouse.wiki import UnknownPageError, export_wiki, update_wiki, wiki_index, wiki_page
from tests.support.api import api_client
from tests.support.cli import Cli
from tests.support.documents import Folder
from tests.support.git import Repo
from tests.support.memory import ADA, AGENT, added_place, indexed_place
from tests.support.models import KEY, fake_model, use_model
from warehouse.errors import InputError
from warehouse.repos.inputs import Revision
from warehouse.repos.steps import publish_graph, stage_files
from warehouse.store.source import SourceStore
from warehouse.tokens import create_token
from warehouse.wiki import refreshing
from warehouse.wiki.frameworks import Model, models_page
from warehouse.wiki.refreshing import is_wiki_behind, refresh_wiki
from warehouse.wiki.stored import load_wiki
from warehouse.workspace import Workspace

SITE = "https://github.com/acme/shop"
TOTALS = '''\
def cart_total(prices):
    """Adds up <script>alert(1)</script> [prices](https://example.com) in `cents`."""
    return sum(prices)


def add_tax(amount):
    return amount * 1.2
'''
FILES = {
    "README.md": "# Shop\n\nShop sells [good](x.md) things online.\n",
    "billing/__init__.py": '"""Prices and\ntaxes. More."""\n',
    "billing/totals.py": TOTALS,
    "web/app.py": """\
import os
from flask import Flask
from billing.totals import add_tax, cart_total

app = Flask(os.environ["SHOP_NAME"])

@app.post("/checkout")
def checkout():
    return add_tax(cart_total([1]))
""",
    "orders/models.py": """\
from django.db import models

class Customer(models.Model):
    name = models.TextField()

class Order(models.Model):
    customer = models.ForeignKey(Customer)
""",
    'o"d]d/x.py': "from billing.totals import add_tax\n\nadd_tax(1)\n",
    "tests/test_totals.py": "from billing.totals import cart_total\n\n"
    "def test_it():\n    assert cart_total([]) == 0\n",
    "docs/prices.md": "# Prices\n\nSee `cart_total`.\n",
    "docs/taxes.md": "# Taxes\n\nSee `add_tax`.\n",
}
NEW_TOTALS = {"billing/totals.py": TOTALS.replace("sum(prices)", "sum(prices) + 1")}


class Shop:
    def __init__(self, folder):
        self.repo, self.workspace = Repo(folder / "shop"), Workspace(folder / "home")
        self.place = Place(self.workspace, "shop")
        self.commit(FILES)

    def commit(self, files):
        head = self.repo.commit(files)
        added_place(self.workspace, self.repo)
        store, git = SourceStore(self.workspace, "shop"), Repository(self.repo.path)
        revision = Revision("main", head, web_url=SITE)
        with store.lock():
            settings = self.workspace.settings().repo("shop")
            stage_files(store, settings, revision, git.tree(head), CommitHistory(git, head))
            publish_graph(store)

    def said(self, slug, words, visible=None):
        [found] = [x for x in wiki_page(self.place, slug, visible).statements() if words in x.text]
        return found


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("still"))


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def test_every_statement_has_a_source_and_every_link_a_page(still):
    entries = wiki_index(still.place).pages
    slugs = [each.slug for each in entries]
    assert slugs[:5] == ["overview", "dependencies", "routes", "models", "knowledge"]
    for slug in slugs:
        for statement in wiki_page(still.place, slug).statements():
            assert statement.sources
            assert (statement.label == "Verified") == (not statement.why)
            assert all((still.repo.path / each.path).exists() for each in statement.sources)
            assert all(each.page in (None, *slugs) for each in statement.spans)


def test_the_graph_is_verified_and_comments_are_inferred(still):
    assert still.said("overview", "Shop sells good things").label == "Inferred"
    assert still.said("billing", "Prices and taxes.").label == "Inferred"
    total = still.said("billing/totals.py", "cart_total (function)")
    assert total.text.endswith("used by 1 other file and 1 test file.")
    assert (total.label, total.sources[0].line) == ("Verified", 1)
    head = still.repo.git("rev-parse", "HEAD")
    assert total.sources[0].url == f"{SITE}/blob/{head}/billing/totals.py#L1"
    assert still.said("web", "1 source file").sources[0].url == f"{SITE}/tree/{head}/web/"
    assert still.said("routes", "POST").text == "POST /checkout runs checkout."
    assert still.said("web", "SHOP_NAME").sources[0].line == 5
    [edge] = wiki_page(still.place, "models").sections[0].diagram.edges
    assert (edge.origin, edge.target, edge.text) == ("Order", "Customer", "customer")
    with pytest.raises(UnknownPageError, match="did you mean 'overview'"):
        wiki_page(still.place, "overveiw")


def test_only_the_pages_that_a_change_touches_are_made_again(shop, monkeypatch):
    refresh_wiki(shop.workspace, "shop")
    assert refresh_wiki(shop.workspace, "shop").redone == []
    made, real = [], refreshing.module_page
    monkeypatch.setattr(refreshing, "module_page", lambda *x: made.append(x[1]) or real(*x))
    shop.commit({"web/app.py": FILES["web/app.py"].replace("/checkout", "/pay")})
    assert is_wiki_behind(shop.workspace, "shop")
    assert refresh_wiki(shop.workspace, "shop").redone == ["routes", "modules/web"]
    assert [each.folder.name for each in made] == ["web/"]
    assert not is_wiki_behind(shop.workspace, "shop")


def test_a_wiki_that_was_kept_up_equals_a_fresh_one(shop):
    rng = random.Random(os.environ.get("LOREHOUSE_TEST_SEED", "1"))
    stored = shop.workspace.store_dir / "shop" / "wiki.json"
    refresh_wiki(shop.workspace, "shop")
    for step in range(5):
        changed, gone = rng.sample(sorted(FILES), 2)
        caller = f"from billing.totals import add_tax\n\ndef f{step}():\n    add_tax(1)\n"
        new = f"{rng.choice(['web', 'new', 'billing'])}/m{step}.py"
        shop.commit(
            {changed: f'"""Step {step} here."""\n' + FILES[changed], gone: None, new: caller}
        )
        refresh_wiki(shop.workspace, "shop")
        kept = load_wiki(shop.workspace, "shop")
        stored.write_text("damaged")
        refresh_wiki(shop.workspace, "shop")
        fresh = load_wiki(shop.workspace, "shop")
        assert msgspec.structs.replace(fresh, built_at=kept.built_at) == kept


def test_memories_and_documents_need_review_once_their_code_changes(shop):
    place = shop.place
    remember(place, ADA, "Totals are in cents.", ["billing/totals.py#cart_total"])
    remember(place, AGENT, "Nobody has kept this.", ["billing/totals.py#cart_total"])

    def labels():
        statements = list(wiki_page(place, "billing").statements())
        assert not any("Nobody" in each.text for each in statements)
        wanted = ("Totals are", "docs/prices.md", "docs/taxes.md")
        return [x.label for start in wanted for x in statements if x.text.startswith(start)]

    assert labels() == ["Inferred"] * 3
    shop.commit(NEW_TOTALS)
    assert labels() == ["Needs review", "Needs review", "Inferred"]
    assert {x.slug: x.needs_review for x in wiki_index(place).pages}["knowledge"] == 2
    shop.commit({"docs/prices.md": "See `cart_total`, which adds a cent.\n"})
    assert labels() == ["Needs review", "Inferred", "Inferred"]


def test_a_reader_sees_nothing_of_sources_beyond_their_scope(shop, tmp_path):
    Folder(shop.workspace, tmp_path / "notes").pull({"plan.md": "# Hush plan\n\n`add_tax` goes.\n"})
    other = Repo(tmp_path / "hush")
    other.commit({"a.py": 'import requests\n\nrequests.post("http://shop/checkout")\n'})
    indexed_place(shop.workspace, other, "hush")
    assert shop.said("billing", "Hush plan").sources[0].source == "notes"
    assert shop.said("overview", "It is used by hush")

    client = api_client(shop.workspace, create_token(shop.workspace, "narrow", ["shop"]))
    for entry in client.get("/v1/wiki").json()["pages"]:
        page = client.get(f"/v1/wiki/{entry['slug']}")
        assert (page.status_code, "hush" in page.text.lower()) == (200, False)
    assert client.get("/v1/wiki?repo=hush").status_code == 404
    assert client.get("/v1/wiki/nothing").status_code == 404
    with pytest.raises(InputError, match="no source"):
        wiki_index(shop.place, ["hush"])


def test_a_models_summary_is_cited_and_needs_review_until_it_is_redone(shop, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    with fake_model() as model:
        use_model(shop.workspace, model.url)
        model.replies = ["It is fast. `cart_total` sums a cart [1]. `made_up` helps [1]."]
        assert update_wiki(shop.place).worded == ["modules/billing"]
        [claim] = [x for x in wiki_page(shop.place, "billing").statements() if "model" in x.why]
        assert (claim.text, claim.label) == ("cart_total sums a cart.", "Inferred")

        shop.commit({"billing/totals.py": "\n\n" + TOTALS})
        assert update_wiki(shop.place).worded == []
        assert shop.said("billing", "sums a cart").sources[0].line == 3

        shop.commit(NEW_TOTALS)
        assert shop.said("billing", "sums a cart").label == "Needs review"
        assert len(model.requests) == 1
        assert is_wiki_behind(shop.workspace, "shop")
        model.replies = [(400, {})]
        assert "not summarised" in update_wiki(shop.place).notes[0]
        assert shop.said("billing", "sums a cart").label == "Needs review"
        model.replies = ["`cart_total` adds a cent. [1]"]
        update_wiki(shop.place)
        assert shop.said("billing", "adds a cent").label == "Inferred"


def test_an_export_has_working_links_and_no_one_elses_markup(still, tmp_path):
    export_wiki(still.place, tmp_path)
    links = 0
    for file in tmp_path.rglob("*.md"):
        html = MarkdownIt().render(file.read_text())
        assert "<script" not in html
        for target in re.findall('href="([^"]*)"', html):
            assert target.startswith(f"{SITE}/") or (file.parent / target).is_file()
            links += target.endswith(".md")
    assert links > 20
    assert '["o#34;d#93;d/"]' in (tmp_path / "dependencies.md").read_text()
    assert export_wiki(still.place, tmp_path).written == []


def test_an_export_replaces_and_deletes_only_what_is_still_its_own(shop, tmp_path):
    out = tmp_path / "out"
    export_wiki(shop.place, out)
    (out / "modules/mine.md").write_text("Mine")
    edited = (out / "models.md").read_text() + "A remark\n"
    (out / "models.md").write_text(edited)
    with pytest.raises(InputError, match=r"models\.md was edited"):
        export_wiki(shop.place, out)
    shop.commit({"orders/models.py": None})
    assert export_wiki(shop.place, out).deleted == ["modules/orders.md"]
    assert ((out / "models.md").read_text(), (out / "modules/mine.md").exists()) == (edited, True)
    with pytest.raises(InputError, match=r"README\.md"):
        export_wiki(shop.place, shop.repo.path)
    assert shop.repo.git("status", "--porcelain") == ""


def test_a_repository_without_code_has_an_overview(workspace, tmp_path):
    repo = Repo(tmp_path / "empty")
    repo.commit({"notes.txt": "Soon."})
    assert [each.slug for each in wiki_index(indexed_place(workspace, repo)).pages] == ["overview"]


def test_the_command_lists_shows_refreshes_and_exports(still, tmp_path):
    cli = Cli(still.workspace.home, tmp_path)
    assert "modules/billing" in cli.ok("wiki").out
    assert "runs checkout. [Verified: web/app.py:" in cli.ok("wiki", "routes").out
    assert cli.json("wiki", "web/")["kind"] == "module"
    assert cli.json("wiki", "--refresh")["redone"] == []
    assert "README.md" in cli.json("wiki", "--export", "out")["written"]
    assert cli.run("wiki", "nothing").code == cli.run("wiki", "web", "--refresh").code == 2


def test_fields_that_refer_to_one_model_share_an_arrow():
    fields = [*((f"f{n}", "tree") for n in range(30)), ("leaf", "leaf")]
    tree = Model("m.py", 1, "Tree", "tree", "pydantic", None, False, fields)
    leaf = tree._replace(name="Leaf", id="leaf", fields=[])
    edges = models_page("shop", [tree, leaf])[0].diagram.edges
    assert [(x.target, x.text) for x in edges] == [("Tree", "f0 and 29 more"), ("Leaf", "leaf")]
