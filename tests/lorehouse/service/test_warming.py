from lorehouse.service import warming
from tests.support.trees import store_files
from tests.support.waiting import until
from warehouse.store.source import SourceStore


def test_each_new_snapshot_is_readied_without_a_question(workspace, monkeypatch):
    monkeypatch.setattr(warming, "_POLL_SECONDS", 0.01)
    store = SourceStore(workspace, "app")
    with warming.warming(workspace):
        for name in ("ping", "pong"):
            store_files(workspace, {"a.py": f"def {name}(): {name}()\n"})
            [segment] = store.published().tables["refs"]
            until(store.cache_of(segment).exists)
