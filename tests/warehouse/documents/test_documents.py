from datetime import UTC, datetime

import pytest

from warehouse.documents.origins import origins_of
from warehouse.documents.store import Document, replace_documents
from warehouse.store.batches import committing
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore

THEN = datetime(2026, 1, 2, tzinfo=UTC)
NOTE = Document("it's/1", "Note", "# Note\n\nText.\n", "https://docs.example/1", THEN)


@pytest.fixture
def put(workspace):
    with workspace.editing_settings() as document:
        document["sources"] = {n: {"kind": "github", "location": f"acme/{n}"} for n in "ab"}

    def put(*documents, removed=(), source="a"):
        with committing(SourceStore(workspace, source)) as batch:
            return replace_documents(batch.draft, documents, removed)

    return put


def test_only_a_changed_document_is_written_and_a_removed_one_leaves_nothing(workspace, put):
    store = SourceStore(workspace, "a")
    assert put(NOTE) == 1
    version = store.published().version
    assert put(NOTE) == 0 and store.published().version == version
    assert put(NOTE._replace(title="Renamed")) == 1
    assert Snapshot.newest(workspace).rows("select title from documents") == [("Renamed",)]
    put(removed=[NOTE.path])
    assert store.published().segments() == []


def test_secrets_and_unstorable_characters_are_left_out(workspace, put):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    put(NOTE._replace(title=secret, text=f"a\0b \ud83d\r\n{secret}\r\nend"))
    sql = "select title, text, lines, redactions from files join documents using (path)"
    [(title, text, lines, redactions)] = Snapshot.newest(workspace).rows(sql)
    assert secret not in title + text and text.startswith("ab ?\n")
    assert (lines, redactions) == (3, 1)


def test_a_document_is_cited_by_the_link_in_its_own_source(workspace, put):
    put(NOTE)
    put(NOTE._replace(url="https://docs.example/other"), source="b")
    origin = origins_of(Snapshot.newest(workspace), [("a", NOTE.path)])["a", NOTE.path]
    assert (origin.url(1, 3), origin.as_of) == (NOTE.url, THEN)
