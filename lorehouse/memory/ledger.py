"""Memory as of a code commit. Each commit of the notes names the code that it was made at."""

import re
from datetime import UTC, datetime

import msgspec

from connectors.git.repository import Repository
from lorehouse.memory.merges import Merged, changes_between
from lorehouse.memory.place import Place
from lorehouse.memory.shelves import branch_of, shelf_of
from lorehouse.memory.storage import (
    BRANCH_TRAILER,
    CODE_TRAILER,
    code_commit,
    code_repository,
    files_at,
    writing,
)
from warehouse.errors import InputError
from warehouse.memory.facts import Author, Fact, redacted
from warehouse.memory.note_names import EXCERPTS, is_note
from warehouse.memory.notes import read_note

_TRAILERS = (f"%(trailers:key={key},valueonly)" for key in (CODE_TRAILER, BRANCH_TRAILER))
_FIELDS = ("%H", "%at", "%an", "%s", *_TRAILERS)
_LATEST_SECONDS = 253_402_300_799  # Git accepts dates that no calendar holds.


class LedgerEntry(msgspec.Struct, frozen=True, kw_only=True):
    memory_commit: str
    code_commit: str | None  # None for a commit that was made with git itself.
    at: datetime
    author: str
    message: str
    branch: str | None  # The private branch that it was made on.


class PastMemory(msgspec.Struct, frozen=True):
    repo: str
    entry: LedgerEntry
    facts: list[Fact]


class Restored(msgspec.Struct, frozen=True):
    repo: str
    entry: LedgerEntry
    changes: Merged


def memory_log(place: Place, limit: int | None = None) -> list[LedgerEntry]:
    """Newest first."""
    shelf = shelf_of(place)
    if inside := shelf.code_folder:
        return _entries(code_repository(place), code_commit(place), limit, inside)
    history = shelf.history(branch_of(place))
    return _entries(history.repository, history.head(), limit)


def memory_at(place: Place, revision: str) -> PastMemory:
    entry, files = _past(place, revision)
    notes = (read_note(name, content) for name, content in files.items() if is_note(name))
    facts = [redacted(each.fact) for note in notes for each in note.entries.values()]
    return PastMemory(place.repo, entry, facts)


def restore_memory(place: Place, author: Author, revision: str) -> Restored:
    """As a new commit, so what it undoes can be restored in turn."""
    if author.authority != "person":
        raise InputError("only a person can restore memory, since that undoes people's decisions")
    entry, files = _past(place, revision)
    for name in filter(is_note, files):
        read_note(name, files[name])  # Refuses a newer format.
    with writing(place, author, f"Restore memory to {entry.memory_commit[:7]}") as notebook:
        before, present = notebook.facts(), notebook.folder.files()
        names = [
            n for n in present | files if is_note(n) or (n in files and n.startswith(EXCERPTS))
        ]
        notebook.folder.change({n: files.get(n) for n in names if files.get(n) != present.get(n)})
        notebook.index.expire()
        return Restored(place.repo, entry, changes_between(before, notebook.facts()))


def entry_text(entry: LedgerEntry) -> str:
    code = f"code {entry.code_commit[:7]}, " if entry.code_commit else ""
    return f"memory commit {entry.memory_commit[:7]} ({code}{entry.at:%Y-%m-%d %H:%M} UTC)"


def _past(place: Place, revision: str) -> tuple[LedgerEntry, dict[str, bytes]]:
    shelf, code = shelf_of(place), code_repository(place)
    commit = code.resolve(revision)
    if inside := shelf.code_folder:
        repository, found = code, _entries(code, commit, 1, inside)
    else:
        repository, entries = shelf.history().repository, memory_log(place)
        if commit:
            found = _nearest(code, commit, entries, branch_of(place))
        else:
            is_id = re.fullmatch("[0-9a-f]{4,}", revision)
            found = [each for each in entries if is_id and each.memory_commit.startswith(revision)]
    if len(found) == 1:
        return found[0], files_at(repository, found[0].memory_commit, inside or "")
    if commit:
        raise InputError(f"no memory was recorded at or before {revision}")
    raise InputError(f"{revision!r} does not name one commit of {place.repo} or of its memory")


def _nearest(
    code: Repository, commit: str, entries: list[LedgerEntry], branch: str | None
) -> list[LedgerEntry]:
    # A branch starts at one of the team's code commits, and must not speak for the team there.
    own_first = sorted(entries, key=lambda entry: entry.branch != branch)
    newest = {entry.code_commit: entry for entry in reversed(own_first)}
    ancestors = code.read("rev-list", "--date-order", commit, "--").decode().split()
    return next(([newest[each]] for each in ancestors if each in newest), [])


def _entries(
    repository: Repository, head: str | None, limit: int | None, inside: str | None = None
) -> list[LedgerEntry]:
    """`inside` is for notes in the code repository, whose commits are those of the code."""
    if head is None:
        return []
    output = repository.read(
        *("--literal-pathspecs", "log", "-z", "--date-order", "--no-show-signature", "--no-follow"),
        *(f"--max-count={limit or -1}", f"--format={'%x00'.join(_FIELDS)}", head, "--"),
        *([inside] if inside else []),
    )
    values = [each.strip() for each in output.decode(errors="replace").split("\0")[:-1]]
    rows = (values[at : at + len(_FIELDS)] for at in range(0, len(values), len(_FIELDS)))
    return [
        LedgerEntry(
            memory_commit=commit,
            code_commit=commit if inside else code.partition("\n")[0] or None,
            at=datetime.fromtimestamp(min(int(seconds or 0), _LATEST_SECONDS), UTC),
            author=author,
            message=message,
            branch=branch or None,
        )
        for commit, seconds, author, message, code, branch in rows
    ]
