import shutil

import pytest
from msgspec.structs import replace

from connectors.git.repository import find_checkout
from lorehouse.memory.branches import (
    branch_of,
    discard_branch,
    merge_branch,
    open_branch,
    refresh_branch,
)
from lorehouse.memory.place import Place
from lorehouse.memory.shelves import Shelf
from lorehouse.memory.storage import notebook_of
from tests.support.memory import indexed_place, make_fact, save, texts
from warehouse.errors import InputError

CENTS = make_fact("Prices are in cents.", "shop/cart.py")


@pytest.fixture
def team(workspace, shop):
    return indexed_place(workspace, shop)


@pytest.fixture
def branched(team, shop, tmp_path):
    def branch(name):
        shop.git("worktree", "add", "--quiet", "--detach", str(tmp_path / name))
        place = Place(team.workspace, "shop", find_checkout(tmp_path / name))
        open_branch(place, name)
        return place

    return branch


def test_a_branch_is_private_and_sees_the_team_when_refreshed(team, branched):
    save(team, CENTS)
    mine = branched("feature/one")
    save(mine, make_fact("Mine.", "shop/cart.py"))
    save(team, make_fact("Later.", "shop/cart.py"))
    assert (branch_of(mine), branch_of(team)) == ("feature/one", None)
    assert texts(mine) == ["Mine.", CENTS.text]

    assert refresh_branch(mine).added == 1
    assert texts(mine) == ["Later.", "Mine.", CENTS.text]
    with pytest.raises(InputError, match="is paired with"):
        open_branch(team, "feature/one")

    discard_branch(team.workspace, "shop", "feature/one")
    assert texts(mine) == texts(team) == ["Later.", CENTS.text]
    assert Shelf(team.workspace, "shop").branches() == []


def test_a_merge_of_two_branches_loses_no_fact(team, branched):
    save(team, CENTS)
    one, two = branched("one"), branched("two")
    save(one, replace(CENTS, text="Prices are in pence."), make_fact("One.", "shop/cart.py"))
    save(two, replace(CENTS, text="Prices are in yen."), make_fact("Two.", "shop/cart.py"))
    (notebook_of(two).folder.path / "decisions.md").write_text("- By hand.\n")

    assert merge_branch(team.workspace, "shop", "one").contradictions == ()
    [rival] = merge_branch(team.workspace, "shop", "two").contradictions

    assert texts(team) == ["By hand.", "One.", "Prices are in pence.", "Prices are in yen.", "Two."]
    assert notebook_of(team).fact(rival).contradicts == (CENTS.id,)
    assert not notebook_of(team).problems()


def test_a_branch_of_an_empty_memory_merges_even_without_its_folder(team, branched):
    mine = branched("one")
    save(mine, CENTS)
    save(team, make_fact("Unrelated."))
    shutil.rmtree(notebook_of(mine).folder.path)
    merge_branch(team.workspace, "shop", "one")
    assert texts(team) == [CENTS.text, "Unrelated."]
