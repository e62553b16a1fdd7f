import shutil

import pytest

from lorehouse import doctor
from lorehouse.findings.listing import list_findings
from lorehouse.sources import remove_source
from tests.support.findings import UNUSED, Team
from warehouse.findings.builds import note_sync
from warehouse.progress import unwatched
from warehouse.store.source import SourceStore

USE = "from cart import _unused\n\nprint(_unused())\n"


@pytest.fixture
def team(workspace, tmp_path, monkeypatch):
    return Team(workspace, tmp_path, monkeypatch)


def test_dead_code_waits_for_a_second_build_two_weeks_on(team):
    team.push({"cart.py": UNUSED}, days_ago=20)
    assert team.dead() == team.dead() == []
    assert team.dead(now=True) == ["_unused"]
    team.push({"a.txt": ""}, days_ago=7)
    assert team.dead() == [] and list_findings(team.workspace).waiting == 1
    team.push({"b.txt": ""}, days_ago=5)
    assert team.dead() == ["_unused"] and list_findings(team.workspace).waiting == 0

    with team.workspace.editing_settings() as document:
        document["findings"] = {"dead_after_days": 16}
    assert team.dead() == []


def test_builds_count_though_nobody_asked_for_findings_then(team):
    team.push({"cart.py": UNUSED}, days_ago=20)
    team.push({"new.py": "def _fresh():\n    return 2\n"})
    assert team.dead() == ["_unused"]


def test_a_repository_without_commits_ripens_by_syncs_alone(team):
    team.push({"cart.py": UNUSED}, days_ago=400)
    for days, expected in ((0, []), (13, []), (15, ["_unused"])):
        team.wait(days)
        assert team.dead() == []
        note_sync(SourceStore(team.workspace, "shop"))
        assert team.dead() == expected


@pytest.mark.parametrize("seen_by", ["findings", "sync", "git"])
def test_a_reference_in_between_restarts_the_clock(team, seen_by):
    team.push({"cart.py": UNUSED + "\n\ndef _other():\n    return 2\n"}, days_ago=30)
    team.dead()
    (team.commit if seen_by == "git" else team.push)({"main.py": USE}, days_ago=20)
    if seen_by == "findings":
        assert team.dead(now=True) == ["_other"]
    team.push({"main.py": None})
    assert team.dead() == ["_other"]


def test_a_moved_symbol_keeps_its_clock_and_a_renamed_one_does_not(team):
    team.push({"cart.py": UNUSED, "tax.py": "def _rate():\n    return 2\n"}, days_ago=20)
    team.dead()
    team.push({"cart.py": None, "basket.py": UNUSED, "tax.py": "def _levy():\n    return 2\n"})
    assert team.dead() == ["_unused"]


def test_the_clock_starts_when_another_repository_lets_go(team):
    package = {"pyproject.toml": '[project]\nname = "cart"\n', "cart/__init__.py": UNUSED}
    team.push(package, days_ago=30)
    team.push({"main.py": USE}, "web", days_ago=30)
    assert team.dead(now=True) == []
    team.push({"a.txt": ""}, days_ago=20)
    team.push({"main.py": ""}, "web")
    team.push({"b.txt": ""})
    assert team.dead() == [] and team.dead(now=True) == ["_unused"]


def test_a_repair_keeps_the_clocks_and_a_removal_drops_them(team, monkeypatch):
    team.push({"cart.py": UNUSED}, days_ago=20)
    team.push({"a.txt": ""})
    assert team.dead() == ["_unused"]
    home = team.workspace.home
    with (home / "findings/shop/dead-code.jsonl").open("ab") as file:
        file.write(b"\xff")
    assert not {x.name: x.ok for x in doctor.diagnose(team.workspace)}["shop: findings"]
    shutil.rmtree(home / "store/shop/data")

    monkeypatch.setattr(doctor.repairs, "sync", lambda *_, **__: team.push({}))
    doctor.repair(team.workspace, lambda source: unwatched)
    assert team.dead() == ["_unused"]

    remove_source(team.workspace, "shop")
    assert not (home / "findings/shop").exists()
    team.push({})
    assert team.dead() == []
