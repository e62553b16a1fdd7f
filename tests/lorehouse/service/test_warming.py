import time

from lorehouse.service import warming
from tests.support.slack import HANG_SECONDS
from tests.support.trees import store_files
from warehouse.store.source import SourceStore


def test_each_new_snapshot_is_readied_without_a_question(workspace, monkeypatch):
    monkeypatch.setattr(warming, "_POLL_SECONDS", 0.01)
    store, deadline = SourceStore(workspace, "app"), time.monotonic() + HANG_SECONDS
    with warming.warming(workspace):
        for name in ("ping", "pong"):
            store_files(workspace, {"a.py": f"def {name}(): {name}()\n"})
            [segment] = store.published().tables["refs"]
            while not store.cache_of(segment).exists():
                assert time.monotonic() < deadline
                time.sleep(0.01)
