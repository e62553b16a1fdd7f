import pytest

from lorehouse.memory import reviewing
from lorehouse.memory.learning import learn, remember
from lorehouse.memory.listing import list_facts
from lorehouse.memory.place import Place
from lorehouse.memory.reviewing import FactEdit
from lorehouse.memory.storage import notebook_of
from tests.support.memory import ADA, AGENT, added_place, indexed_place, texts
from tests.support.samples import SHOP
from warehouse.errors import InputError
from warehouse.memory.checking import NotAPersonError

CHARGE = ["shop/billing.py:1-3"]


@pytest.fixture
def place(workspace, shop):
    return added_place(workspace, shop)


def withheld(place):
    return sorted(each.fact.text for each in list_facts(place, disputed=True).facts)


def test_an_agent_cannot_change_what_a_person_decided_by_repeating_it(place):
    other = remember(place, ADA, "Use cents").fact
    first = learn(place, AGENT, "It retries twice.", CHARGE).fact
    again = learn(place, AGENT, "it retries twice", ["charge_card"], confidence=1)
    assert (again.outcome, again.fact.id) == ("folded", first.id)
    assert (again.fact.status, again.fact.confidence) == ("suggested", first.confidence)

    change = FactEdit(text="It retries once", subject="retries", value="1")
    [kept] = reviewing.edit(place, ADA, [first.id], change).facts
    for text in ("It retries twice", "It retries once"):
        again = learn(place, AGENT, text, CHARGE, kind="gotcha", contradicts=[other.id])
        assert again.fact == kept and "not recorded" in again.notes[-1]

    [rejected] = reviewing.reject(place, ADA, [first.id]).facts
    wider = [*CHARGE, "README.md"]
    assert learn(place, AGENT, kept.text, wider).fact == rejected
    assert learn(place, ADA, kept.text, CHARGE, subject="retries", value="1").fact.status == "kept"
    assert texts(place) == ["It retries once", "Use cents"]


def test_only_a_person_decides(place):
    ids = [remember(place, AGENT, "Use cents").fact.id]
    version = notebook_of(place).version()
    for attempt in (
        lambda: reviewing.keep(place, AGENT, ids),
        lambda: reviewing.reject(place, AGENT, ids),
        lambda: reviewing.edit(place, AGENT, ids, FactEdit(text="Use floats")),
        lambda: reviewing.decide(place, AGENT, ids[0], both=True),
    ):
        with pytest.raises(NotAPersonError):
            attempt()
    with pytest.raises(InputError, match="no fact"):
        reviewing.keep(place, ADA, [*ids, "zzz"])
    with pytest.raises(reviewing.OvertakenError):
        reviewing.keep(place, ADA, ids, seen="something else")
    assert notebook_of(place).version() == version


def test_a_disagreement_lasts_until_it_is_decided(place):
    short = learn(place, ADA, "The timeout is 30 s", CHARGE).fact
    long = learn(place, AGENT, "The timeout is 60 s", CHARGE)
    assert long.rivals == [short]
    assert reviewing.keep(place, ADA, [long.fact.id]).withheld == {long.fact.id: [short.id]}
    reviewing.decide(place, ADA, short.id, both=True)
    assert withheld(place) == []

    reviewing.edit(place, ADA, [short.id], FactEdit(text="The timeout is 45 s"))
    assert withheld(place) == ["The timeout is 45 s", "The timeout is 60 s"]
    decided = reviewing.decide(place, ADA, long.fact.id)
    assert [fact.status for fact in decided.facts] == ["kept", "rejected"] and not withheld(place)
    with pytest.raises(InputError, match="nothing disagrees"):
        reviewing.decide(place, ADA, long.fact.id)


def test_repeating_a_contradiction_does_not_settle_it(place):
    cents = remember(place, ADA, "Use cents").fact
    remember(place, AGENT, "Use floats", contradicts=[cents.id[:5]])
    assert remember(place, ADA, "Use floats").rivals == [cents]
    with pytest.raises(InputError, match="cannot also contradict"):
        remember(place, ADA, "Use cents.", contradicts=[cents.id])


def test_repeats_and_rivals_are_found_after_their_code_has_moved(place, workspace, shop):
    first = learn(place, ADA, "The timeout is 30 s", CHARGE).fact
    shop.commit({"shop/billing.py": None, "shop/pay.py": SHOP["shop/billing.py"]})
    place = added_place(workspace, shop)
    assert learn(place, AGENT, first.text, ["shop/pay.py:1-3"]).fact.id == first.id
    assert learn(place, AGENT, "The timeout is 9 s", ["shop/pay.py:1-3"]).rivals[0].id == first.id


def test_an_edit_that_makes_a_duplicate_folds_it(place):
    cents = remember(place, ADA, "Use cents").fact
    remember(place, AGENT, "Use floats", contradicts=[cents.id])
    typo = remember(place, AGENT, "Use scents").fact
    [edited] = reviewing.edit(place, ADA, [typo.id], FactEdit(text="Use cents")).facts
    assert edited.also_by == ("ada",)
    assert texts(place) == withheld(place) == ["Use cents", "Use floats"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" \n", {}, "needs some text"),
        ("x" * 2_001, {}, "at most 2,000"),
        ("fine\u202egnp", {}, "control characters"),
        ("\udcff", {}, "must be text"),
        ("ok", {"confidence": float("nan")}, "from 0 to 1"),
        ("ok", {"subject": "timeout"}, "both a subject and its value"),
        ("ok", {"kind": "rumour"}, "kind is one of"),
        ("ok", {"kind": "finding"}, "needs evidence"),
    ],
    ids=range(8),
)
def test_bad_facts_are_refused(workspace, text, options, message):
    with pytest.raises(InputError, match=message):
        remember(Place(workspace, "shop"), ADA, text, **options)


def test_the_command_line_goes_from_suggestion_to_decision(cli, workspace, shop, monkeypatch):
    indexed_place(workspace, shop)

    def run(*words):
        return cli.json(*words, cwd=shop.path / "shop")

    assert "needs evidence" in cli.run("learn", "It retries").error
    secret = "ghp_" + "aB3dE5fG7hI9" * 3
    saved = run("remember", f"Deploy with {secret}", "--kind", "convention")
    assert saved["fact"]["status"] == "kept" and secret not in str(saved) and saved["notes"]

    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        claim = "--subject", "retries", "--value", "2"
        fact = run("learn", "It retries", "--source", "billing.py:1-3", *claim)["fact"]
        assert (fact["status"], fact["author"]) == ("suggested", "claude-code")
        assert "only a person" in cli.run("memory", "keep", fact["id"]).error
        assert "only a person" in cli.run("token", "create", "me", "--person").error
    rival = run("remember", "Retries are 5", "--source", "charge_card", "--agent", "bot")["fact"]

    for filters in (["--waiting"], ["--path", "billing.py"], ["RETRIES"]):
        assert run("memory", "list", *filters)["total"] == 2
    assert run("memory", "list", "--author", "bot", "--kind", "decision")["total"] == 1
    assert "different values for retries" in cli.ok("memory", "show", fact["id"][:6]).out

    assert cli.ok("memory", "decide", fact["id"]).out.endswith(f"Rejected {rival['id']}.\n")
    assert cli.ok("memory", "list", "--waiting").out == "Nothing waits for review.\n"
    assert run("memory", "list", "--status", "rejected")["total"] == 1

    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setenv("VISUAL", "echo 'It retries twice' >")
    assert run("memory", "edit", fact["id"])["facts"][0]["text"] == "It retries twice"
