"""A workspace and a backup of format 1. Every later release must pass these tests unchanged.

What is derived may be made again by a later release, so it is read only after a sync, or while
its layout is still the stored one.
"""

import json
import time
from collections import Counter

import pytest

from lorehouse.review.github.queue import next_due
from lorehouse.slack.fixes import interrupted_fixes
from tests.support import buildkite
from tests.support.builds import junit
from tests.support.cli import Cli
from tests.support.findings import parse_in_this_process
from tests.support.git import Repo, git
from tests.support.loopback import TOKEN
from tests.support.services import TOKEN_ENV, Source
from tests.support.stored import (
    FORMATS,
    ROOT,
    check_out,
    example_model,
    git_settings,
    move_paths,
    unpack_workspace,
)
from warehouse.conversations import Conversations
from warehouse.embeddings.store import VectorStore
from warehouse.embeddings.update import update_embeddings
from warehouse.findings.reviews import stored_reviews
from warehouse.search.index import INDEX_VERSION
from warehouse.selection.savings import savings
from warehouse.sessions import find_session, registered_client
from warehouse.tokens import find_token

VIEWS = json.loads((FORMATS / "1/views.json").read_text())
CREDENTIALS = json.loads((FORMATS / "1/credentials.json").read_text())
FACTS = {"Prices are in cents.", "We ship on weekdays only.", "The fee comes from the environment."}
PRIVATE_FACT = "Gift notes are limited to one line."


@pytest.fixture
def cli(workspace, tmp_path):
    unpack_workspace(workspace.home)
    return Cli(workspace.home, tmp_path)


def require_rows(cli):
    """A view may gain columns. One query serves for all, since each costs as much."""
    columns = {view: ", ".join(f'"{name}"' for name in rows[0]) for view, rows in VIEWS.items()}
    lists = (
        f"(select list(t) from (select {x} from {view}) t) as {view}_"
        for view, x in columns.items()
    )
    [found] = cli.json("sql", f"select {', '.join(lists)}")
    for view, rows in VIEWS.items():
        assert Counter(map(json.dumps, found[f"{view}_"])) == Counter(map(json.dumps, rows)), view


def facts_in(cli, folder=None):
    shown = cli.ok("memory", "list", "--repo", "shop", cwd=folder).out
    return {each for each in (*FACTS, PRIVATE_FACT) if each in shown}


def test_its_tables_read_as_they_were_written(cli):
    require_rows(cli)


def test_its_notes_decisions_and_tasks_are_read(cli):
    assert facts_in(cli) == FACTS
    assert "Prices are in cents" in cli.ok("memory", "log", "--repo", "shop").out
    assert "Add gift wrapping" in cli.ok("task", "list", "--repo", "shop").out
    assert "Nothing calls it." in cli.ok("decisions", "--repo", "shop").out


def test_its_state_is_read(cli, workspace):
    token = find_token(workspace, CREDENTIALS["token"])
    assert (token.name, token.sources, token.authority) == ("ci", ["shop"], "person")
    assert find_session(workspace, CREDENTIALS["cookie"]).token_hash
    client = registered_client(workspace, "https://id.example.com", "https://lore.example.com")
    assert client == "pages"
    [waiting] = Conversations(workspace).unsettled("C1", "2.0")
    assert waiting.text == "When do parcels leave?"
    assert next_due(workspace, time.time())[:2] == ("hub", 1)
    assert stored_reviews(workspace, ["shop"])[0].findings[0].title == "No test"
    assert savings(workspace).saved_seconds == 6
    assert [each[:2] for each in interrupted_fixes(workspace)] == [("C1", "1.0")]


def test_its_index_and_vectors_are_used_while_their_layouts_last(cli, workspace):
    if (workspace.search_dir / f"v{INDEX_VERSION}").exists():
        assert cli.found("refunds") == ["README.md"]
    if VectorStore(workspace, "shop").folder.exists():
        update = update_embeddings(workspace, "shop", example_model(workspace), embed=None)
        assert update.chunks and not update.computed


def test_it_is_synced_on_top_of(new_cli, workspace, tmp_path, monkeypatch):
    cli = new_cli(unpack_workspace(workspace.home).home)
    move_paths(cli.home, ROOT, tmp_path)
    for name, value in (git_settings(tmp_path) | {TOKEN_ENV: TOKEN}).items():
        monkeypatch.setenv(name, value)
    parse_in_this_process(monkeypatch)
    git(tmp_path, "clone", "--quiet", str(workspace.mirror_dir("shop")), "shop")
    checkout = check_out(tmp_path)
    git(checkout, "worktree", "add", "--quiet", "-b", "topic", "../topic")
    assert facts_in(cli, tmp_path / "topic") == {*FACTS, PRIVATE_FACT}

    till = "from shop.cart import total\n\n\ndef ring():\n    return total([])\n"
    Repo(tmp_path / "shop").commit({"shop/till.py": till})
    cli.ok("sync", "shop")
    cli.ok("remember", "Tills round down.", cwd=checkout)
    (tmp_path / "junit.xml").write_bytes(junit(test_total=0.3))
    cli.ok("record", tmp_path / "junit.xml", "--build", "8", cwd=checkout)
    with buildkite.fake_buildkite() as server:
        server.time.sleep(3600)
        server.add_build(id="later", number=3)
        source = Source(workspace, "buildkite", server, "kite")
        source.configure(repo="shop")
        source.pull()

    callers = cli.ok("callers", "total", "--repo", "shop").out
    assert all(name in callers for name in ("ring", "show_total", "test_total"))
    assert "show_total" in cli.ok("callers", "total", "--repo", "shop", "--at", "HEAD~2").out
    assert "shop/till.py" in cli.found("ring", "--repo", "shop")
    assert cli.found("refunds", "--repo", "shop") == ["README.md"]
    assert facts_in(cli, checkout) == FACTS
    assert cli.rows("select count(*) from builds") == [(len(VIEWS["builds"]) + 2,)]


def test_its_backup_is_restored(workspace, tmp_path):
    cli = Cli(workspace.home, tmp_path)

    cli.ok("restore", FORMATS / "1/backup.tar.gz")

    require_rows(cli)
    assert facts_in(cli) == FACTS
    assert "winter solstice" in cli.json("ask", "when does the office close?")["answer"]
