"""The time that selections save, from the request that selects to the plot."""

from tests.support.api import api_client
from tests.support.builds import build, results, store_builds
from tests.support.git import Repo
from tests.support.memory import indexed_place
from tests.support.pages import browser, words
from warehouse.selection.savings import savings

CART = "def add():\n    return 1\n\ndef drop():\n    return 2\n"
TESTS = "from cart import add, drop\n\ndef test_add():\n    add()\n\ndef test_drop():\n    drop()\n"


def test_only_time_that_a_runner_was_spared_is_plotted(workspace, tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit({"cart.py": CART, "tests/test_cart.py": TESTS})
    base = indexed_place(workspace, repo, "app").checkout.head
    api, client = api_client(workspace), browser(workspace, needs_tokens=False)

    def select(old, new, query="format=pytest"):
        (repo.path / "cart.py").write_text(CART.replace(old, new))
        diff = repo.git("diff").rstrip("\n") + "\n"
        assert api.post(f"/v1/select?{query}", json={"base": base, "diff": diff}).is_success

    select("1", "3", "format=json")
    assert "No tests have been selected yet" in words(client.get("/"))
    select("1", "3")
    assert "No build has timed these tests" in words(client.get("/"))

    store_builds(workspace, build(1, results(test_add=10, test_drop=30), commit=base))
    for shard in ("1/2", "2/2"):
        select("1", "3", f"format=pytest&shard={shard}")
    select("return", "yield", "format=pytest&budget=15s")

    saved = savings(workspace)
    assert [(x.suite_seconds, x.saved_seconds) for x in saved.timed] == [(40, 30), (40, 0)]
    page = client.get("/")
    assert "30s test time saved" in words(page) and page.text.count('<rect class="saved"') == 2
    assert not savings(workspace, ["app"]).timed
