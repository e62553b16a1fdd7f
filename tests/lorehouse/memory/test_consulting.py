import pytest
from msgspec.structs import replace

from connectors.memory import source as connector
from lorehouse.asking import ask
from lorehouse.briefs import write_brief
from lorehouse.memory.branches import open_branch
from lorehouse.searching import search
from lorehouse.slack.messages import answer_message
from tests.support.cli import finish
from tests.support.git import Repo
from tests.support.memory import indexed_place, make_fact, save
from tests.support.models import KEY, fake_model, use_model
from tests.support.recalling import TILL, keep
from warehouse.memory.sources import add_memory_sources
from warehouse.progress import unwatched
from warehouse.search.index import update_index
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore
from warehouse.triage.brief_text import markdown
from warehouse.triage.model import Event, Frame, Issue, Raised

DECISION = "We picked Postgres over Mongo, for its transactions."
WHY = "why do we use Postgres?"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit(TILL)
    return repo


@pytest.fixture
def place(workspace, repo):
    return reindexed(workspace, repo)


def reindexed(workspace, repo):
    place = indexed_place(workspace, repo)
    update_index(workspace, "shop")
    return place


def index_memory(workspace):
    add_memory_sources(workspace)
    store = SourceStore(workspace, "shop-memory")
    connector.pull(store, unwatched)
    update_index(workspace, store.name)
    assert not connector.has_news(store)


def found(workspace, text):
    return [x for x in search(workspace, text).results if x.path.startswith("memory/")]


def test_a_decision_answers_at_once_but_only_if_kept_and_in_scope(place, workspace, indexed):
    indexed({"a.py": "x = 1\n"}, "other")
    fact = keep(place, DECISION, kind="decision", status="suggested", origin="https://x.example/1")
    assert not ask(workspace, WHY).answered

    save(place, replace(fact, status="kept"))
    answer = ask(workspace, WHY, scope=["shop"])

    assert (answer.answered, DECISION in answer.answer) == (True, True)
    assert [(x.kind, x.quote, x.url) for x in answer.sources] == [("memory", DECISION, fact.origin)]
    assert f"<{fact.origin}|Remembered decision, by ada>" in str(answer_message(answer, []).blocks)
    assert not ask(workspace, WHY, scope=["other"]).answered
    assert not ask(workspace, "how does the Postgres backup schedule rotate?").answered


def test_facts_on_an_answers_code_follow_it_and_say_when_they_are_stale(place, workspace, repo):
    keep(place, "Set by law.", "vat")
    repo.commit({"shop/tax.py": TILL["shop/tax.py"].replace("20", "21")})
    reindexed(workspace, repo)

    for question in ("who calls vat?", "where is the amount rounded?"):
        answer = ask(workspace, question)

        assert [answer.sources[n].kind for n in (0, -1)] == ["file", "memory"]
        assert "now stale" in answer.answer
        assert answer.answer.endswith(f"[{len(answer.sources)}]:\n\n```\nSet by law.\n```")


def test_a_model_is_given_the_facts(place, workspace, monkeypatch):
    keep(place, DECISION, kind="decision")
    monkeypatch.setenv("MODEL_KEY", KEY)
    with fake_model() as model:
        use_model(workspace, model.url)
        model.replies = ["For its transactions [1]."]
        answer = ask(workspace, WHY)

    assert DECISION in model.prompt()
    assert (answer.answer, answer.sources[0].quote) == ("For its transactions [1].", DECISION)


@pytest.mark.parametrize("change", ["rejected", "contradicted", "edited", "deleted"])
def test_the_index_does_not_leak_a_fact_that_no_longer_stands(place, workspace, repo, change):
    fact = keep(place, DECISION, "weigh")
    index_memory(workspace)
    assert [each.snippet for each in found(workspace, "Postgres")] == [DECISION]

    if change == "deleted":
        repo.commit({"shop/post.py": None})
        reindexed(workspace, repo)
    else:
        changed = {
            "rejected": replace(fact, status="rejected"),
            "contradicted": make_fact("Not so.", contradicts=(fact.id,)),
            "edited": replace(fact, text="We picked SQLite."),
        }
        save(place, changed[change])

    assert not found(workspace, "Postgres")
    assert "transactions" not in repr(ask(workspace, WHY))


def test_a_private_branch_is_neither_indexed_nor_cited(place, workspace):
    keep(place, "Shared.")
    open_branch(place, "mine")
    keep(place, DECISION)
    index_memory(workspace)

    assert Snapshot.newest(workspace).rows("select text from memories") == [("Shared.",)]
    assert not ask(workspace, WHY).answered


def test_a_brief_quotes_the_kept_facts_near_the_failure(place, workspace):
    keep(place, "# Never\n```\ntell @team", "vat")
    keep(place, "Of its caller.", "Cart.total")
    keep(place, "A guess.", "vat", status="suggested")
    keep(place, "Far away.", "weigh")
    frame = Frame(filename="shop/tax.py", function="vat", line=3, in_app=True)
    event = Event(exceptions=[Raised(type="TypeError", frames=[frame])])

    brief = write_brief(workspace, Issue(event=event))

    assert [each.text[:7] for each in brief.memories] == ["# Never", "Of its "]
    assert "```text\n| # Never\n" in markdown(brief)
    assert "@team" not in markdown(brief)


def test_notes_in_the_code_are_indexed_as_facts_and_not_as_files(workspace, repo):
    with workspace.editing_settings() as document:
        document["memory"] = {"repos": {"shop": {"folder": "docs/[notes]"}}}
    place = reindexed(workspace, repo)
    keep(place, DECISION)
    keep(place, "Postgres is bad.", status="rejected")
    repo.commit()
    reindexed(workspace, repo)
    index_memory(workspace)

    assert [each.snippet for each in search(workspace, "Postgres").results] == [DECISION]


def test_sync_indexes_memory_and_grants_it_with_its_repository(place, workspace, cli):
    fact = keep(place, DECISION, "vat")
    keep(place, "Wrong.", "vat", status="rejected")
    cli.ok("sync")

    assert cli.rows(
        """select m.id, s.name from memories m left join memory_anchors a on a.memory_id = m.id
           left join symbols s on s.id = a.symbol_id"""
    ) == [(fact.id, "vat")]
    assert cli.json("status")["sources"][1]["counts"]["facts"] == 1
    assert workspace.settings().granted_by(["shop"]) == ["shop", "shop-memory"]
    again = finish(cli.start("sync", python=("-X", "importtime", "-m", "lorehouse")))
    assert "shop-memory: up to date (1 fact)" in again.out
    assert not [x for x in ("dagster", "pyarrow", "duckdb", "notebook") if x in again.err]
