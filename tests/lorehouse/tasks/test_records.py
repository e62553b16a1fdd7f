import random

from lorehouse.tasks.model import Account, Task
from lorehouse.tasks.records import Records
from tests.support.memory import MONDAY
from tests.support.samples import SEED
from warehouse.memory.folder import NoteFolder

PIECES = ["\n", "\n", "## Decision", "## Request", "\\", "+++", " ", '"""', "é", "word", "\t"]


def task(**fields):
    known = {"id": "a1", "state": "open", "author": "ada", "authority": "person", "base": "0"}
    return Task(started_at=MONDAY, **known | fields)


def test_any_text_is_read_back_as_it_was_written(tmp_path):
    records, dice = Records(NoteFolder(tmp_path)), random.Random(SEED)
    for _ in range(60):
        one, two, three = ("".join(dice.choices(PIECES, k=9)).strip() for _ in range(3))
        written = task(request=one, outcome=two, evidence={"code": Account(0, claim=three)})
        records.put(written)
        assert records.named("a") == written


def test_edits_by_hand_are_kept_and_a_broken_record_hides_no_other(tmp_path):
    records = Records(NoteFolder(tmp_path))
    records.put(task(request="First"))
    file = tmp_path / ".tasks" / "a1.markdown"
    file.write_text(file.read_text() + "\n## Findings\nBy hand\n", newline="\r\n")
    file.with_stem("b2").write_text("+++\nstate = \n+++\n")
    listing = records.all()
    assert listing.tasks == [task(request="First", findings="By hand")]
    assert "b2.markdown is not a task" in listing.notes[0]
