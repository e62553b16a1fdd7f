"""A question costs nothing for a repository that it does not touch."""

import shutil

import pytest

from tests.support.trees import store_files
from warehouse.errors import DamagedError
from warehouse.graph.queries.graph import Graph
from warehouse.graph.queries.impact import impact
from warehouse.graph.queries.neighbours import callees, callers
from warehouse.repos.crossing import update_cross_links
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore

REPOS = {
    "money": {
        "pyproject.toml": "[project]\nname = 'money'\n",
        "money/__init__.py": "def cents(x): return x\ndef total(x): return cents(x)\n",
    },
    "shop": {
        "shop/cart.py": "from money import cents\ndef price(): return cents(1)\n",
        "tests/test_cart.py": "from shop.cart import price\ndef test_price(): price()\n",
    },
    "blog": {"blog/posts.py": "def cents(): ...\ndef show(): cents()\n"},
}


@pytest.fixture
def without_files_of(workspace):
    for name, files in REPOS.items():
        store_files(workspace, files, name)
    update_cross_links(workspace)

    def graph(lost, asked):
        shutil.rmtree(SourceStore(workspace, lost).data_dir)
        return Graph(Snapshot.newest(workspace), [asked])

    return graph


def test_callers_and_callees_cross_repositories_and_open_no_other(without_files_of):
    graph = without_files_of("blog", "money")
    assert {site.caller for site in callers(graph, "cents").resolved} == {"total", "price"}
    assert [site.target_path for site in callees(graph, "shop:price").resolved] == [
        "money/__init__.py"
    ]


def test_a_walk_crosses_repositories_and_opens_no_other(without_files_of):
    found = impact(without_files_of("blog", "money"), "cents")
    assert "test_price" in [each.symbol.name for each in found.tests.resolved]
    assert {(x.repo, x.fan_in, x.test_files) for x in found.hotspots} == {
        ("money", 1, 0),
        ("shop", 0, 1),
    }


def test_a_damaged_repository_that_calls_is_not_passed_over(without_files_of):
    with pytest.raises(DamagedError):
        callers(without_files_of("shop", "money"), "cents")
