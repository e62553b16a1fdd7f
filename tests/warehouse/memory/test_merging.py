import random
from datetime import timedelta

from msgspec.structs import replace

from tests.support.memory import MONDAY, make_fact
from tests.support.samples import SEED
from warehouse.memory.entries import entry_of
from warehouse.memory.facts import Anchor
from warehouse.memory.merging import merge_files
from warehouse.memory.note_names import note_name
from warehouse.memory.notes import new_note, read_note, write_note
from warehouse.memory.reconciling import reconcile

GUESS = make_fact("Retries are safe.", "a.py", status="suggested")
LATER = MONDAY + timedelta(days=1)


def files_of(facts):
    notes = {}
    for fact in facts:
        path = fact.evidence[0].path
        notes.setdefault(path, new_note(note_name(path), path)).put(entry_of(fact))
    return {note.name: write_note(note) for note in notes.values()}


def merged(base, ours, theirs):
    files = ours | merge_files(base, ours, theirs)
    return {name: content for name, content in files.items() if content is not None}


def facts_in(files):
    notes = [read_note(name, content) for name, content in files.items()]
    assert not any(note.problems for note in notes)
    assert all(x.fact.evidence[0].path == n.source for n in notes for x in n.entries.values())
    return sorted((x.fact for n in notes for x in n.entries.values()), key=lambda fact: fact.id)


def test_random_edits_merge_alike_from_either_side_and_lose_no_wording():
    dice = random.Random(int(SEED))

    def anchor():
        return (Anchor(dice.choice(["a.py", "b.py", "c/d.py"])),)

    def changed(facts, side):
        moment = LATER + timedelta(seconds=dice.randrange(3))
        result = [make_fact(f"New {side}", evidence=anchor())]
        for fact in facts:
            options = [
                [fact],
                [],
                [replace(fact, text=f"{fact.text} {side}")],
                [replace(fact, status=dice.choice(["kept", "rejected"]), reviewed_at=moment)],
                [replace(fact, evidence=anchor(), verified_at=moment)],
            ]
            result += dice.choice(options)
        return result

    for _ in range(60):
        start = [make_fact(f"Fact {n}", status="suggested", evidence=anchor()) for n in range(4)]
        mine, other = changed(start, "mine"), changed(start, "other")
        base = files_of(start) if dice.random() < 0.8 else {}
        ours, theirs = files_of(mine), files_of(other)
        result = merged(base, ours, theirs)
        facts = facts_in(result)
        assert facts == facts_in(merged(base, theirs, ours))
        assert len({fact.id for fact in facts}) == len(facts)
        assert {x.text for x in mine + other if x not in start} - {x.text for x in start} <= {
            fact.text for fact in facts
        }
        approved = {x.text for x in mine + other if x.status == "kept"}
        assert {fact.text for fact in facts if fact.status == "kept"} <= approved
        assert merged(base, base, theirs) == theirs
        assert merged(base, ours, base) == ours


def test_a_verdict_and_new_evidence_combine():
    kept = replace(GUESS, status="kept", reviewer="ada", reviewed_at=LATER)
    moved = replace(GUESS, evidence=(Anchor("b.py"),), verified_at=LATER)
    both = replace(kept, evidence=moved.evidence, verified_at=LATER)
    assert reconcile(GUESS, kept, moved) == [both]


def test_an_edit_outweighs_a_deletion():
    edited = replace(GUESS, text="Retries are idempotent.")
    assert reconcile(GUESS, None, edited) == [edited]
    assert reconcile(GUESS, None, GUESS) == []


def test_prose_merges_by_paragraph_and_other_files_are_both_kept():
    base = {"overview.md": b"One.\n\nTwo.\n\nThree.\n", ".tasks/t.md": b"0"}
    ours = {"overview.md": b"One!\n\nTwo.\n\nThree.\n", ".tasks/t.md": b"1"}
    theirs = {"overview.md": b"One.\n\nTwo.\n\nFour.\n", ".tasks/t.md": b"2"}
    result = merged(base, ours, theirs)
    overview = read_note("overview.md", result.pop("overview.md")).overview()
    assert overview.text == "One!\n\nTwo.\n\nFour."
    assert sorted(result.values()) == [b"1", b"2"]
