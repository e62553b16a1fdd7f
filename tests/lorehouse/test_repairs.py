"""What `doctor --repair` does before it syncs. Above all, what it does not throw away."""

import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from connectors.recorded.uploads import Run, Upload
from connectors.staging import stage_repo
from lorehouse import doctor
from lorehouse.doctor import origins, repairs
from lorehouse.recording import record
from lorehouse.sources import add_repo
from tests.support.buildkite import fake_buildkite
from tests.support.damaging import flip, flip_text, truncate
from tests.support.loopback import TOKEN
from tests.support.memory import indexed_place, make_fact, save, texts
from tests.support.services import TOKEN_ENV, Source, junit
from warehouse.aside import kept_aside
from warehouse.sql import run_sql
from warehouse.state import open_state
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore
from warehouse.tokens import create_token, find_token


@pytest.fixture
def repair(workspace, monkeypatch):
    monkeypatch.setattr(repairs, "sync", lambda *_, **__: None)
    return lambda: {each.name: each.detail for each in doctor.repair(workspace, watch=None)}


@pytest.fixture
def place(workspace, shop):
    return indexed_place(workspace, shop)


@pytest.fixture
def recorded(workspace, place):
    record(workspace, "shop", Run(commit="a" * 40), [Upload("junit.xml", junit())])
    return SourceStore(workspace, "shop-recorded")


@pytest.fixture
def service(workspace, monkeypatch):
    monkeypatch.setenv(TOKEN_ENV, TOKEN)
    with fake_buildkite() as server:
        server.add_build()
        source = Source(workspace, "buildkite", server)
        source.pull()
        yield source


def damage_in(workspace):
    return [x.name for x in doctor.diagnose(workspace) if not x.ok and "damaged" in x.detail]


def recorded_tests(workspace):
    return Snapshot.newest(workspace).rows("select name from test_results")


def test_recorded_builds_outlive_damage_to_either_copy(workspace, recorded, repair):
    for pattern in (
        "data/test_results-*",
        "manifest.json",
        "spare/builds-*",
        "spare/manifest.json",
    ):
        truncate(next(recorded.folder.glob(pattern)))
        assert damage_in(workspace) == ["shop-recorded: store"]
        assert "nothing is lost" in repair()["shop-recorded: store"]
        assert recorded_tests(workspace) == [("test_total",)]
    assert damage_in(workspace) == []

    for file in recorded.folder.glob("*/test_results-*"):
        flip(file)
    assert "builds are lost" in repair()["shop-recorded: store"]
    assert [x.name for x in kept_aside(workspace)[0].glob("*.parquet")] == [file.name]
    assert damage_in(workspace) == []


def test_builds_that_the_settings_no_longer_name_are_kept_aside(workspace, recorded, repair):
    workspace.settings_file.write_text("")
    done = repair()
    [aside] = kept_aside(workspace)
    assert "deleted" in done["shop: store"] and str(aside) in done["shop-recorded: store"]
    assert (aside / "manifest.json").exists()


def test_tables_stay_while_their_origin_is_out_of_reach(workspace, place, shop, repair):
    flip(next(workspace.store_dir.glob("shop/data/chunks-*")))
    shutil.rmtree(shop.path)
    assert "left as it is" in repair()["shop: store"]
    assert Snapshot.newest(workspace).rows("select count(*) from files") == [(3,)]


def test_salvaged_tables_are_not_shown_until_they_are_whole(workspace, place, service, repair):
    flip(next(service.store.data_dir.glob("builds-*")))
    assert "only in" in repair()["ci: store"]
    assert run_sql(workspace, "from builds").notes == [
        "ci is not indexed yet: run `lorehouse sync`"
    ]
    service.pull()
    service.store.clear_failure()
    assert len(run_sql(workspace, "from builds").rows) == 1


def test_a_service_that_hangs_does_not_hold_up_doctor(workspace, service, monkeypatch):
    monkeypatch.setattr(origins, "PATIENCE_SECONDS", 0.05)
    released = threading.Event()
    service.server.before = lambda request: released.wait() and None
    named = {each.name: each.detail for each in doctor.diagnose(workspace)}
    released.set()
    assert "did not answer" in named["ci: origin"]


def test_a_damaged_mirror_is_fetched_again(workspace, shop, repair):
    store = SourceStore(workspace, add_repo(workspace, shop.path.as_uri()))
    stage_repo(store)
    blob = shop.git("rev-parse", "HEAD:README.md")
    flip(workspace.mirror_dir("shop") / "objects" / blob[:2] / blob[2:])
    assert damage_in(workspace) == ["shop: mirror"]
    assert list(repair()) == ["shop: mirror"]
    store.unstage()
    assert stage_repo(store).files_handled == 3


def test_memory_is_mended_from_whichever_half_is_whole(workspace, place, repair):
    save(place, make_fact("First.", "a.py"))
    root = workspace.memory_dir / "shop"
    (root / "a.py.md").write_bytes(bytes(300))
    save(place, make_fact("Second.", "b.py"))
    assert "a.py.md restored" in repair()["shop: memory"]

    for name in ("index", "HEAD"):
        truncate(root / ".git" / name)
    assert "nothing is lost" in repair()["shop: memory"]

    flip(next(root.glob(".git/objects/??/*")))
    assert damage_in(workspace) == ["shop: memory"]
    assert "history starts again" in repair()["shop: memory"]
    save(place, make_fact("Third.", "c.py"))
    assert texts(place) == ["First.", "Second.", "Third."]
    assert len(kept_aside(workspace)) == 2

    flip_text(root / "c.py.md", "Third")
    [check] = [each for each in doctor.diagnose(workspace) if each.name == "shop: memory"]
    assert check.ok and "edited by hand: c.py.md" in check.detail


def test_state_keeps_every_row_that_can_be_read(workspace, repair):
    token = create_token(workspace, "ci", None)
    with open_state(workspace, "create table notes (text)") as database:
        database.executemany("insert into notes values (?)", [[f"{n:1000}"] for n in range(100)])
    with workspace.state_file.open("r+b") as file:
        file.seek(20 * 4096)
        file.write(bytes(4096))
    assert damage_in(workspace) == ["state"]
    assert "some of notes are lost" in repair()["state"]
    assert find_token(workspace, token) and damage_in(workspace) == []
    with closing(sqlite3.connect(workspace.state_file)) as database:
        assert database.execute("select count(*) from notes").fetchall() == [(96,)]

    workspace.state_file.write_bytes(b"noise" * 1000)
    assert "no row could be read" in repair()["state"]
    assert find_token(workspace, create_token(workspace, "ci", None))
    assert len(kept_aside(workspace)) == 2
