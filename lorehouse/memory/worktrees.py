"""Git worktrees that are paired with a memory branch."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from connectors.git import linked
from connectors.git.linked import HEADS, ORIGIN
from connectors.git.repository import Repository
from connectors.git.urls import is_url
from connectors.repos import origin_of
from lorehouse.memory.code_state import targets_of
from lorehouse.memory.following import attach, follow, pair, worktree_at
from lorehouse.memory.pairings import Pairing, Stage, pairing_of, pairings_lock, read_pairings
from lorehouse.memory.place import Place
from lorehouse.memory.settling import Settled, forget, private_files, settle_held, share
from lorehouse.memory.shelves import Shelf
from warehouse.errors import InputError, LorehouseError, NotIndexedError
from warehouse.memory.facts import Fact
from warehouse.memory.folder import NoteFolder
from warehouse.store.source import SourceStore
from warehouse.text.wording import counted
from warehouse.workspace import Workspace

_LONGEST_FOLDER_NAME = 60


class PairedWorktree(msgspec.Struct, frozen=True, kw_only=True):
    repo: str
    branch: str
    path: str | None  # None once no worktree has the branch checked out.
    target: str
    stage: Stage | None  # None if it could not be read, which a note explains.
    uncommitted: list[str] = []
    private_facts: list[Fact] = []  # New or changed.
    private_files: list[str] = []  # All that differs from the team's memory, tasks included.
    memory_folder: str | None = None  # Set if the notes travel with the code.


class Worktrees(msgspec.Struct, frozen=True):
    worktrees: list[PairedWorktree]
    notes: list[str]
    done: str | None = None  # What was changed, in a sentence.


def add_worktree(
    place: Place, branch: str | None, path: Path | None = None, *, start: str | None = None
) -> Worktrees:
    """Pairs the worktree that has `branch`, making either if need be. No branch means this one."""
    workspace, repository = place.workspace, _clone_of(place)
    if branch is None:
        branch = linked.current_branch(repository) if place.checkout else None
    if branch is None:
        raise InputError("name the branch")
    linked.check_branch_name(repository, branch)
    target = _target(place, repository)
    if branch == target:
        raise InputError(f"{target} is the branch that the team's memory is about: name another")
    with _settling(place) as (_, notes):
        root, begun, how = _worktree_for(place, repository, branch, path, start)
        if not (checkout := worktree_at(root)):
            raise LorehouseError(f"{root} is not a usable worktree: try `git worktree repair`")
        follow(workspace, checkout)
        if pairing := pairing_of(workspace, checkout):
            attach(workspace, pairing, checkout)
        else:
            pairing = pair(Place(workspace, place.repo, checkout), branch, target, begun)
        settled = _named(settle_held(workspace, [place.repo]), pairing, branch)
        return Worktrees([_described(workspace, settled)], notes, f"{how} {root}")


def list_worktrees(place: Place) -> Worktrees:
    with _settling(place) as (live, notes):
        return Worktrees([_described(place.workspace, each) for each in live], notes)


def worktree_status(place: Place, branch: str | None = None) -> Worktrees:
    with _settling(place) as (live, notes):
        settled = _named(live, pairing_of(place.workspace, place.checkout), branch)
        return Worktrees([_described(place.workspace, settled)], notes)


def merge_worktree(place: Place, branch: str | None = None, *, force: bool = False) -> Worktrees:
    """Shares its memory now. Merging the code is left to git."""
    workspace = place.workspace
    with pairings_lock(workspace):
        settled, notes = _chosen(place, branch)
        pairing = settled.pairing
        if folder := Shelf(workspace, place.repo).code_folder:
            raise InputError(f"memory is kept in {folder}/, so it merges when git merges the code")
        if settled.stage != "merged" and not force:
            why = settled.problem or _UNMERGED[settled.stage or "unmerged"].format(pairing.target)
            raise InputError(f"{pairing.branch}: {why}; --force shares its memory even so")
        merged = settled.shared or (None if settled.is_over else share(workspace, pairing))
        if not pairing.root:
            forget(workspace, pairing)
        what = merged.describe() if merged else "no fact changed"
        return Worktrees([], notes, f"the memory of {pairing.branch} is the team's: {what}")


def remove_worktree(
    place: Place, branch: str | None = None, *, force: bool = False, delete_branch: bool = False
) -> Worktrees:
    """Removes its folder, and throws away whatever memory is still private."""
    workspace = place.workspace
    with pairings_lock(workspace):
        settled, notes = _chosen(place, branch)
        pairing, state = settled.pairing, _described(workspace, settled)
        losses = _losses(state, settled, delete_branch)
        if losses and not force:
            advice = "--force throws that away"
            if state.private_files:
                advice += ", and `lorehouse worktree merge --force` shares the memory first"
            raise InputError(f"removing {state.branch} would lose {' and '.join(losses)}: {advice}")
        if not settled.problem:
            _remove_code(settled, force=force, delete_branch=delete_branch)
        forget(workspace, pairing)
        notes += [*settled.news(), *(f"threw away {loss}" for loss in losses)]
        if settled.problem:
            return Worktrees([], notes, f"forgot {state.branch}, and left its files as they are")
        is_kept = Repository(Path(pairing.clone)).resolve(f"{HEADS}{pairing.branch}") is not None
        kept = "; git still has the branch" * is_kept
        return Worktrees([], notes, f"removed the worktree of {state.branch}{kept}")


_UNMERGED = {
    "no commits": "it has no commits of its own, so nothing has merged into {}",
    "unmerged": "its code has not merged into {}, as last fetched",
    "deleted": "the branch was deleted, and was not seen to merge into {}",
}


@contextmanager
def _settling(place: Place) -> Iterator[tuple[list[Settled], list[str]]]:
    with pairings_lock(place.workspace):
        settled = settle_held(place.workspace, [place.repo])
        yield [x for x in settled if not x.is_over], [line for x in settled for line in x.news()]


def _chosen(place: Place, branch: str | None) -> tuple[Settled, list[str]]:
    """With the news of the others."""
    every = settle_held(place.workspace, [place.repo])
    one = _named(every, pairing_of(place.workspace, place.checkout), branch)
    return one, [line for each in every if each is not one for line in each.news()]


def _named(settled: list[Settled], here: Pairing | None, branch: str | None) -> Settled:
    """By branch or by path. Two clones may each have a branch of one name."""
    if branch is None and not here:
        raise InputError("this is not a paired worktree: name a branch, or run `worktree add`")
    found = [x for x in settled if branch is None or x.pairing.branch == branch]
    found = [x for x in found if here and x.pairing.memory == here.memory] or found
    if not found and branch and branch.isprintable():
        found = [x for x in settled if x.pairing.root == str(Path(branch).resolve())]
    if not found:
        known = ", ".join(each.pairing.branch for each in settled) or "none"
        raise InputError(f"no paired worktree has the branch {branch!r} (paired: {known})")
    if len(found) > 1 and any(each.pairing.root for each in found):
        raise InputError(f"{len(found)} clones have a paired {branch}: give the worktree's path")
    return found[0]


def _clone_of(place: Place) -> Repository:
    if place.checkout:
        return Repository(place.checkout.root)
    location = place.workspace.settings().repo(place.repo).location
    if is_url(location):
        raise InputError(f"run this inside a checkout of {place.repo}")
    return Repository(Path(location))


def _target(place: Place, repository: Repository) -> str:
    settings = place.workspace.settings().repo(place.repo)
    manifest = SourceStore(place.workspace, place.repo).published()
    target = settings.branch or (manifest.branch if manifest else None)
    if not target and not is_url(settings.location):
        target = origin_of(place.workspace, place.repo, settings).head().branch
    if not target:
        raise NotIndexedError(f"{place.repo} follows no branch yet: run `lorehouse sync`")
    if not targets_of(repository, target):
        raise InputError(f"this clone has no commit on {target}, which work is to be merged into")
    return target


def _worktree_for(
    place: Place, repository: Repository, branch: str, path: Path | None, start: str | None
) -> tuple[Path, str | None, str]:
    """Its root, the commit at which its branch was just made, and what was done."""
    every, path = linked.worktrees_of(repository), path and path.expanduser().resolve()
    exists = repository.resolve(f"{HEADS}{branch}") is not None
    if exists and start is not None:
        raise InputError(f"{branch} exists already, so it cannot start --from anywhere")
    if holder := next((each for each in every if each.branch == branch), None):
        if holder.is_main:
            raise InputError(f"{branch} is checked out in the main checkout: name another branch")
        paired = (x.root for x in read_pairings(place.workspace) if x.branch == branch and x.root)
        moved = [Path(x) for x in paired] + ([place.checkout.root] if place.checkout else [])
        for root in (holder.path, *moved):
            if _holds(root, every[0].path, branch):
                if path not in (None, root):
                    raise InputError(f"{branch} is checked out in {root} already")
                return root, None, "paired the worktree"
        linked.remove_worktree(repository, holder.path, force=False)  # Only its record is left.
    path = path or _beside(every[0].path, branch)
    if not str(path).isprintable():
        raise InputError(f"{str(path)!r} cannot be the path of a worktree")
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists, and is not an empty folder")
    commit = None
    # Given a name that only origin has, git makes a branch that tracks it.
    is_new = not exists and (start is not None or not repository.resolve(f"{ORIGIN}{branch}"))
    start = "HEAD" if start is None else start
    if is_new and not (commit := repository.resolve(start)):
        raise InputError(f"{start!r} names no commit")
    linked.add_worktree(repository, path, branch, commit)
    return path, commit, "made the worktree"


def _holds(root: Path, clone: Path, branch: str) -> bool:
    checkout = worktree_at(root)
    is_ours = checkout and checkout.main_root == clone
    return bool(is_ours) and linked.current_branch(Repository(root)) == branch


def _beside(clone: Path, branch: str) -> Path:
    slug = "-".join(re.findall(r"\w+", branch))[:_LONGEST_FOLDER_NAME] or "worktree"
    name = f"{clone.name.removesuffix('.git')}-{slug}"
    path, number = clone.with_name(name), 1
    while path.exists():
        number += 1
        path = clone.with_name(f"{name}-{number}")
    return path


def _described(workspace: Workspace, settled: Settled) -> PairedWorktree:
    pairing = settled.pairing
    shelf, files = Shelf(workspace, pairing.repo), private_files(workspace, pairing)
    facts = []
    if files:
        folders = (NoteFolder(shelf.history(name).folder) for name in (pairing.memory, None))
        ours, theirs = (shelf.notebook(folder).facts() for folder in folders)
        known = {fact.id: fact for fact in theirs}
        facts = [fact for fact in ours if known.get(fact.id) != fact]
    is_readable = pairing.root and not settled.problem
    return PairedWorktree(
        repo=pairing.repo,
        branch=pairing.branch,
        path=pairing.root or None,
        target=pairing.target,
        stage=settled.stage,
        uncommitted=linked.uncommitted(Repository(Path(pairing.root))) if is_readable else [],
        private_facts=facts,
        private_files=files,
        memory_folder=shelf.code_folder,
    )


def _losses(state: PairedWorktree, settled: Settled, delete_branch: bool) -> list[str]:
    losses = []
    if edits := len(state.uncommitted):
        losses.append(f"uncommitted edits to {counted(edits, 'file')}")
    if (
        state.path
        and not settled.problem
        and linked.has_loose_commits(Repository(Path(state.path)))
    ):
        losses.append("commits that are on no branch")
    if delete_branch and state.stage == "unmerged":
        losses.append(f"commits that are not in {state.target}")
    if facts := len(state.private_facts):
        losses.append(f"{facts} private fact{'s' * (facts > 1)}")
    elif state.private_files:
        losses.append("private tasks or edits to notes")
    return losses


def _remove_code(settled: Settled, *, force: bool, delete_branch: bool) -> None:
    pairing = settled.pairing
    repository = Repository(Path(pairing.clone))
    if pairing.root:
        linked.remove_worktree(repository, Path(pairing.root), force=force)
    for each in linked.worktrees_of(repository):
        if each.branch == pairing.branch and not each.path.exists():
            linked.remove_worktree(repository, each.path, force=False)
    if delete_branch and repository.resolve(f"{HEADS}{pairing.branch}"):
        linked.delete_branch(repository, pairing.branch)
