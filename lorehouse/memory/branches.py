"""Private memory for one checkout, until it is merged into the team's or thrown away.

Notes that are kept in the code repository branch and merge with the code, so for them only the
pairing is recorded.
"""

import shutil

import msgspec

from lorehouse.memory.merges import Merged, merge_into
from lorehouse.memory.place import Place
from lorehouse.memory.shelves import Branch, Shelf, branch_of, shelf_of
from lorehouse.memory.storage import files_at, ledger_message, settle, settled_history
from warehouse.disk import write_atomically
from warehouse.errors import InputError
from warehouse.memory.folder import NoteFolder
from warehouse.workspace import Workspace

__all__ = [
    "Branch",
    "Merged",
    "branch_of",
    "discard_branch",
    "merge_branch",
    "open_branch",
    "refresh_branch",
]


def open_branch(place: Place, name: str) -> Branch:
    """Opening it again for the same checkout changes nothing."""
    if place.checkout is None:
        raise InputError("a memory branch needs a checkout to be paired with")
    if not name.strip() or not name.isprintable():
        raise InputError(f"{name!r} cannot name a memory branch")
    shelf, branch = shelf_of(place), Branch(name, str(place.checkout.root.resolve()))
    with shelf.lock():
        for other in shelf.branches():
            if other == branch:
                return branch
            if other.name == name or other.root == branch.root:
                raise InputError(f"the memory branch {other.name} is paired with {other.root}")
        if not shelf.code_folder:
            team, private = settled_history(Place(place.workspace, place.repo)), shelf.history(name)
            _delete_notes(shelf, name)  # What an interrupted opening or discarding left.
            private.prepare()
            if start := team.head():
                NoteFolder(private.folder).change(files_at(team.repository, start))
                private.move_to(start)
        write_atomically(shelf.branch_file(name), msgspec.json.encode(branch))
    return branch


def refresh_branch(place: Place) -> Merged:
    """Bring in what the team has learned since."""
    shelf = shelf_of(place)
    with shelf.lock():
        if branch_of(place) is None:
            raise InputError("this checkout has no memory branch")
        if shelf.code_folder:
            return Merged()
        team = settled_history(Place(place.workspace, place.repo))
        message = ledger_message(place, "Merge the team's memory")
        return merge_into(shelf, settled_history(place), team.head(), message)


def merge_branch(workspace: Workspace, repo: str, name: str) -> Merged:
    """Give its facts to the team, and close it."""
    shelf, team, merged = Shelf(workspace, repo), Place(workspace, repo), Merged()
    with shelf.lock():
        _require(shelf, name)
        private = shelf.history(name)
        if not shelf.code_folder and (private.folder.exists() or private.head()):
            settle(private)
            message = ledger_message(team, f"Merge the memory branch {name}")
            merged = merge_into(shelf, settled_history(team), private.head(), message)
        _close(shelf, name)
    return merged


def discard_branch(workspace: Workspace, repo: str, name: str) -> None:
    shelf = Shelf(workspace, repo)
    with shelf.lock():
        _require(shelf, name)
        _close(shelf, name)


def _require(shelf: Shelf, name: str) -> None:
    if not shelf.branch_file(name).exists():
        raise InputError(f"{shelf.repo} has no memory branch named {name!r}")


def _close(shelf: Shelf, name: str) -> None:
    shelf.branch_file(name).unlink()
    _delete_notes(shelf, name)


def _delete_notes(shelf: Shelf, name: str) -> None:
    private = shelf.history(name)
    if private.git_dir.exists():
        private.prepare()
        private.delete_ref()
    shelf.notebook(NoteFolder(private.folder)).index.discard()
    shutil.rmtree(private.folder, ignore_errors=True)
