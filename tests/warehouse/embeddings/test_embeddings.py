"""With the real default model, which the first run downloads."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from connectors.embedder import fetch_model, load_model
from lorehouse.searching import find_passages, search
from lorehouse.sources import remove_source
from tests.support.trees import store_files
from warehouse.answers.passages import passage_answer
from warehouse.documents.store import Document, replace_documents
from warehouse.embeddings import update, vectors
from warehouse.embeddings.arrays import read_vectors
from warehouse.embeddings.status import embedding_status, needs_embedding
from warehouse.embeddings.store import VectorStore, sources_with_vectors
from warehouse.errors import LorehouseError, NotIndexedError
from warehouse.search.index import update_index
from warehouse.store.batches import committing
from warehouse.store.source import SourceStore

NOTES = {
    "billing.md": "Customers get their money back when a purchase is returned.\n",
    "kitchen.md": "Lunch is soup and bread, served at noon.\n",
    "garage.md": "Park your car in the basement.\n",
}


def embed(workspace, source="app", before=lambda text: None):
    """Returns the texts that the model was given."""
    model, given = fetch_model(workspace), []

    def watched(text):
        before(text)
        given.append(text)
        return load_model(model)(text)

    update.update_embeddings(workspace, source, model, watched)
    return given


def found(workspace, text, **options):
    return [hit.path for hit in search(workspace, text, **options).results]


def answer(workspace, text, scope=None):
    return passage_answer(find_passages(workspace, text, scope, 8))


def configure(workspace, **settings):
    with workspace.editing_settings() as document:
        document["embeddings"] = settings


def test_a_question_finds_an_answer_that_shares_no_word_with_it(indexed):
    workspace = indexed(NOTES)
    assert found(workspace, "refund policy") == []
    assert needs_embedding(workspace, "app")

    embed(workspace)

    assert found(workspace, "refund policy") == ["billing.md"]
    assert answer(workspace, "are buyers refunded?").sources[0].path == "billing.md"
    assert not answer(workspace, "how do kafka consumers rebalance?").answered
    assert not needs_embedding(workspace, "app")


def test_only_new_content_is_embedded(indexed):
    workspace = indexed(NOTES)
    assert len(embed(workspace)) == 3

    indexed({f"moved/{path}": text for path, text in NOTES.items()} | {"new.md": "Fire drill"})
    assert needs_embedding(workspace, "app")
    assert embed(workspace) == ["Fire drill"]
    assert found(workspace, "refund policy") == ["moved/billing.md"]

    indexed(NOTES, source="fork")
    assert embed(workspace, "fork") == []
    assert found(workspace, "refund policy", scope=["fork"]) == ["billing.md"]


def test_an_interrupted_run_keeps_its_progress_and_did_source_first(indexed, monkeypatch):
    monkeypatch.setattr(update, "SAVE_EVERY", 1)
    workspace = indexed({"tests/test_a.py": "checked = 1\n", "z.py": "shipped = 1\n"})

    def fail_on_tests(text):
        if "checked" in text:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embed(workspace, before=fail_on_tests)

    assert "1 of 2 chunks" in embedding_status(workspace, "app").describe()
    assert embed(workspace) == ["checked: checked 1"]


@pytest.mark.parametrize("is_indexed", [True, False])
def test_vectors_that_lag_yield_nothing_stale(indexed, is_indexed):
    workspace = indexed(NOTES)
    embed(workspace)
    assert found(workspace, "refund policy") == ["billing.md"]

    store_files(workspace, NOTES | {"billing.md": "The walrus has moved.\n"})
    if is_indexed:
        update_index(workspace, "app")

    assert found(workspace, "refund policy") == []
    assert not answer(workspace, "are buyers refunded?").answered
    assert answer(workspace, "walrus").answered
    assert found(workspace, "vehicle parking") == ["garage.md"]


def test_a_source_out_of_scope_changes_nothing(indexed):
    workspace = indexed({"kitchen.md": NOTES["kitchen.md"]})
    embed(workspace)
    before = answer(workspace, "are buyers refunded?", ["app"])
    indexed(NOTES, source="board")
    embed(workspace, "board")

    assert answer(workspace, "are buyers refunded?", ["app"]) == before
    assert answer(workspace, "are buyers refunded?").sources[0].source == "board"


def test_updates_equal_a_fresh_run_and_leave_little_behind(indexed):
    rng, files = random.Random(0), {}
    for _ in range(6):
        files[f"{rng.randrange(3)}.md"] = f"Lunch is at {rng.randrange(1000)}."
        workspace = indexed(files)
        embed(workspace)
    store = VectorStore(workspace, "app")
    updated = search(workspace, "midday meal")

    assert sum(segment.rows for segment in store.published().vectors) <= len(files) + 1
    assert len(list(store.folder.iterdir())) == len(store.published().segments()) + 1
    store.delete()
    embed(workspace)
    assert updated.results and search(workspace, "midday meal") == updated


def test_the_shortlist_keeps_the_nearest(indexed, monkeypatch):
    workspace = indexed(NOTES | {f"{n}.md": f"Server {n} has a disk." for n in range(20)})
    embed(workspace)
    monkeypatch.setattr(vectors, "_SHORTLIST", 3)

    assert found(workspace, "refund policy") == ["billing.md"]


def test_threads_get_the_same_answers_while_the_source_changes(indexed):
    workspace = indexed(NOTES)
    embed(workspace)

    with ThreadPoolExecutor(8) as pool:
        asked = [pool.submit(found, workspace, "refund policy") for _ in range(60)]
        for number in range(2):
            embed(indexed(NOTES | {"extra.md": f"Walrus {number}"}))

    assert {tuple(each.result()) for each in asked} == {("billing.md",)}


def test_removing_a_source_stops_its_run_and_drops_its_vectors(indexed):
    workspace = indexed({"a.md": "One passage."})

    with pytest.raises(NotIndexedError, match="removed"):
        embed(workspace, before=lambda text: remove_source(workspace, "app"))

    assert sources_with_vectors(workspace) == set()


def test_a_model_in_a_folder_is_used_until_it_goes(indexed, tmp_path):
    workspace = indexed(NOTES)
    model = fetch_model(workspace)
    embed(workspace)
    (tmp_path / "model.onnx").symlink_to(model.weights.path)
    (tmp_path / "tokenizer.json").symlink_to(model.tokenizer.path)
    configure(workspace, model=str(tmp_path))
    assert embed(workspace) == []
    assert found(workspace, "refund policy") == ["billing.md"]

    (tmp_path / "model.onnx").unlink()

    results = search(workspace, "soup")
    assert results.results and "by words alone" in results.notes[0]
    assert needs_embedding(workspace, "app")
    (tmp_path / "model.onnx").write_text("not a model")
    with pytest.raises(LorehouseError, match="is not available"):
        load_model(fetch_model(workspace))


def test_other_settings_give_other_vectors(indexed):
    workspace = indexed(NOTES)
    mean = load_model(fetch_model(workspace))("soup")
    embed(workspace)

    configure(workspace, pooling="cls", passage_prefix="passage: ")

    assert found(workspace, "refund policy") == []
    assert [text[:9] for text in embed(workspace)] == ["passage: "] * 3
    assert not np.allclose(load_model(fetch_model(workspace))("soup"), mean)


def test_a_source_without_chunks_is_ready(indexed):
    workspace = indexed({})
    assert embed(workspace) == []
    assert embedding_status(workspace, "app").state == "ready"
    assert found(workspace, "anything") == []


def test_a_deleted_documents_vector_leaves_the_disk(workspace):
    with workspace.editing_settings() as document:
        document["sources"] = {"app": {"kind": "docs", "location": "/notes"}}
    store, now = SourceStore(workspace, "app"), datetime.now(UTC)

    def held_after(documents, removed=()):
        with committing(store) as batch:
            replace_documents(batch.draft, documents, removed)
        embed(workspace)
        return b"".join(x.read_bytes() for x in VectorStore(workspace, "app").folder.glob("*.bin"))

    held_after([Document(f"{n}.md", f"Rule {n}", f"Lunch is at {n}.", None, now) for n in range(6)])
    first = VectorStore(workspace, "app")
    rows = [each.tobytes() for each in read_vectors(first, first.published().vectors)]
    held = held_after([], ["0.md"])
    assert sorted(row in held for row in rows) == [False] + [True] * 5
