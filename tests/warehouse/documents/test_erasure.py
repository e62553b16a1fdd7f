import random

import pyarrow.parquet as pq
import pytest
from tantivy import DocAddress

from lorehouse.sources import remove_source
from tests.support.documents import Folder
from warehouse.search import index
from warehouse.search.directory import IndexDirectory
from warehouse.search.query import search

CODE = {"a.py": "def walrus():\n    pass\n\n\nx = 1\n", "empty.py": ""}


def stored_text(workspace):
    """All that the workspace's files decode to, dead rows and deleted entries included."""
    files = [path for path in workspace.home.rglob("*") if path.is_file()]
    texts = [path.read_bytes().decode(errors="replace") for path in files]
    texts += [str(pq.read_table(path).to_pylist()) for path in files if path.suffix == ".parquet"]
    directory = IndexDirectory(workspace.search_dir)
    searcher, sizes = directory.searcher(), directory.segment_sizes()
    assert sum(path.suffix == ".store" for path in files) == len(sizes)
    for segment, size in enumerate(sizes):
        texts += [str(searcher.doc(DocAddress(segment, doc)).to_dict()) for doc in range(size)]
    return "\n".join(texts)


@pytest.fixture
def folder(indexed, workspace, tmp_path):
    indexed(CODE)
    folder = Folder(workspace, tmp_path / "notes")
    folder.sync({f"{n}.md": f"# Otters\n\nNumber {n} uses some_name.\n" for n in range(20)})
    return folder


def test_no_version_of_a_deleted_document_stays_on_disk(workspace, folder):
    chance = random.Random(0)
    for version in range(9):  # Enough for the index to merge segments of several sources.
        other = f"{chance.randrange(20)}.md"
        folder.sync({"zebra.md": f"# Zebra\n\nzebra_{version}\n", other: f"Otters {version}"})
    code = search(workspace, "walrus").results
    assert "zebra_8" in stored_text(workspace)

    (folder.path / "zebra.md").unlink()
    folder.sync()
    assert search(workspace, "zebra").results == []
    folder.store.collect(grace_seconds=0)

    assert "zebra" not in stored_text(workspace).lower()
    after = search(workspace, "walrus")
    assert [hit.snippet for hit in after.results] == [hit.snippet for hit in code] != []
    assert not after.notes and len(search(workspace, "otters", limit=99).results) == 20


def test_an_interrupted_erasure_is_finished_by_the_next_sync(workspace, folder, monkeypatch):
    folder.sync({"zebra.md": "zebra", "kept.md": "kept"})
    (folder.path / "zebra.md").unlink()

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(index, "add_again", interrupt)
        folder.sync()
    assert index.indexed_versions(workspace)["notes"] != folder.store.published().version
    folder.sync()
    folder.store.collect(grace_seconds=0)
    assert "zebra" not in stored_text(workspace)


def test_a_removed_source_leaves_no_text(workspace, folder):
    for version in range(9):
        folder.sync({f"more{version}.md": "Otters"})
    remove_source(workspace, "notes")
    assert "Otters" not in stored_text(workspace) and search(workspace, "walrus").results
