import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from lorehouse.findings.deciding import decide, list_decisions, suppress, undo, with_decisions
from lorehouse.findings.rule_names import built_in_rules
from lorehouse.memory.place import Place
from lorehouse.memory.sharing import pull_memory, push_memory, set_up_memory
from lorehouse.memory.storage import notebook_of
from tests.support.api import api_client
from tests.support.git import Repo, git
from tests.support.memory import ADA, AGENT, added_place, indexed_place
from warehouse.errors import InputError
from warehouse.findings.decisions import Decision, Standing
from warehouse.findings.model import Finding
from warehouse.memory.checking import NotAPersonError
from warehouse.review import pairs
from warehouse.tokens import create_token
from warehouse.workspace import Workspace

NOW = datetime.now(UTC)
BODY = "".join(f"    total = total * {n} + len(rows) - rows.count({n})\n" for n in range(12))
TWINS = {f"{x}.py": f"def {x}(rows, total):\n{BODY}    return total\n" for x in ("one", "two")}


def finding(id="f1", rule="duplicate", path="src/a.py"):
    place = {"repo": "shop", "path": path, "start_line": 1, "end_line": 2}
    return Finding(id=id, rule=rule, priority="high", title='Says "+++" é', evidence=(), **place)


def said(verdict, on, days_ago=0):
    at = NOW - timedelta(days=days_ago)
    return Decision(
        id=on + verdict, verdict=verdict, rule="duplicate", finding=on, author="a", at=at
    )


@pytest.fixture
def place(workspace, shop):
    return added_place(workspace, shop)


@pytest.mark.parametrize(("verdict", "days"), [("later", 30), ("suppress", 90), ("wrong", 180)])
def test_a_dismissal_fades_and_the_finding_says_that_it_is_back(verdict, days):
    on = "" if verdict == "suppress" else "f1"
    assert Standing([said(verdict, on, days - 1)], NOW).of(finding()).is_hidden
    back = Standing([said(verdict, on, days)], NOW).of(finding())
    assert (back.is_hidden, back.decision) == (False, None)
    assert back.note.startswith("back again")


def test_wrongs_lower_a_rule_and_goods_restore_it():
    def priority(*decisions, of="new"):
        return Standing(decisions, NOW).of(finding(of)).finding.priority

    wrongs = [said("wrong", f"w{n}", 5) for n in range(6)]
    assert [priority(*wrongs[:n]) for n in (2, 3, 6)] == ["high", "medium", "low"]
    assert priority(*wrongs[:3], said("good", "g", 1)) == "high"
    assert priority(said("good", "g", 9), *wrongs[:3]) == "medium"
    assert priority(said("good", "g", 9), *wrongs, of="g") == "high"
    assert priority(*[said("wrong", "same", n) for n in range(6)]) == "high"
    assert priority(*[said("wrong", f"w{n}", 200) for n in range(6)]) == "high"


def test_a_lowered_finding_is_not_lowered_again_and_recovers():
    standing = Standing([said("wrong", f"w{n}") for n in range(3)], NOW)
    lowered = standing.of(finding())
    assert standing.of(lowered.finding) == lowered
    assert Standing([], NOW).of(lowered.finding).finding == finding()


def test_only_a_known_rule_is_suppressed(workspace, shop):
    query = '((call) @finding (#set! rule "no-calls") (#set! message "m")) ; (#set! rule "old")'
    shop.commit({".lorehouse/patterns/python.scm": query})
    place = indexed_place(workspace, shop)
    for rule in ("no-calls", "dead-code", "pull-clash", "sql-injection"):
        assert suppress(place, rule, ADA).is_new
    with pytest.raises(InputError, match="did you mean `no-calls`"):
        suppress(place, "no-call", ADA)
    with pytest.raises(InputError, match=r"the rules are .*broken-caller"):
        suppress(place, "old", ADA)
    assert len(list_decisions(place).decisions) == 4


def test_the_known_rules_are_the_documented_ones():
    docs = Path(__file__).parents[3] / "docs"
    pages = "".join((docs / f"{x}.md").read_text() for x in ("findings", "review", "patterns"))
    rows = re.findall(
        r"^\| `([a-z-]+)` \|(?: High| Medium| Low|.*(?:high|medium|low) \|$)", pages, re.M
    )
    assert built_in_rules() == {*rows, pairs.RULE}


def test_a_decision_is_committed_to_memory_and_is_no_fact(place):
    reason = "- **kept gotcha:** no\n+++\nghp_" + "a1B2c3" * 6
    stored = decide(place, finding(), "wrong", ADA, reason, "https://example.com/1").decision
    notebook = notebook_of(place)
    assert list_decisions(place).decisions[0].decision == stored
    assert "a1B2c3" not in stored.reason
    assert git(notebook.folder.path, "ls-files") == f".findings/{stored.id}.markdown"
    assert notebook.facts() == []


