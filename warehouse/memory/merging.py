"""Merges two versions of a folder of notes, fact by fact."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from hashlib import sha256
from pathlib import PurePosixPath

from msgspec.structs import replace

from warehouse.memory.entries import Entry
from warehouse.memory.facts import Fact
from warehouse.memory.folding import combined, identity
from warehouse.memory.note_names import is_note
from warehouse.memory.notebook import Notebook
from warehouse.memory.notes import Note, entries_for, read_note, write_note
from warehouse.memory.reconciling import reconcile, rival_copy

Files = Mapping[str, bytes]


def merge_files(base: Files, ours: Files, theirs: Files) -> dict[str, bytes | None]:
    """What must change in `ours`; None deletes. Files alike on all sides may be left out."""
    sides = (base, ours, theirs)
    notes = [{n: read_note(n, side[n]) for n in sorted(side) if is_note(n)} for side in sides]
    homes = _merged_entries(*map(_located, notes))
    merged: dict[str, bytes | None] = {}
    for name in sorted({*ours, *theirs}):
        was, mine, other = (side.get(name) for side in sides)
        content = other if mine == was or (mine is None and other != was) else mine
        content = mine if other is None and mine != was else content
        if is_note(name):
            note = _merged_prose(*(side.get(name) for side in notes))
            note.drop(note.entries.keys() - homes[name].keys())
            for entry in homes[name].values():
                note.put(entry)
            if content is None or not _says_the_same(note, read_note(name, content)):
                content = None if note.is_empty or not note.blocks else write_note(note)
        elif mine is not None and other is not None and len({was, mine, other}) == 3:
            # Not ours to merge, so both stay, under the same names on either side.
            content, second = sorted((mine, other))
            path = PurePosixPath(name)
            merged[str(path.with_stem(f"{path.stem}-{sha256(second).hexdigest()[:8]}"))] = second
        if content != mine:
            merged[name] = content
    return merged


def fold_duplicates(notebook: Notebook, arrived: Collection[Fact]) -> None:
    """Fold what each side saved under an id of its own, and keep contradictions pointing at it."""
    paths = {fact.evidence[0].path if fact.evidence else "" for fact in arrived}
    groups: dict[bytes, list[Fact]] = {identity(fact): [] for fact in arrived}
    for fact in notebook.about(paths):
        groups.get(identity(fact), []).append(fact)
    folds = [(combined(group), group) for group in groups.values() if len(group) > 1]
    new_ids = {fact.id: one.id for one, group in folds for fact in group}
    pointing = [fact for fact in notebook.contradicting(new_ids) if fact.id not in new_ids]
    notebook.put(
        replace(x, contradicts=tuple(sorted({new_ids.get(y, y) for y in x.contradicts} - {x.id})))
        for x in (*pointing, *(one for one, _ in folds))
    )
    notebook.drop(new_ids.keys() - new_ids.values())


def _says_the_same(one: Note, other: Note) -> bool:
    return (one.blocks, one.other_header) == (other.blocks, other.other_header)


_Located = dict[str, tuple[str, Entry]]  # By id, with the note's name.


def _located(notes: Mapping[str, Note]) -> _Located:
    found: _Located = {}
    for name, note in notes.items():
        for key, entry in note.entries.items():
            if key in found and found[key][1].fact.text != entry.fact.text:
                [copy] = entries_for([rival_copy(entry.fact)])
                found[copy.fact.id] = name, copy
            else:
                found[key] = name, entry
    return found


def _merged_entries(
    base: _Located, ours: _Located, theirs: _Located
) -> dict[str, dict[str, Entry]]:
    homes: dict[str, dict[str, Entry]] = defaultdict(dict)
    for key in ours | theirs:
        was, mine, other = (side.get(key) for side in (base, ours, theirs))
        facts = reconcile(*(each[1].fact if each else None for each in (was, mine, other)))
        # The side that has changed comes first, so that its spelling and its note are used.
        held = [each for each in ((other, mine) if mine == was else (mine, other)) if each]
        for entry in entries_for(facts, *(each for _, each in held)):
            alike = (name for name, each in held if each.fact.evidence == entry.fact.evidence)
            homes[next(alike, held[0][0])][entry.fact.id] = entry
    return homes


def _merged_prose(base: Note | None, ours: Note | None, theirs: Note | None) -> Note:
    """Paragraph by paragraph. Where both sides rewrote one, both versions stay."""
    first, second = (theirs, ours) if ours is None or (theirs and ours == base) else (ours, theirs)
    assert first is not None
    was, other = base or Note(first.name), second or Note(first.name)
    removed = {*was.prose} - {*other.prose}
    blocks = [each for each in first.blocks if not isinstance(each, str) or each not in removed]
    at = 0
    for block in other.blocks:
        if block in blocks:
            at = blocks.index(block) + 1
        elif isinstance(block, str) and block not in was.prose:
            blocks.insert(at, block)
            at += 1
    header = other.header if second and first.header == was.header else first.header
    added = [
        each for each in other.other_header if each not in first.other_header + was.other_header
    ]
    return Note(first.name, dict(header), first.other_header + added, blocks)
