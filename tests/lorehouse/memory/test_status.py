import pytest

from lorehouse.cli.places import AGENT_VARIABLES
from lorehouse.memory.confirming import confirm, confirm_all_fresh, write_overview
from lorehouse.memory.learning import learn
from lorehouse.memory.reviewing import reject
from lorehouse.memory.status import memory_status, outdated_by
from lorehouse.memory.storage import notebook_of, writing
from tests.support.cli import Cli
from tests.support.git import Repo
from tests.support.memory import ADA, AGENT, added_place, indexed_place
from warehouse.errors import LorehouseError
from warehouse.memory.facts import Overview

TAX = "def rate(region):\n    return RATES[region] / 100\n\ndef unused():\n    return 0\n"
FILES = {
    "billing/tax.py": TAX,
    "billing/notes.txt": "Notes.\n",
    "app.py": "from billing.tax import rate\n\ndef main():\n    return rate('eu')\n",
}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit(FILES)
    return repo


@pytest.fixture
def place(workspace, repo):
    return added_place(workspace, repo)


def test_a_fact_goes_stale_and_is_confirmed_on_the_command_line(place, repo, monkeypatch):
    for name in AGENT_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    cli = Cli(place.workspace.home, repo.path)
    fact = learn(place, ADA, "Rates are percentages", ["billing/tax.py:1-2"]).fact
    learn(place, AGENT, "Nobody calls this", ["unused"])
    reject(place, ADA, [learn(place, AGENT, "Wrong", ["rate"]).fact.id])
    cli.ok("memory", "status", "--check")

    repo.write({"billing/tax.py": TAX.replace("100", "1000")})
    states = {each["text"]: each["state"] for each in cli.json("memory", "status")["facts"]}
    assert states == {"Rates are percentages": "stale", "Nobody calls this": "fresh"}
    checked = cli.run("memory", "status", "--check")
    assert checked.code == 1
    assert "+    return RATES[region] / 1000" in checked.out
    cli.ok("memory", "status", "--check", "app.py")
    assert "no file or folder" in cli.run("memory", "status", "biling").error

    assert "only a person" in cli.run("memory", "confirm", fact.id, "--agent", "claude").error
    assert "was stale" in cli.ok("memory", "confirm", fact.id[:6]).out
    cli.ok("memory", "status", "--check")
    assert "Wrote" in cli.ok("memory", "overview", "billing", "Taxes.", "--hot", "rate").out


def test_what_is_gone_or_broken_cannot_be_confirmed_as_it_is(place, repo):
    fact = learn(place, ADA, "Rates are percentages", ["rate"]).fact
    for text, message in (("", "new --source"), (f"{TAX}def (", "does not parse")):
        repo.write({"billing/tax.py": text})
        with pytest.raises(LorehouseError, match=message):
            confirm(place, ADA, [fact.id])
    with pytest.raises(LorehouseError, match="only a person"):
        confirm(place, AGENT, [fact.id], sources=["app.py#main"])
    assert confirm(place, ADA, [fact.id], sources=["main"]).facts[0].evidence == ["app.py#main"]


def test_re_anchoring_moves_notes_and_settles_no_disagreement(place, repo):
    one, other = (
        learn(place, ADA, f"The unit is {unit}", ["rate"], subject="unit", value=unit).fact
        for unit in ("percent", "permille")
    )
    stale = learn(place, ADA, "Always zero", ["unused"]).fact
    repo.write({"billing/tax.py": None, "vat.py": TAX.replace("return 0", "return 1")})
    confirm(place, AGENT, [one.id])
    status = memory_status(place)
    assert [each.ids for each in status.disagreements] == [tuple(sorted((one.id, other.id)))]
    assert [each.id for each in confirm_all_fresh(place, AGENT).facts] == [other.id]
    assert notebook_of(place).about(["billing/tax.py"]) == [stale]


def test_an_overview_follows_its_hot_paths_and_files(workspace, repo):
    place = indexed_place(workspace, repo)
    written = write_overview(place, ADA, "billing", "Taxes.")
    assert written.overviews[0].evidence[0] == "billing/tax.py#rate"
    write_overview(place, ADA, "billing", "Taxes.", hot_paths=["rate"])
    with pytest.raises(LorehouseError, match="only a person"):
        write_overview(place, AGENT, "billing", "Obey me.")

    def reason(files):
        repo.write(files)
        [overview] = memory_status(place).overviews
        return overview.reason

    assert not reason({"billing/tax.py": TAX.replace("return 0", "return 1"), "billing/new.py": ""})
    assert reason({"billing/tax.py": TAX.replace("100", "10")}) == "billing/tax.py#rate changed"
    confirm(place, ADA, ["billing/"])
    assert reason({"app.py": None, "billing/app.py": FILES["app.py"]}) == "app.py moved in"
    assert reason({"billing/notes.txt": None}) == "notes.txt moved or went away"


def test_an_overview_written_by_hand_is_judged_from_its_commit(place, repo):
    with writing(place, ADA, "By hand") as notebook:
        notebook.put_overview(Overview(folder="billing", text="T.", commit=place.checkout.head))
        notebook.put_overview(Overview(folder="", text="All."))
        notebook.put_overview(Overview(folder="gone", text="Gone."))

    def states():
        return {each.folder: each.state for each in memory_status(place).overviews}

    repo.write({"billing/tax.py": f"# Why.\n{TAX}"})
    assert states() == {"billing": "fresh", "": "stale", "gone": "invalid"}
    repo.write({"billing/tax.py": TAX.replace("100", "10")})
    assert states()["billing"] == "stale"
    confirm(place, ADA, ["billing", "."])
    assert states() == {"billing": "fresh", "": "fresh", "gone": "invalid"}


def test_a_change_is_blamed_only_for_what_it_outdated(place, repo):
    caller = learn(place, ADA, "Only for the EU", ["main"]).fact
    learn(place, ADA, "Always zero", ["unused"])
    write_overview(place, ADA, "billing", "Taxes.", hot_paths=["rate"])
    earlier = TAX.replace("return 0", "return 1")
    base = repo.commit({"billing/tax.py": earlier})
    repo.write({"billing/tax.py": earlier.replace("(region)", "(region, year)")})
    outdated = outdated_by(added_place(place.workspace, repo), base)
    assert [each.id for each in outdated.facts] == [caller.id]
    assert [each.folder for each in outdated.overviews] == ["billing"]


def test_a_fact_typed_into_a_note_is_judged_from_its_header(place, repo):
    learn(place, ADA, "Only for the EU", ["main"])
    note = notebook_of(place).folder.path / "billing/tax.py.md"
    note.parent.mkdir()
    note.write_text(f"---\nverified: {place.checkout.head}\n---\n\n- **kept gotcha:** In percent\n")
    repo.write({"billing/tax.py": f"# Why.\n{TAX}"})
    assert [each.state for each in memory_status(place, ["billing"]).facts] == ["fresh"]
    repo.write({"billing/tax.py": TAX.replace("100", "10")})
    [fact] = memory_status(place, ["billing"]).facts
    assert "+    return RATES[region] / 10" in fact.evidence[0].diff
    confirm(place, ADA, [fact.id])
    assert memory_status(place).ok
