import random

import pytest

from warehouse.errors import DamagedError
from warehouse.store.draft import MOST_DEAD_KEYS, MOST_DEAD_SHARE, Draft
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore

TABLE = "partial_files"


@pytest.fixture
def draft(workspace):
    return Draft(SourceStore(workspace, "app"), None)


def segments(draft):
    return draft.manifest().tables[TABLE]


def test_many_small_changes_keep_every_row_in_a_few_files(draft, workspace):
    dice = random.Random(0)
    expected = {f"it's {n}.py": "first" for n in range(2000)}
    draft.replace(TABLE, (), list(expected.items()))
    for change in range(100):
        keys = dice.sample(sorted(expected), dice.choice([1, 2, 30]))
        new = dict.fromkeys([*keys[1:], f"new {change}.py"], f"change {change}")
        draft.replace(TABLE, keys, list(new.items()))
        del expected[keys[0]]
        expected |= new

        assert len(segments(draft)) <= 8
        for segment in segments(draft):
            assert len(segment.dead_keys) <= MOST_DEAD_KEYS
            assert segment.dead_rows <= MOST_DEAD_SHARE * segment.rows

    snapshot = Snapshot(workspace, {"app": draft.manifest()})
    assert sorted(snapshot.rows("select path, reason from problems")) == sorted(expected.items())
    assert sorted(draft.rows(TABLE, ["path", "reason"])) == sorted(expected.items())
    assert draft.manifest().row_count(TABLE) == len(expected)


def test_a_small_change_writes_a_small_file(draft):
    draft.replace(TABLE, (), [(f"{n}.py", "first") for n in range(100)])
    [large] = segments(draft)
    draft.replace(TABLE, ["7.py"], [("7.py", "second")])
    kept, added = segments(draft)
    assert (kept.file, kept.dead_keys, added.rows) == (large.file, ("7.py",), 1)


def test_a_file_without_live_rows_is_dropped(draft):
    draft.replace(TABLE, (), [("a.py", "first")])
    draft.replace(TABLE, ["a.py"])
    assert segments(draft) == ()


def test_history_is_added_to_without_touching_its_old_files(draft, workspace, monkeypatch):
    monkeypatch.setattr("warehouse.store.draft.FULL_ROWS", 50)

    def add(report):
        rows = [(report, f"test {n}", 1, "passed", 0.1, None) for n in range(4)]
        draft.replace("test_results", [report], rows)
        return draft.manifest().tables["test_results"]

    for n in range(30):
        early = add(f"report {n}")
    full = [each for each in early if each.rows >= 50]
    for each in full:
        (draft.store.data_dir / each.file).rename(workspace.home / each.file)
    for n in range(30, 60):
        late = add(f"report {n}")
    assert len(full) == 2 and set(full) < set(late) and max(each.rows for each in late) < 100

    snapshot = Snapshot(workspace, {"app": draft.manifest()})
    newest = snapshot.scan_of("test_results", {"app": ["report 40", "report 59"]})
    assert {("report 40",), ("report 59",)} <= {*snapshot.rows(f"select report from ({newest})")}
    with pytest.raises(DamagedError):
        snapshot.scan_of("test_results", {"app": ["report 0"]})

    for each in full:
        (workspace.home / each.file).rename(draft.store.data_dir / each.file)
    add("report 0")
    assert len(draft.rows("test_results", ["test"], ["report 0"])) == 4
    assert draft.manifest().row_count("test_results") == 240
