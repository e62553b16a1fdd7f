from tests.support.trees import store_files
from warehouse.repos.checks import repeated_paths, symbols_without_files
from warehouse.store.draft import Draft
from warehouse.store.source import SourceStore


def test_the_checks_name_the_paths_that_break_an_invariant(workspace):
    sound = store_files(workspace, {"a.py": "def a(): ...\n", "b.py": "def b(): ...\n"}).manifest
    store = SourceStore(workspace, "app")
    assert repeated_paths(store, sound) == symbols_without_files(store, sound) == []

    draft = Draft(store, sound)
    draft.replace("skipped_files", (), [("a.py", "0", "binary")])
    draft.replace("files", ["b.py"])

    assert repeated_paths(store, draft.manifest()) == ["a.py"]
    assert symbols_without_files(store, draft.manifest()) == ["b.py"]
