import pytest

from warehouse.store.batches import STAMPS, committing, salvage
from warehouse.store.draft import Draft
from warehouse.store.source import SourceStore


@pytest.fixture
def store(workspace):
    with workspace.editing_settings() as document:
        document["sources"] = {"ci": {"kind": "github", "location": "acme/shop"}}
    return SourceStore(workspace, "ci")


def commit(store, path, table="partial_files"):
    with committing(store) as batch:
        batch.draft.replace(table, [path], [(path, "why")])
        batch.cursor["at"] = path


def paths(store):
    return sorted(Draft(store, store.published()).rows("partial_files", ["path"]))


def test_rows_and_cursor_commit_together_or_not_at_all(store):
    commit(store, "a")
    with pytest.raises(KeyboardInterrupt), committing(store) as batch:
        batch.draft.replace("partial_files", ["a"], [("b", "why")])
        batch.cursor["at"] = "b"
        raise KeyboardInterrupt
    assert (paths(store), store.published().cursor) == ([("a",)], {"at": "a"})


def test_the_version_changes_only_with_the_rows(store):
    with committing(store):
        pass
    empty = store.published()
    assert empty.kind == "github"
    with committing(store) as batch:
        batch.draft.replace("partial_files", ["absent"])
        batch.cursor["at"] = "later"
    assert (store.published().version, store.published().cursor) == (empty.version, {"at": "later"})
    commit(store, "a")
    assert store.published().version != empty.version


def test_salvage_keeps_what_is_whole_and_has_the_rest_fetched_again(store):
    commit(store, "lost")
    [damaged] = store.published().segments()
    commit(store, "kept")
    commit(store, "builds/1", STAMPS)
    (store.data_dir / damaged.file).write_bytes(b"noise")
    salvage(store)
    assert paths(store) == [("kept",)]
    assert store.published().cursor == {} and store.published().row_count(STAMPS) == 0


def test_salvage_sets_aside_the_files_of_an_unreadable_manifest(store):
    commit(store, "a")
    (store.folder / "manifest.json").write_text("{")
    salvage(store)
    assert store.published() is None
    assert len(list(store.workspace.home.glob("damaged/*/data/*.parquet"))) == 1
