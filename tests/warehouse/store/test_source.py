import json
import os

import pytest

from warehouse.errors import DamagedError
from warehouse.store.draft import Draft
from warehouse.store.manifest import FORMAT_VERSION
from warehouse.store.snapshot import Snapshot, read
from warehouse.store.source import SourceStore

QUERY = "select reason from problems"


@pytest.fixture
def store(workspace):
    with workspace.editing_settings() as document:
        document["sources"] = {"app": {"kind": "repo", "location": "/repos/app"}}
    return SourceStore(workspace, "app")


def version(store, reason):
    draft = Draft(store, store.published())
    draft.replace("partial_files", ["a.py"], [("a.py", reason)])
    return draft.manifest()


def age_every_file(store):
    for path in store.data_dir.iterdir():
        os.utime(path, (0, 0))


def test_a_reader_keeps_its_snapshot_through_the_grace_period(store, workspace):
    store.publish(version(store, "old"))
    age_every_file(store)  # The period starts when a file is replaced, not when it is written.
    snapshot = Snapshot.newest(workspace)
    store.publish(version(store, "new"))
    assert snapshot.rows(QUERY) == [("old",)]


def test_collection_then_takes_only_what_no_manifest_names(store):
    store.publish(version(store, "replaced"))
    store.publish(version(store, "published"))
    version(store, "left by a crash")
    store.stage(version(store, "staged"))
    age_every_file(store)

    store.collect()

    named = {each.file for each in (*store.published().segments(), *store.staged().segments())}
    assert {path.name for path in store.data_dir.iterdir()} == named
    assert len(named) == 2


def test_a_reader_that_loses_a_file_tries_the_newest_snapshot(store, workspace):
    store.publish(version(store, "old"))
    waiting = ["new"]

    def overtaken(snapshot):
        if waiting:
            store.publish(version(store, waiting.pop()))
            store.collect(grace_seconds=-60)
        return snapshot.rows(QUERY)

    assert read(workspace, None, overtaken) == [("new",)]


def test_a_file_lost_from_the_newest_snapshot_is_damage(store, workspace):
    store.publish(version(store, "only"))
    next(store.data_dir.iterdir()).unlink()
    with pytest.raises(DamagedError, match="doctor --repair"):
        read(workspace, None, lambda snapshot: snapshot.rows(QUERY))


@pytest.mark.parametrize("words", [["sql", QUERY], ["sync"], ["doctor", "--repair"]])
def test_a_newer_format_is_refused_and_left_alone(cli, store, shop, words):
    cli.ok("remove", "app")
    cli.ok("add", "repo", shop.path, "--name", "app")
    store.publish(version(store, "only"))
    manifest = store.folder / "manifest.json"
    newer = json.dumps({"format": FORMAT_VERSION + 1, "tables": "laid out otherwise"})
    manifest.write_text(newer)

    result = cli.run(*words)

    assert result.code == 1
    assert "upgrade lorehouse" in result.error
    assert manifest.read_text() == newer
