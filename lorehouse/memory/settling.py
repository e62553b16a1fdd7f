"""Gives a paired branch's memory to the team once its code has merged."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from connectors.git.linked import uncommitted, worktrees_of
from connectors.git.notes import plain_files
from connectors.git.repository import Repository
from lorehouse.memory.branches import Merged, discard_branch, merge_branch
from lorehouse.memory.code_state import brought_up_to_date
from lorehouse.memory.following import attach, follow_all, worktree_at
from lorehouse.memory.merges import merge_into
from lorehouse.memory.pairings import (
    Pairing,
    Stage,
    drop_pairing,
    pairings_lock,
    put_pairing,
    read_pairings,
)
from lorehouse.memory.shelves import Shelf
from lorehouse.memory.storage import settle
from warehouse.errors import LorehouseError, one_line
from warehouse.workspace import Workspace


class Settled(msgspec.Struct, frozen=True):
    pairing: Pairing
    shared: Merged | None = None  # If its memory has just joined the team's.
    is_over: bool = False  # Nothing is left of it, so it has been forgotten.
    problem: str | None = None

    @property
    def stage(self) -> Stage | None:
        return None if self.problem else self.pairing.stage

    def news(self) -> list[str]:
        branch = self.pairing.branch
        if self.problem:
            return [f"the memory of {branch} stays private: {self.problem}"]
        if self.shared:
            return [f"{branch} has merged, so its memory is the team's: {self.shared.describe()}"]
        return []


def settle_worktrees(workspace: Workspace, repos: Sequence[str] | None = None) -> list[Settled]:
    """One that fails keeps its memory, and does not stop the others."""
    with pairings_lock(workspace):
        return settle_held(workspace, repos)


def settle_held(workspace: Workspace, repos: Sequence[str] | None) -> list[Settled]:
    """For a caller who holds `pairings_lock`."""
    wanted = [name for name in workspace.settings().repos if repos is None or name in repos]
    problems = {}
    for clone in {each.clone for each in read_pairings(workspace) if each.repo in wanted}:
        try:
            follow_all(workspace, Path(clone))
        except (LorehouseError, OSError) as error:
            problems[clone] = one_line(error)
    results = []
    for pairing in (each for each in read_pairings(workspace) if each.repo in wanted):
        try:
            if problem := problems.get(pairing.clone):
                raise LorehouseError(problem)
            results.append(_settled(workspace, pairing))
        except (LorehouseError, OSError) as error:
            results.append(Settled(pairing, problem=one_line(error)))
    return results


def share(workspace: Workspace, pairing: Pairing) -> Merged:
    """Its worktree goes on with a new memory branch."""
    merged = merge_branch(workspace, pairing.repo, pairing.memory)
    _keep(workspace, pairing)
    return merged


def forget(workspace: Workspace, pairing: Pairing) -> None:
    if Shelf(workspace, pairing.repo).branch_file(pairing.memory).exists():
        discard_branch(workspace, pairing.repo, pairing.memory)
    drop_pairing(workspace, pairing)


def private_files(workspace: Workspace, pairing: Pairing) -> list[str]:
    """Those in which its memory differs from the team's, once the team's news is merged in."""
    shelf = Shelf(workspace, pairing.repo)
    team, private = shelf.history(), shelf.history(pairing.memory)
    if shelf.code_folder or not (private.folder.exists() or private.head()):
        return []
    with shelf.lock():
        settle(team)
        if private.folder.exists():
            settle(private)
            merge_into(shelf, private, team.head(), "Merge the team's memory")
        ours, theirs = (plain_files(team.repository, each.head()) for each in (private, team))
    return sorted(name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name))


def _settled(workspace: Workspace, pairing: Pairing) -> Settled:
    pairing = _keep(workspace, brought_up_to_date(pairing))
    if pairing.stage != "merged" and _has_worktree(pairing):
        return Settled(pairing)
    is_news = pairing.stage == "merged" and pairing.work != pairing.joined
    shared, is_private = None, bool(private_files(workspace, pairing))
    # What is learned after the merge is about merged code, unless more is being written.
    if is_private and pairing.stage == "merged" and (is_news or _is_at_rest(pairing)):
        shared, is_private = share(workspace, pairing), False
    if not pairing.root and not is_private:
        forget(workspace, pairing)
        return Settled(pairing, shared, is_over=True)
    if is_news:
        pairing = put_pairing(workspace, replace(pairing, joined=pairing.work))
    return Settled(pairing, shared)


def _keep(workspace: Workspace, pairing: Pairing) -> Pairing:
    return attach(workspace, pairing, worktree_at(Path(pairing.root)) if pairing.root else None)


def _has_worktree(pairing: Pairing) -> bool:
    """One that git lists but cannot find may only have been moved."""
    if pairing.root:
        return True
    listed = worktrees_of(Repository(Path(pairing.clone)))
    return any(each.branch == pairing.branch and not each.is_main for each in listed)


def _is_at_rest(pairing: Pairing) -> bool:
    """Once its worktree has gone, nothing tells what the later facts were about."""
    return bool(pairing.root) and not uncommitted(Repository(Path(pairing.root)))
