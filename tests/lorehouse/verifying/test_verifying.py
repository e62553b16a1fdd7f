from types import SimpleNamespace

import pytest

from lorehouse.findings.deciding import suppress
from lorehouse.memory.reviewing import FactEdit, edit
from lorehouse.memory.storage import notebook_of
from lorehouse.review.reviewing import review_change
from lorehouse.review.text import behaviour
from lorehouse.verifying.changes import verify_change
from tests.support.agents import in_process
from tests.support.cli import Cli
from tests.support.git import Repo
from tests.support.memory import ADA, indexed_place
from warehouse.errors import InputError
from warehouse.workspace import Workspace

OLD_TOKEN, NEW_TOKEN = (f"ghp_{start}1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8" for start in "ab")
PRICES = f"""\
from shop.maths import double
from shop.rates import rate

LIMIT = 3

def renamed(cart, log):
    total = sum(item.price for item in cart)
    log.write(total)
    return total

def inlined(n: int):
    return double(n)

def off_by_one(n: int):
    return n > 10

def capped(n: int):
    return min(n, LIMIT)

def token():
    return "{OLD_TOKEN}"

def taxed(n: int):
    price = n * rate()
    return price

def untouched(n: int):
    return n

def dropped():
    return 1
"""
EDITS = {
    "total": "amount",
    "return double(n)": "return n + n",
    "n > 10": "n >= 10",
    "LIMIT = 3": "LIMIT = 4",
    OLD_TOKEN: NEW_TOKEN,
    "    price = n * rate()\n    return price": "    cost = n * rate()\n    return cost",
    "def dropped": "def fresh",
}
FILES = {
    "shop/__init__.py": "",
    "shop/prices.py": PRICES,
    "shop/maths.py": "def double(n: int):\n    return 2 * n\n",
    "shop/rates.py": "from shop.law import VAT\n\ndef rate():\n    return VAT\n",
    "shop/law.py": "VAT = 20\n",
}


def edited(text):
    for old, new in EDITS.items():
        text = text.replace(old, new)
    return text


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verified")
    workspace, repo = Workspace(folder / "home"), Repo(folder / "shop")
    base = repo.commit(FILES)
    place = indexed_place(workspace, repo)
    repo.write({"shop/prices.py": edited(PRICES), "shop/law.py": "VAT = 21\n", "notes.txt": "x"})
    found = verify_change(place, base, remember=True)
    by_name = {each.name: each for each in found.functions}
    return SimpleNamespace(**locals(), cli=Cli(workspace.home, repo.path))


def test_each_touched_function_gets_a_verdict_and_the_rest_is_named(shop):
    verdicts = {name: each.verdict for name, each in shop.by_name.items()}
    assert verdicts.keys() == {"renamed", "inlined", "off_by_one", "capped", "token", "taxed"}
    assert (verdicts["renamed"], verdicts["inlined"]) == ("proved", "proved")
    assert shop.by_name["off_by_one"].difference.input == {"n": "10"}
    assert {(each.name or each.path, each.reason) for each in shop.found.unchecked} >= {
        ("dropped", "removed"),
        ("fresh", "added"),
        ("notes.txt", "not code"),
        ("LIMIT", "changed, and is no function"),
    }


def test_a_changed_constant_spoils_a_proof_even_through_an_unchanged_file(shop):
    assert shop.by_name["capped"].verdict in ("differs", "unknown")
    assert shop.by_name["taxed"].verdict in ("differs", "unknown")


def test_a_changed_secret_is_a_difference_that_is_not_repeated(shop):
    assert shop.by_name["token"].verdict == "differs"
    said = repr(shop.found) + repr(notebook_of(shop.place).about(["shop/prices.py"]))
    assert OLD_TOKEN not in said and NEW_TOKEN not in said


def test_verdicts_become_one_fact_a_function_that_nobody_can_edit(shop):
    verify_change(shop.place, shop.base, function="renamed", remember=True)
    facts = notebook_of(shop.place).about(["shop/prices.py"])
    [fact] = [each for each in facts if each.evidence[0].symbol == "renamed"]
    assert (fact.kind, fact.status) == ("verdict", "kept")
    assert f"proved to behave as it did at {shop.base[:7]}" in fact.text
    with pytest.raises(InputError, match="is a verdict"):
        edit(shop.place, ADA, [fact.id], FactEdit(text="It differs."))


def test_a_review_shows_the_verdicts_whatever_the_team_has_decided(shop):
    with pytest.raises(InputError, match="no rule"):
        suppress(shop.place, "differs", ADA)
    review = review_change(shop.place, shop.base)
    assert "memory" not in {each.rule for each in review.findings}
    assert any(x.startswith("- differs: off_by_one: with n = 10;") for x in behaviour(review))


def test_an_agent_gets_the_input_that_differs(shop):
    with in_process(shop.workspace, shop.repo.path) as agent:
        assert "| with n = 10" in agent.ok("verify", base=shop.base, function="off_by_one")
        assert "it is added" in agent.error("verify", base=shop.base, function="fresh")


def test_only_check_turns_a_difference_into_a_failure(shop):
    words = ("verify", "--base", shop.base, "--no-remember", "--function")
    assert "1 differs" in shop.cli.ok(*words, "off_by_one").out
    assert shop.cli.run(*words, "off_by_one", "--check").code == 1


def test_two_files_need_no_workspace_and_none_of_their_code_runs(tmp_path):
    cli, trace = Cli(tmp_path / "home", tmp_path), tmp_path / "ran"
    for name, body in {"old.py": "n * 2", "new.py": "n + n"}.items():
        text = f"open({str(trace)!r}, 'w')\n\ndef f(n: int):\n    return {body}\n"
        (tmp_path / name).write_text(text)
    [found] = cli.json("verify", "old.py", "new.py", "--check")["functions"]
    assert (found["name"], found["verdict"]) == ("f", "proved")
    assert not trace.exists() and not cli.home.exists()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["a.py"], "give both"),
        (["a.py", "gone.py"], "gone.py cannot be read"),
        (["a.py", "a.go"], "different languages"),
        (["a.rb", "a.rb"], "is in none of"),
        (["a.py", "a.py", "--function", "g"], "function named g"),
        (["a.py", "a.py", "--base", "main"], "not both"),
        (["a.py", "a.py", "--seconds", "nan"], "--seconds"),
    ],
)
def test_bad_input_gets_a_clear_error(tmp_path, words, complaint):
    for name in ("a.py", "a.go", "a.rb"):
        (tmp_path / name).write_text("def f():\n    pass\n")
    result = Cli(tmp_path / "home", tmp_path).run("verify", *words)
    assert result.code == 2 and complaint in result.error
