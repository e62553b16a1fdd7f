import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from msgspec.structs import replace

from tests.support.trees import store_files
from warehouse.errors import DamagedError, NotIndexedError
from warehouse.search.index import (
    INDEX_VERSION,
    IndexUpdate,
    check_index,
    discard_index,
    indexed_versions,
    update_index,
)
from warehouse.search.query import search
from warehouse.store.source import SourceStore

# Publishes and indexes one generation after another, saying so just before each update.
WRITER = """
import itertools, sys
from tests.support.trees import store_files
from warehouse.search.index import update_index
from warehouse.workspace import Workspace
workspace = Workspace.from_environment()
for generation in itertools.count(int(sys.argv[1])):
    store_files(workspace, {f"{n}.txt": f"ledger {generation}" for n in range(5)})
    print(generation, flush=True)
    update_index(workspace, "app")
"""


@contextmanager
def running_writer(first_generation):
    command = [sys.executable, "-c", WRITER, str(first_generation)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
        try:
            yield writer
        finally:
            writer.kill()


def found(workspace, text="ledger"):
    hits = search(workspace, text, limit=100).results
    return sorted((hit.source, hit.path, hit.snippet) for hit in hits)


def index_files(workspace, pattern):
    return sorted((workspace.search_dir / f"v{INDEX_VERSION}").glob(pattern))


def rewrite(path, content):
    path.unlink()  # Truncating a file that tantivy still has mapped would crash this process.
    path.write_bytes(content)


def test_an_update_indexes_only_what_changed(indexed):
    workspace = indexed({"same.txt": "a", "edit.txt": "b", "gone.txt": "c", "empty.txt": ""})
    store_files(workspace, {"same.txt": "a", "edit.txt": "B", "new.txt": "d", "empty.txt": ""})

    assert update_index(workspace, "app") == IndexUpdate(files_indexed=2, files_removed=1, chunks=2)
    assert update_index(workspace, "app") == IndexUpdate()
    assert indexed_versions(workspace) == {"app": SourceStore(workspace, "app").published().version}


def test_blobs_are_indexed_again_when_other_code_has_read_them(indexed):
    workspace = indexed({"a.txt": "ledger", "b.txt": "ledger"})
    store = SourceStore(workspace, "app")
    store.publish(replace(store.published(), version="next", inputs={"code": "newer"}))

    assert update_index(workspace, "app") == IndexUpdate(files_indexed=2, chunks=2)
    assert len(found(workspace)) == 2


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_index_holds_exactly_the_published_files(indexed, seed):
    rng = random.Random(seed)
    for _ in range(12):
        names = rng.sample(range(8), rng.randint(0, 8))
        files = {f"{name}.txt": f"ledger {rng.choice(['red', 'blue'])}" for name in names}
        workspace = indexed(files)

        assert found(workspace) == sorted(("app", *file) for file in files.items())
        assert len(found(workspace, "red")) == list(files.values()).count("ledger red")


def test_a_source_without_a_manifest_leaves_the_index(indexed):
    indexed({"a.txt": "ledger"}, source="old")
    workspace = indexed({"a.txt": "ledger"})
    SourceStore(workspace, "old").delete()

    assert update_index(workspace, "old") == IndexUpdate(files_removed=1)
    assert list(indexed_versions(workspace)) == ["app"]
    assert found(workspace) == [("app", "a.txt", "ledger")]


def test_a_discarded_index_is_rebuilt(indexed):
    workspace = indexed({"a.txt": "ledger"})
    discard_index(workspace)

    assert indexed_versions(workspace) == {}
    assert update_index(workspace, "app").files_indexed == 1


def test_an_index_of_another_layout_is_replaced(indexed):
    workspace = indexed({"a.txt": "ledger"})
    other = (workspace.search_dir / f"v{INDEX_VERSION}").rename(workspace.search_dir / "v0")

    with pytest.raises(NotIndexedError):
        found(workspace)
    update_index(workspace, "app")

    assert found(workspace) and not other.exists()


@pytest.mark.parametrize("pattern", ["meta.json", "*.term", "*.idx", "*.store", "*.fast"])
def test_a_truncated_index_is_reported_and_then_rebuilt_for_every_source(indexed, pattern):
    indexed({"a.txt": "ledger"}, source="other")
    workspace = indexed({"a.txt": "ledger"})
    assert check_index(workspace) is None
    for path in index_files(workspace, pattern):
        rewrite(path, path.read_bytes()[:20])

    with pytest.raises(DamagedError, match="lorehouse sync"):
        found(workspace)
    assert indexed_versions(workspace) == {}
    update_index(workspace, "app")

    assert len(found(workspace)) == 2
    assert check_index(workspace) is None


def test_a_changed_byte_is_never_taken_for_no_results(indexed):
    rng = random.Random(1)
    workspace = indexed({"a.txt": "ledger"})
    for suffix in ["term", "idx", "store", "fast"] * 5:
        [path] = index_files(workspace, f"*.{suffix}")
        content = bytearray(path.read_bytes())
        content[rng.randrange(content.rindex(b'{"version"'))] ^= 1
        rewrite(path, content)

        with suppress(DamagedError, NotIndexedError):
            assert found(workspace)
        assert "checksum" in check_index(workspace)
        assert update_index(workspace, "app").files_indexed == 1


def test_updates_at_once_take_turns(workspace):
    sources = ["one", "two", "three"]
    for source in sources:
        store_files(workspace, {"a.txt": "ledger"}, source)

    with ThreadPoolExecutor(6) as pool:
        updates = list(pool.map(lambda source: update_index(workspace, source), sources * 2))

    assert sum(update.files_indexed for update in updates) == 3
    assert len(found(workspace)) == 3


def test_the_next_update_recovers_from_a_kill_at_any_point(workspace):
    rng = random.Random(1)
    for round_number in range(6):
        with running_writer(100 * round_number) as writer:
            for _ in range(1 + round_number % 3):
                assert writer.stdout.readline()
            time.sleep(rng.uniform(0, 0.03))

        update_index(workspace, "app")

        assert len(found(workspace)) == 5
        assert not search(workspace, "ledger").notes
        assert check_index(workspace) is None


def test_a_reader_sees_one_whole_version_while_a_writer_works(indexed):
    workspace = indexed({f"{n}.txt": "ledger 0" for n in range(5)})
    seen = set()

    with running_writer(1) as writer:
        while len(seen) < 15:
            assert writer.poll() is None
            snippets = [snippet for *_, snippet in found(workspace)]
            assert snippets == snippets[:1] * 5 != []
            assert check_index(workspace) is None
            seen.update(snippets)