def test_an_origin_counts_once_and_the_latest_word_wins(place):
    assert decide(place, finding(), "wrong", ADA, origin="one", at=NOW - timedelta(days=2)).is_new
    undo(place, "f1", ADA, origin="two")
    assert not undo(place, "f1", ADA, origin="two").is_new
    assert not decide(place, finding(), "wrong", ADA, origin="one").is_new
    decide(place, finding(), "later", ADA, at=NOW - timedelta(days=1))
    assert not with_decisions(place, [finding()])[0].is_hidden
    assert list_decisions(place).decisions == []
    assert len(list_decisions(place, everything=True).decisions) == 3
    ahead = decide(place, finding(), "later", ADA, at=NOW + timedelta(days=900))
    assert ahead.fades_at < NOW + timedelta(days=31)


def test_a_suppression_holds_under_its_path_but_not_against_a_good(place):
    suppress(place, "duplicate", ADA, path="src/")
    decide(place, finding("good"), "good", ADA)
    findings = [finding(), finding(path="src2/a.py"), finding(rule="other"), finding("good")]
    assert [x.is_hidden for x in with_decisions(place, findings)] == [True, False, False, False]
    with pytest.raises(InputError, match="under src"):
        undo(place, "duplicate", ADA)
    undo(place, "duplicate", ADA, path="src")
    assert not with_decisions(place, findings)[0].is_hidden


def test_agents_and_bad_input_record_nothing(place):
    with pytest.raises(NotAPersonError):
        decide(place, finding(), "wrong", AGENT)
    for attempt in (
        lambda: suppress(place, "duplicate", AGENT),
        lambda: suppress(place, "two words", ADA),
        lambda: suppress(place, "duplicate", ADA, path="../x"),
        lambda: decide(place, finding(), "maybe", ADA),
        lambda: decide(place, finding(), "good", ADA, "x" * 3000),
        lambda: undo(place, "f1", ADA),
    ):
        with pytest.raises(InputError):
            attempt()
    assert list_decisions(place, everything=True).decisions == []


def test_a_damaged_file_is_named_and_costs_no_other(place):
    decide(place, finding(), "wrong", ADA)
    (notebook_of(place).folder.path / ".findings/bad.markdown").write_bytes(b"\xff")
    notes = []
    assert with_decisions(place, [finding()], notes=notes)[0].is_hidden
    assert "bad.markdown" in notes[0]


def test_two_machines_merge_their_decisions(place, shop, tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "remote.git")
    other = added_place(Workspace(tmp_path / "other"), shop)
    for n, each in enumerate((place, other)):
        set_up_memory(each, remote=str(tmp_path / "remote.git"))
        decide(each, finding(f"own{n}"), "wrong", ADA)
        decide(each, finding("both"), "wrong", ADA, origin="https://example.com/1")
    push_memory(place), push_memory(other), pull_memory(place)
    assert list_decisions(place) == list_decisions(other)
    assert len(list_decisions(place, everything=True).decisions) == 3


def test_commands_and_routes_decide_on_real_findings(cli, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("lorehouse.cli.places.AGENT_VARIABLES", {})
    for name in ("shop", "secret"):
        repo = Repo(tmp_path / name)
        repo.commit(TWINS if name == "shop" else {"a.py": "x = 1\n"})
        indexed_place(workspace, repo, name)
    [id] = [each["finding"]["id"] for each in cli.json("findings")["findings"]]
    assert "only a person" in cli.run("decide", id, "wrong", "--agent", "bot").error
    assert "marked wrong" in cli.ok("decide", id, "wrong", "--why", "On purpose").out
    assert cli.json("findings")["findings"] == []
    assert "On purpose" in cli.ok("decisions", "--repo", "shop").out
    cli.ok("undecide", id, "--repo", "shop")
    cli.ok("suppress", "dead-code", "--repo", "shop")

    def client(name, source, authority):
        return api_client(workspace, create_token(workspace, name, [source], "write", authority))

    body, person = {"finding": id, "verdict": "later"}, client("ada", "shop", "person")
    outsider = client("out", "secret", "person")
    assert client("bot", "shop", "agent").post("/v1/decisions", json=body).status_code == 403
    assert outsider.post("/v1/decisions", json=body).status_code == 400
    assert outsider.get("/v1/decisions?repo=shop").status_code == 404
    assert person.post("/v1/decisions", json=body).json()["decision"]["author"] == "ada"
    person.post("/v1/decisions/undo", json={"subject": "dead-code"}).raise_for_status()
    person.post("/v1/decisions/suppress", json={"rule": "eval", "path": "a"}).raise_for_status()
    listed = person.get("/v1/decisions").json()["decisions"]
    assert [each["decision"]["verdict"] for each in listed] == ["suppress", "later"]
    assert len(list_decisions(Place(workspace, "shop"), everything=True).decisions) == 6


def test_a_folder_that_holds_only_decisions_is_taken_for_memory(place, shop, tmp_path):
    decide(place, finding(), "wrong", ADA)
    set_up_memory(place, folder="memory")
    colleague = added_place(Workspace(tmp_path / "other"), shop)
    set_up_memory(colleague, folder="memory")
    assert with_decisions(colleague, [finding()])[0].is_hidden
