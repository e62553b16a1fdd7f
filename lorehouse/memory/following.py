"""Keeps each memory branch with its code, as plain git moves, switches and renames things."""

from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec
from msgspec.structs import replace

from connectors.git.landing import earlier_names
from connectors.git.linked import HEADS, current_branch, worktrees_of
from connectors.git.repository import Checkout, Repository, find_checkout
from lorehouse.memory.branches import Branch, open_branch, refresh_branch
from lorehouse.memory.code_state import targets_of
from lorehouse.memory.pairings import Pairing, pairing_of, pairings_lock, put_pairing, read_pairings
from lorehouse.memory.place import Place
from lorehouse.memory.shelves import Shelf
from warehouse.disk import write_atomically
from warehouse.errors import LorehouseError
from warehouse.workspace import Workspace


def catch_up(workspace: Workspace, checkout: Checkout) -> None:
    """For any command in a linked worktree. It takes a lock only if something has changed."""
    if not _is_in_step(workspace, checkout):
        with pairings_lock(workspace):
            follow(workspace, checkout)
    if pairing := pairing_of(workspace, checkout):
        with suppress(LorehouseError, OSError):  # `worktree status` reports it.
            shelf = Shelf(workspace, pairing.repo)
            team = None if shelf.code_folder else shelf.history().head()
            if team and shelf.history(pairing.memory).fork(team) != team:
                refresh_branch(Place(workspace, pairing.repo, checkout))


# The callers of all that follows hold `pairings_lock`.


def follow(workspace: Workspace, checkout: Checkout) -> None:
    """A paired worktree that is switched to a new branch gets new memory, as private as the old."""
    if not (branch := current_branch(Repository(checkout.root))):
        return  # As in the middle of a rebase.
    left, found = pairing_of(workspace, checkout), _of_branch(workspace, checkout, branch)
    if not found and (renamed := _under_old_name(workspace, checkout, branch)):
        found = put_pairing(workspace, replace(renamed, branch=branch))
        left = pairing_of(workspace, checkout)
    if left == found:
        return
    if left:
        attach(workspace, left, None)
    if found:
        attach(workspace, found, checkout)
    elif left and branch != left.target and left.clone == str(checkout.main_root):
        pair(Place(workspace, left.repo, checkout), branch, left.target)


def pair(place: Place, branch: str, target: str, start: str | None = None) -> Pairing:
    """`start` is where the branch has just been made."""
    assert place.checkout
    workspace, clone = place.workspace, place.checkout.main_root
    taken = {each.memory for each in read_pairings(workspace) if each.repo == place.repo}
    names = (f"{branch} ({n})" if n > 1 else branch for n in count(1))
    before = [*targets_of(Repository(clone), target).values(), *filter(None, [start])]
    pairing = Pairing(
        repo=place.repo,
        branch=branch,
        memory=next(name for name in names if name not in taken),
        root="",
        clone=str(clone),
        target=target,
        before=tuple(dict.fromkeys(before)),
    )
    return attach(workspace, pairing, place.checkout)


def attach(workspace: Workspace, pairing: Pairing, checkout: Checkout | None) -> Pairing:
    """Makes its memory branch the one that `checkout` reads and writes, opening it if need be."""
    shelf, root = Shelf(workspace, pairing.repo), str(checkout.root) if checkout else ""
    file, wanted = shelf.branch_file(pairing.memory), Branch(pairing.memory, root)
    if wanted not in shelf.branches():
        if checkout and not file.exists():
            open_branch(Place(workspace, pairing.repo, checkout), pairing.memory)
        else:
            with shelf.lock():
                write_atomically(file, msgspec.json.encode(wanted))
    return put_pairing(workspace, replace(pairing, root=root))


def follow_all(workspace: Workspace, clone: Path) -> None:
    """Finds the worktrees of one clone that have moved or gone since they were last used."""
    pairings = [each for each in read_pairings(workspace) if each.clone == str(clone)]
    listed = {str(x.path): x.branch for x in worktrees_of(Repository(clone)) if not x.is_main}
    if all(listed.get(x.root) == x.branch and Path(x.root, ".git").is_file() for x in pairings):
        return
    paths = sorted({*listed, *(each.root for each in pairings if each.root)})
    found = {path: worktree_at(Path(path)) for path in paths}
    for pairing in pairings:
        checkout = found.get(pairing.root)
        if pairing.root and (not checkout or checkout.main_root != clone):
            attach(workspace, pairing, None)
    for checkout in filter(None, found.values()):
        follow(workspace, checkout)


def worktree_at(path: Path) -> Checkout | None:
    checkout = find_checkout(path) if (path / ".git").is_file() else None
    return checkout if checkout and checkout.root != checkout.main_root else None


def _is_in_step(workspace: Workspace, checkout: Checkout) -> bool:
    branch = current_branch(Repository(checkout.root))
    if not branch:
        return True
    found = _of_branch(workspace, checkout, branch) or _under_old_name(workspace, checkout, branch)
    return pairing_of(workspace, checkout) == found and (not found or found.branch == branch)


def _under_old_name(workspace: Workspace, checkout: Checkout, branch: str) -> Pairing | None:
    repository = Repository(checkout.root)
    gone = (x for x in earlier_names(repository, branch) if not repository.resolve(f"{HEADS}{x}"))
    return next(filter(None, (_of_branch(workspace, checkout, name) for name in gone)), None)


def _of_branch(workspace: Workspace, checkout: Checkout, branch: str) -> Pairing | None:
    key = (str(checkout.main_root), branch)
    return next((x for x in read_pairings(workspace) if (x.clone, x.branch) == key), None)
