import pytest

from lorehouse.slack.messages import answer_message
from lorehouse.sources import add_repo
from lorehouse.syncing import sync
from tests.support.api import api_client
from tests.support.documents import Folder, pdf
from tests.support.git import Repo
from warehouse.answers.ask import ask
from warehouse.documents.mentions import documents_about
from warehouse.graph.queries.edges import Node
from warehouse.store.snapshot import Snapshot
from warehouse.tokens import create_token
from warehouse.workspace import Workspace

CART = """class Cart:
    item_count: int = 0
    def total(self): ...
class PriceList: ...
def apply_discount(): ...
def charge(): ...
def load_all(): ...
"""
CODE = {
    "src/shop/cart.py": CART,
    "src/shop/util.py": "def load_all(): ...\n",
    "tools/util.py": "",
    "tests/test_cart.py": "def apply_discount(): ...\n",
}
MEANINGS = {
    "We charge the Cart a total, then charge(s) follow.": [],
    "`total`, item_count, json.charge and load_all are unclear, as is util.py.": [],
    "Write to apply_discount@example.com, not to art.py or other/cart.py.": [],
    "Call apply_discount.": ["cart.py#apply_discount"],
    "Call **apply\\_discount**": ["cart.py#apply_discount"],
    "A PriceList, `charge` and total()": [
        "cart.py#Cart.total",
        "cart.py#PriceList",
        "cart.py#charge",
    ],
    "Cart#total and Cart.item_count": ["cart.py#Cart.item_count", "cart.py#Cart.total"],
    "shop.util.load_all": ["util.py#load_all"],
    "load_all is in shop/util.py:12.": ["util.py#", "util.py#load_all"],
    "cart.py::Cart::total": ["cart.py#", "cart.py#Cart.total"],
    "https://git.example/blob/main/src/shop/cart.py#L3": ["cart.py#"],
    'File "/srv/app/src/shop/cart.py", line 3': ["cart.py#"],
}


@pytest.fixture(scope="module")
def team(new_cli, tmp_path_factory):
    cli, base = new_cli(), tmp_path_factory.mktemp("team")
    workspace, repo = Workspace(cli.home), Repo(base / "shop")
    repo.commit(CODE)
    add_repo(workspace, str(repo.path))
    folder = Folder(workspace, base / "notes")
    folder.write({f"{n}.txt": text for n, text in enumerate(MEANINGS)})
    folder.write({"Refund policy.pdf": pdf("Welcome", "Refunds take nine days to arrive")})
    assert cli.run("add", "docs", str(folder.path), "--url", "https://wiki.example/").code == 0
    assert cli.run("sync").code == 0
    return cli, workspace, repo


@pytest.mark.parametrize(("number", "text"), list(enumerate(MEANINGS)))
def test_only_what_clearly_names_code_is_a_mention(team, number, text):
    sql = f"select target_id from mentions where path = '{number}.txt' order by all"
    found = [target for (target,) in Snapshot.newest(team[1]).rows(sql)]
    assert found == [f"shop:src/shop/{each}" for each in MEANINGS[text]]


def test_documents_about_a_symbol_come_before_those_about_its_file_and_stay_in_scope(team):
    symbols = [Node("shop", "src/shop/cart.py", "PriceList")]
    first, *others = documents_about(Snapshot.newest(team[1]), symbols)
    assert (first.path, first.line, first.url) == ("5.txt", 1, "https://wiki.example/5.txt")
    assert first.quote in MEANINGS and {each.path for each in others} == {
        "9.txt",
        "10.txt",
        "11.txt",
    }
    for scope in (["shop"], ["notes"]):
        assert documents_about(Snapshot.newest(team[1], scope), symbols) == []


def test_the_api_lists_documents_and_only_the_code_that_a_token_may_see(team):
    cli, workspace = team[:2]
    path = "/v1/documents?text=5.txt&source=notes"
    assert api_client(workspace).get(path).json() == cli.json("documents", "5.txt")
    scoped = api_client(workspace, create_token(workspace, "notes-only", ["notes"]))
    assert [each["mentions"] for each in scoped.get(path).json()["documents"]] == [[]]


def test_the_command_line_lists_cites_and_links_documents(team):
    cli = team[0]
    assert "mentions Cart.total, PriceList, charge" in cli.run("documents", "5.txt").out
    assert "https://wiki.example/5.txt" in cli.run("symbol", "PriceList").out
    for command in ("ask", "search"):
        out = cli.run(command, "how many days do refunds take").out
        assert "Refund policy > Page 2  notes: Refund policy.pdf" in out
        assert "https://wiki.example/Refund%20policy.pdf" in out
    assert "cannot read the folder" in cli.run("add", "docs", "/no/such/folder").error


def test_slack_cites_a_document_by_title_and_page(team):
    message = answer_message(ask(team[1], "how many days do refunds take"), [])
    link = "<https://wiki.example/Refund%20policy.pdf|Refund policy &gt; Page 2> in notes"
    assert link in str(message.blocks)


def test_mentions_follow_the_code_and_the_repository_that_a_source_is_about(workspace, tmp_path):
    folder, repos = Folder(workspace, tmp_path / "notes"), [Repo(tmp_path / n) for n in "ab"]
    folder.pull({"a.md": "See apply_discount."})

    def targets():
        return Snapshot.newest(workspace).rows("select target_id from mentions")

    for repo in repos:
        repo.commit({f"{repo.path.name}.py": "def apply_discount(): ...\n"})
        sync(workspace, [add_repo(workspace, str(repo.path))])
        assert targets() == ([("a:a.py#apply_discount",)] if repo is repos[0] else [])
    folder.configure(repo="b")
    folder.pull()
    assert targets() == [("b:b.py#apply_discount",)]
