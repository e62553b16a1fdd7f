"""Brings another line of memory's history into a folder of notes."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import astuple

from connectors.git.notes import NoteHistory, contents, plain_files
from lorehouse.memory.shelves import Shelf
from warehouse.memory.conflicts import contradicted_by
from warehouse.memory.facts import Fact
from warehouse.memory.folder import NoteFolder
from warehouse.memory.merging import fold_duplicates, merge_files
from warehouse.memory.note_names import is_safe
from warehouse.text.wording import counted


class Merged(msgspec.Struct, frozen=True):
    """How many facts a merge added, changed and removed."""

    added: int = 0
    changed: int = 0
    removed: int = 0
    contradictions: tuple[str, ...] = ()  # The ids of facts that newly contradict another.

    def __add__(self, later: "Merged") -> "Merged":
        return Merged(*(a + b for a, b in zip(astuple(self), astuple(later), strict=True)))

    def describe(self) -> str:
        counts = {"added": self.added, "changed": self.changed, "removed": self.removed}
        counts["contradicting another"] = len(self.contradictions)
        parts = (f"{counted(n, 'fact')} {what}" for what, n in counts.items() if n)
        return ", ".join(parts) or "no fact changed"


def merge_into(shelf: Shelf, history: NoteHistory, theirs: str | None, message: str) -> Merged:
    """The caller holds the shelf's lock, and has committed any edits by hand.

    Files change before the ref does, so a merge that is killed can simply be run again.
    """
    if theirs is None or (fork := history.fork(theirs)) == theirs:
        return Merged()
    repository, folder = history.repository, NoteFolder(history.folder)
    trees = [plain_files(repository, commit) for commit in (fork, history.head(), theirs)]
    names = {name for tree in trees for name in tree if is_safe(name)}
    differing = [name for name in names if len({tree.get(name) for tree in trees}) > 1]
    changes = merge_files(*(contents(repository, tree, differing) for tree in trees))

    before = {fact.id: fact for fact in shelf.notebook(folder).facts()}
    folder.change(changes)
    notebook = shelf.notebook(folder)
    fold_duplicates(notebook, [fact for fact in notebook.facts() if fact != before.get(fact.id)])
    history.commit("lorehouse", message, merging=theirs)
    return changes_between(before.values(), notebook.facts())


def changes_between(old: Iterable[Fact], new: Iterable[Fact]) -> Merged:
    before, after = ({fact.id: fact for fact in facts} for facts in (old, new))
    return Merged(
        added=len(after.keys() - before.keys()),
        changed=sum(before[key] != after[key] for key in before.keys() & after.keys()),
        removed=len(before.keys() - after.keys()),
        contradictions=tuple(
            key
            for key, fact in after.items()
            if {*contradicted_by(fact)} - {*(before[key].contradicts if key in before else ())}
        ),
    )
