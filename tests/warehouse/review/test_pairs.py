import random

import msgspec
import pytest

from tests.support.breaking import change_of, index
from warehouse.review.order import merge_order
from warehouse.review.pairs import Footprint, Use, clashes, footprint_of
from warehouse.workspace import Workspace

FILES = {
    "a.py": "def price(x):\n    return 1\n",
    "b.py": "def tax():\n    return 2\n",
    "c.py": "from b import tax\n\n\ndef pay():\n    return tax()\n",
}
EDITS = {
    "signature": {"a.py": "def price(x, y):\n    return 1\n"},
    "new call": {"b.py": "from a import price\n\n\ndef tax():\n    return price(1)\n"},
    "call back": {"a.py": "from b import tax\n\n\ndef price(x):\n    return tax()\n"},
    "old call": {"c.py": FILES["c.py"].replace("return tax()", "return tax() + 1")},
}


@pytest.fixture(scope="module")
def prints(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    index(workspace, app=FILES)
    found = {x: footprint_of(change_of(workspace, FILES, edits)) for x, edits in EDITS.items()}
    return msgspec.json.decode(msgspec.json.encode(found), type=dict[str, Footprint])


def test_a_new_call_waits_for_the_change_of_what_it_calls(prints):
    found = clashes({"#1": prints["new call"], "#2": prints["signature"], "#3": prints["old call"]})
    assert [each.label for each in found.order] == ["#2", "#1", "#3"]
    assert "newly uses price" in found.order[1].reasons[0]
    assert {x: [each.path for each in found.findings[x]] for x in found.findings} == {
        "#1": ["b.py"],
        "#2": ["a.py"],
        "#3": [],
    }


def test_both_changes_of_one_symbol_are_told(prints):
    found = clashes({"#10": prints["signature"], "#9": prints["call back"]})
    assert [each.title for each in found.findings["#9"]] == ["#10 changes the signature of price"]
    assert [each.title for each in found.findings["#10"]] == ["#9 changes price"]
    assert found.order[1].reasons == ["#9 also changes price: rebase on it"]


def test_changes_that_wait_for_each_other_are_a_cycle(prints):
    assert clashes({"#1": prints["new call"], "#2": prints["call back"]}).cycles == [["#1", "#2"]]


def test_another_repository_is_named_only_in_evidence(prints):
    other = Footprint("secret", new_uses={"app:a.py#price": Use("hidden.py", 1)})
    (found,) = clashes({"#1": prints["signature"], "secret#2": other}).findings["#1"]
    assert [each.source for each in found.evidence] == ["secret", "app"]
    assert "secret" not in found.title + found.task


def test_every_wait_outside_a_cycle_is_kept():
    chance = random.Random(1)
    for _ in range(200):
        waits = {tuple(chance.sample("abcdef", 2)) for _ in range(chance.randrange(8))}
        order, cycles = merge_order("abcdef", waits)
        assert sorted(order) == list("abcdef")
        for later, first in waits:
            is_in_cycle = any({later, first} <= set(each) for each in cycles)
            assert is_in_cycle or order.index(first) < order.index(later)
