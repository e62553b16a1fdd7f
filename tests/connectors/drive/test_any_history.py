"""Whatever happens in Drive, following its changes gives what a first sync would."""

import random
from contextlib import suppress

import pytest

from connectors.http.errors import ServiceError
from tests.support.drive import DOC, FOLDER, DriveSource, refusal
from tests.support.samples import SEED
from warehouse.workspace import Workspace

NAMES = ("a.md", "b.md", "a (2).md", "c", "c/d", "e.png")


def act(drive, chance, fixed):
    entries = drive.entries
    folder = chance.choice([id for id, each in entries.items() if each.type == FOLDER])
    folder = chance.choice([folder, folder, fixed[0]])
    name, text = chance.choice(NAMES), f"words {chance.randrange(10**6)}"
    id = chance.choice([id for id in entries if id not in fixed] or [drive.folder("first")])
    entry, is_cycle = entries[id], id in [each.id for each in drive.line(folder)]
    actions = [
        lambda: drive.folder(name, folder),
        lambda: drive.folder(name, folder),
        lambda: drive.doc(name, text, folder),
        lambda: drive.upload(name, text.encode(), folder, "application/octet-stream"),
        lambda: drive.shortcut(name, chance.choice(list(entries)), folder),
        lambda: entry.content and drive.write(id, text),
        lambda: is_cycle or drive.change(id, parent=folder),
        lambda: is_cycle or drive.change(id, parent=folder),
        lambda: drive.change(id, name=name),
        lambda: drive.change(id, trashed=not entry.trashed),
        lambda: drive.change(id, shared=chance.choice([None, None, True, False])),
        lambda: drive.change(id, can_download=not entry.can_download),
        lambda: drive.change(id),
        lambda: chance.random() < 0.3 and drive.delete(id),
        lambda: drive.change(fixed[-1], shared=not entries[fixed[-1]].shared),
    ]
    chance.choice(actions)()


def expected_texts(drive, root):
    """Worked out from the fake's own state."""
    seen, waiting = {}, [root]
    while waiting:
        id = waiting.pop()
        if id not in seen and drive.is_visible(id) and not drive.is_trashed(id):
            seen[id] = drive.entries[id]
            waiting += [each.id for each in drive.entries.values() if each.parent == id]
            waiting.append(seen[id].target)
    return sorted(
        (each.content["text/markdown"] if each.type == DOC else each.content).decode()
        for each in seen.values()
        if each.content and each.can_download and (each.type == DOC or each.name.endswith(".md"))
    )


@pytest.mark.parametrize("seed", range(int(SEED) * 100, int(SEED) * 100 + 2))
def test_the_tables_equal_a_fresh_syncs(workspace, drive, tmp_path, seed):
    chance, team = random.Random(seed), drive.shared_drive("Team")
    root = team if seed % 2 else drive.top
    fixed = (root, drive.top, drive.other, team, drive.shared_drive("Guest"))
    source = DriveSource(workspace, drive, root)
    for step in range(8):
        for _ in range(chance.randint(1, 12) if step else 40):
            act(drive, chance, fixed)
        if chance.random() < 0.3:
            last = chance.randrange(2, 12)
            drive.before = lambda _, last=last: len(drive.requests) > last and refusal(500, "down")
            with suppress(ServiceError):
                source.pull()
            drive.before = lambda _: None
            act(drive, chance, fixed)
        assert sorted(source.sync().values()) == expected_texts(drive, root)
        if step % 4 == 3:
            fresh = DriveSource(Workspace(tmp_path / f"fresh-{step}"), drive, root)
            fresh.pull()
            assert source.tables() == fresh.tables()
    assert not source.has_news()
