"""A small indexed project on a branch, for the tests of `select` and its HTTP route."""

import os

from connectors.staging import stage_repo
from lorehouse.sources import add_repo
from tests.support.git import Repo
from warehouse.repos.steps import publish_graph
from warehouse.store.source import SourceStore

FILES = {
    ".gitignore": "__pycache__\n.pytest_cache\n",
    "cart.py": "def total(prices):\n    return sum(prices)\n",
    "post.py": "def stamp():\n    return 1\n",
    "tests/test_cart.py": "import cart\n\ndef test_total():\n    assert cart.total([1, 2]) == 3\n",
    "tests/test_post.py": "import post\n\ndef test_stamp():\n    assert post.stamp() == 1\n",
}
BROKEN_CART = {"cart.py": "def total(prices):\n    return max(prices)\n"}
COMMENTED_CART = {"cart.py": f"# Adds up.\n{FILES['cart.py']}"}


def indexed_project(workspace, folder):
    """The source "shop", indexed at main without Dagster."""
    repo = Repo(folder)
    repo.commit(FILES)
    store = SourceStore(workspace, add_repo(workspace, str(folder)))
    with store.lock():
        stage_repo(store)
        publish_graph(store)
    repo.git("checkout", "--quiet", "-b", "change")
    return repo


def outside_ci():
    prefixes = ("BUILDKITE", "GITHUB_", "LOREHOUSE_URL", "LOREHOUSE_TOKEN")
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}
