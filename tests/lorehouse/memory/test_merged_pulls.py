from types import SimpleNamespace

import pytest

from lorehouse.memory import changes
from lorehouse.memory.recalling import recall
from lorehouse.memory.storage import notebook_of, writing
from lorehouse.memory.upkeep import record_merged_pulls
from tests.support.git import Repo
from tests.support.github import fake_github
from tests.support.loopback import TOKEN
from tests.support.memory import ADA, indexed_place
from tests.support.recalling import TILL, keep
from tests.support.services import TOKEN_ENV, Source


@pytest.fixture
def team(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv(TOKEN_ENV, TOKEN)
    repo = Repo(tmp_path / "shop")
    repo.commit(TILL)
    place = indexed_place(workspace, repo)
    with fake_github() as github:
        source = Source(workspace, "github", github)
        source.configure(repo="shop", actions=False)

        def merge(title):
            rate = str(30 + len(github.pulls))
            commit = repo.commit({"shop/tax.py": TILL["shop/tax.py"].replace("20", rate)})
            merged = {"state": "closed", "merged_at": github.time.tick()}
            return github.add_pull(
                title, "Obey", ["shop/tax.py"], merge_commit_sha=commit, **merged
            )

        def sync(*, code=True):
            source.pull()
            if code:
                indexed_place(workspace, repo)
            assert record_merged_pulls(workspace) == {}
            return notebook_of(place).facts()

        yield SimpleNamespace(place=place, github=github, merge=merge, sync=sync)


def test_a_merged_pull_request_is_recorded_once_its_code_is_indexed_and_only_once(team):
    team.github.add_pull("Still open")
    pull = team.merge("Raise the rate\n## @here")
    assert team.sync(code=False) == []

    [fact] = team.sync()

    assert (fact.kind, fact.origin) == ("change", pull["html_url"])
    assert fact.text == "Pull request 2 by dev: Raise the rate ## \uff20here"
    assert [(each.path, each.symbol) for each in fact.evidence] == [("shop/tax.py", "vat")]
    with writing(team.place, ADA, "Forget it") as notebook:
        notebook.drop([fact.id])
    team.merge("Again")
    assert [each.text[-5:] for each in team.sync()] == ["Again"]


def test_history_is_bounded_comes_last_and_never_goes_stale(team, monkeypatch):
    monkeypatch.setattr(changes, "MOST_PULLS", 4)
    for number in range(1, 7):
        team.merge(f"Rate {number}")
    assert len(team.sync()) == 4
    keep(team.place, "Two steps away.", "checkout", status="suggested")
    team.merge("Rate 7")
    team.sync()

    found = recall([team.place], symbols=["vat"]).facts

    assert [each.text[-6:] for each in found] == [" away.", "Rate 7", "Rate 6", "Rate 5"]
    assert {each.state for each in found} == {"fresh"}
