"""Bytes that change on the disk give an error or are made again. They never give other answers."""

import json
from random import Random

import pytest
from msgspec.structs import replace

from tests.support.damaging import flip, flip_text
from tests.support.memory import make_fact
from tests.support.samples import SEED, SHOP
from tests.support.trees import MemoryTree
from warehouse import integrity
from warehouse.errors import DamagedError
from warehouse.findings.results import Outcome, ResultStore
from warehouse.memory.folder import NoteFolder
from warehouse.memory.notebook import Notebook
from warehouse.memory.verdicts import Cache
from warehouse.repos.overlay import graph_at
from warehouse.search.query import search
from warehouse.sql import run_sql
from warehouse.status import status
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore

NAMES = "select name from symbols order by all"


@pytest.fixture
def store(indexed):
    return SourceStore(indexed(SHOP), "app")


def test_any_flipped_bit_stops_both_readers_even_on_an_open_snapshot(store):
    manifest, snapshot = store.published(), Snapshot.newest(store.workspace)
    [segment], whole = manifest.tables["symbols"], snapshot.rows(NAMES)
    file = store.data_dir / segment.file
    for at in Random(SEED).sample(range(segment.size), 30):
        flip(file, at)
        with pytest.raises(DamagedError, match=segment.file):
            snapshot.rows(NAMES)
        with pytest.raises(DamagedError, match=segment.file):
            store.scan(manifest, "symbols", ["name"])
        flip(file, at)
    assert snapshot.rows(NAMES) == whole

    flip(file)
    with pytest.raises(DamagedError):
        run_sql(store.workspace, "from query_table('sym' || 'bols')")
    assert status(store.workspace).sources[0].state == "damaged"
    assert snapshot.rows("select count(*) from files") == [(3,)]


def test_a_file_is_read_again_only_after_a_change_or_a_while(tmp_path, monkeypatch):
    (file := tmp_path / "file").write_bytes(b"one")
    reads, now = [], integrity.time.time_ns()
    monkeypatch.setattr(integrity.time, "time_ns", lambda: now + 10**10)
    for moment, content in ((0, None), (1, None), (2, b"three"), (integrity.TRUST_SECONDS, None)):
        monkeypatch.setattr(integrity.time, "monotonic", lambda moment=moment: moment)
        if content:
            file.write_bytes(content)
        integrity.read_lately(file, reads.append)
    assert len(reads) == 3


def test_a_reader_remembers_a_manifest_until_it_is_replaced_or_damaged(store, monkeypatch):
    now = integrity.time.time_ns()
    monkeypatch.setattr(integrity.time, "time_ns", lambda: now + 10**10)
    first = store.shown()
    assert store.shown() is first
    store.publish(replace(first, version="next"))
    assert store.shown().version == "next"
    (store.folder / "manifest.json").write_text("{")
    with pytest.raises(DamagedError):
        store.shown()
    store.delete()
    assert store.shown() is None


def test_a_manifest_that_still_parses_is_refused_but_one_without_a_seal_is_read(store):
    file, manifest = store.folder / "manifest.json", store.published()
    unsealed = {key: value for key, value in json.loads(file.read_text()).items() if key != "crc"}
    flip_text(file, manifest.commit)
    with pytest.raises(DamagedError):
        store.published()
    file.write_text(json.dumps(unsealed))
    assert store.published() == manifest


@pytest.mark.parametrize("part", ["idx", "fieldnorm", "fast"])
def test_a_search_that_would_still_find_something_notices_damage(store, part):
    assert search(store.workspace, "refunds").results
    flip(next(store.workspace.search_dir.glob(f"*/*.{part}")), 3)
    with pytest.raises(DamagedError):
        search(store.workspace, "refunds")


@pytest.mark.parametrize("text", ['"max_doc": 1', '"tokenizer": "r'])
def test_the_indexs_table_of_contents_is_checked_too(store, text):
    meta = next(store.workspace.search_dir.glob("*/meta.json"))
    flip(meta, meta.read_text().index(text[:-1]) + len(text) - 1)
    with pytest.raises(DamagedError):
        search(store.workspace, "refunds")


def test_a_damaged_overlay_is_built_again(store):
    tree = MemoryTree(SHOP | {"new.py": "def added(): ...\n"})
    before = graph_at(Snapshot.newest(store.workspace), "app", tree, None).rows(NAMES)
    flip(next(store.folder.glob("overlays/symbols-*")))
    assert graph_at(Snapshot.newest(store.workspace), "app", tree, None).rows(NAMES) == before


def test_findings_that_still_parse_are_refused(workspace):
    results = ResultStore(workspace, "app")
    results.save("rule", Outcome({}, count=1), ["walrus"])
    flip_text(workspace.home / "findings/app/rule.jsonl", "walrus")
    with pytest.raises(DamagedError):
        results.items("rule", str)


def test_memorys_caches_never_change_what_was_said(tmp_path, monkeypatch):
    def notebook():
        return Notebook(NoteFolder(tmp_path / "notes"), tmp_path / "index")

    later = integrity.time.time_ns() + 10**10  # The notes are not new, so they are not read again.
    notebook().put([make_fact("Prices are in cents.")])
    with monkeypatch.context() as patch:
        patch.setattr(integrity.time, "time_ns", lambda: later)
        notebook().facts()
    flip_text(next(tmp_path.glob("index*.sqlite")), '"Prices are in cents')
    assert [fact.text for fact in notebook().facts()] == ["Prices are in cents."]

    with Cache(tmp_path / "verdicts") as cache:
        assert cache.get(b"key", str) is None
        cache.put(b"key", "fresh")
    flip_text(tmp_path / "verdicts", "fresh")
    with Cache(tmp_path / "verdicts") as cache:
        assert cache.get(b"key", str) is None
