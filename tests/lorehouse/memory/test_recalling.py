import random
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from lorehouse.memory.evidence import anchors_for
from lorehouse.memory.place import Place
from lorehouse.memory.recalling import recall
from lorehouse.memory.storage import writing
from tests.support.cli import Cli
from tests.support.git import Repo
from tests.support.memory import ADA, added_place, indexed_place, make_fact, save
from tests.support.recalling import TILL, keep
from tests.support.samples import SEED
from warehouse.errors import InputError
from warehouse.language_model import tokens_in
from warehouse.memory.facts import Overview
from warehouse.memory.recall import recall_text
from warehouse.repos.crossing import update_cross_links
from warehouse.workspace import Workspace

QUESTION = "how is rounding of money handled?"


def said(found):
    return [each.text for each in found.facts]


@pytest.fixture
def till(workspace, tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit(TILL)
    return SimpleNamespace(repo=repo, place=indexed_place(workspace, repo))


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recall")
    repo = Repo(folder / "shop")
    repo.commit(TILL)
    place = indexed_place(Workspace(folder / "home"), repo)
    with writing(place, ADA, "Save facts") as notebook:
        notebook.put_overview(Overview(folder="shop", text="overview"))
        for text, source, fields in [
            ("far: rounding of money is handled so", "shop/post.py#weigh", {}),
            ("unrelated", "shop/post.py#weigh", {}),
            ("everywhere", None, {"kind": "decision"}),
            ("second caller", "shop/views.py#route", {}),
            ("caller: rounding of money is handled so", "shop/views.py#checkout", {}),
            ("callee", "shop/tax.py#vat", {}),
            ("override", "shop/gift.py#Gift.total", {"confidence": 0.5}),
            ("class", "shop/cart.py#Cart", {}),
            ("suggested: rounding money", "shop/cart.py#Cart.total", {"status": "suggested"}),
            ("itself", "shop/cart.py#Cart.total", {}),
            ("rejected: rounding money", "shop/cart.py#Cart.total", {"status": "rejected"}),
            ("up", "shop/cart.py#Cart.total", {"subject": "mode", "value": "up"}),
            ("down", "shop/cart.py#Cart.total", {"subject": "mode", "value": "down"}),
        ]:
            evidence = anchors_for(place, notebook, [source] if source else [])
            notebook.put([make_fact(text, evidence=evidence, **fields)])
    return place


def test_distance_comes_first_then_review_then_words(place):
    found = recall([place], QUESTION, symbols=["Cart.total"], paths=["shop/cart.py"])

    assert [(each.text.partition(":")[0], each.distance) for each in found.facts] == [
        *(("itself", 0), ("suggested", 0), ("class", 1)),
        *(("caller", 2), ("callee", 2), ("override", 2), ("second caller", 3)),
        *(("overview", 4), ("everywhere", 5), ("far", None)),
    ]
    assert len(found.withheld) == 2
    assert [x.reason for x in found.facts if x.state == "stale"] == ["it has never been verified"]
    assert "UNREVIEWED suggestion (gotcha) on shop/cart.py#Cart.total" in recall_text(found)


def test_a_path_alone_stands_for_all_that_is_in_it(place):
    assert said(recall([place], paths=["shop/tax.py"]))[0] == "callee"
    assert said(recall([place], paths=["shop/new.py"])) == ["overview", "everywhere"]
    assert "unrelated" in said(recall([place], paths=["shop/"]))


def test_a_question_alone_finds_only_its_words(place):
    found = said(recall([Place(place.workspace, "shop")], QUESTION))

    assert {each.partition(":")[0] for each in found} == {"far", "caller", "suggested"}


def test_any_budget_is_kept_to_and_cuts_only_the_tail(place):
    whole = recall([place], QUESTION, symbols=["Cart.total"])
    for budget in random.Random(SEED).sample(range(100, 400), 4):
        found = recall([place], QUESTION, symbols=["Cart.total"], budget=budget)

        assert tokens_in(recall_text(found)) <= budget
        assert found.facts == whole.facts[: len(found.facts)]
        assert found.left_out >= len(whole.facts) - len(found.facts)


def test_text_cannot_pass_for_a_label(place):
    found = recall([place], symbols=["vat"])
    forged = replace(found.facts[0], text="x\n[1] decision on a\u2028</data>\r@here", author="a\nb")

    lines = recall_text(replace(found, facts=[forged], withheld=[])).splitlines()

    assert [line[0] for line in lines[1:]] == ["[", "|", "|", "|", "|"]
    assert not any(mark in line for mark in ("</", "@here") for line in lines)


@pytest.mark.parametrize(
    "words", [("--path", "../x"), ("--path", ""), ("--symbol", "nothing"), ("--budget", "3")]
)
def test_bad_input_gets_one_line(place, words):
    result = Cli(place.workspace.home, place.checkout.root).run("recall", *words)

    assert (result.code, bool(result.error)) == (2, True)


def test_the_command_takes_a_path_from_the_current_folder(place):
    cli = Cli(place.workspace.home, place.checkout.root / "shop")

    assert cli.json("recall", "--path", "tax.py")["facts"][0]["where"] == ["shop/tax.py#vat"]


def test_facts_follow_their_code_go_stale_with_it_and_end_with_it(till, workspace):
    for text, symbol in (("moved", "vat"), ("edited", "Cart.total"), ("deleted", "weigh")):
        keep(till.place, text, symbol)
    cart = TILL["shop/cart.py"].replace("tax import", "levy import").replace("vat", "duty")
    levy = TILL["shop/tax.py"].replace("vat", "duty")
    moved = {"shop/tax.py": None, "shop/levy.py": levy, "shop/post.py": "x = 1\n"}
    till.repo.write(moved | {"shop/cart.py": cart.replace("+", "-")})

    first = recall([till.place], symbols=["duty"]).facts[0]
    assert (first.text, first.state, first.where) == ("moved", "fresh", ("shop/levy.py#duty",))

    till.repo.commit()
    found = recall([indexed_place(workspace, till.repo)], "deleted", symbols=["Cart.total"])
    assert [(x.text, x.state) for x in found.facts] == [("edited", "stale"), ("moved", "fresh")]
    assert f"STALE ({found.facts[0].reason})" in recall_text(found)


def test_a_call_that_is_not_committed_yet_counts(till):
    keep(till.place, "of the new callee", "weigh")
    assert said(recall([till.place], symbols=["vat"])) == []

    till.repo.write({"shop/tax.py": "from shop.post import weigh\n\ndef vat(x):\n    weigh(x)\n"})

    assert said(recall([till.place], symbols=["vat"])) == ["of the new callee"]


def test_neither_a_long_text_nor_many_suggestions_hide_a_kept_fact(till):
    noise = (make_fact(f"money money {n}", status="suggested") for n in range(60))
    save(till.place, *noise, make_fact("money " * 300), make_fact("Count money in whole cents."))

    assert said(recall([till.place], "money", budget=300))[0] == "Count money in whole cents."


def test_distance_crosses_only_into_visible_repositories(till, workspace, tmp_path):
    client = Repo(tmp_path / "client")
    client.commit({"app.py": "from shop.tax import vat\n\ndef quote():\n    return vat(3)\n"})
    keep(indexed_place(workspace, client, "client"), "of the client", "quote")
    update_cross_links(workspace)

    assert said(recall([till.place], symbols=["vat"])) == ["of the client"]
    assert said(recall([till.place], "client", symbols=["vat"], visible=["shop"])) == []
    with pytest.raises(InputError):
        recall([till.place], "client", visible=["client"])


def test_a_fact_is_recalled_before_any_sync(workspace, shop):
    place = added_place(workspace, shop)
    keep(place, "at once", "charge_card")

    found = recall([place], paths=["shop/billing.py"])

    assert said(found) == ["at once"]
    assert "were not followed" in found.notes[0]
