"""Which branches of code are paired with a memory branch. Reading this costs one small file."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

import msgspec

from connectors.git.repository import Checkout
from warehouse.disk import write_atomically
from warehouse.errors import DamagedError
from warehouse.workspace import Workspace

Stage = Literal["no commits", "unmerged", "merged", "deleted"]


class Pairing(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    repo: str
    branch: str
    memory: str  # The name of its memory branch, which stays when `branch` is renamed.
    root: str  # Of the worktree that has it checked out; "" while none does.
    clone: str  # The main checkout, which holds the branch.
    target: str  # The branch that it is to be merged into.
    before: tuple[str, ...]  # Commits that lead to these are not the branch's own.
    stage: Stage = "no commits"
    refs: str = ""  # Where the branch and its target were when `stage` was worked out.
    work: str | None = None  # Its newest commit that was seen, for when git forgets the branch.
    joined: str | None = None  # The commit whose merging last shared its memory.


def read_pairings(workspace: Workspace) -> list[Pairing]:
    file = _file(workspace)
    try:
        return msgspec.json.decode(file.read_bytes(), type=list[Pairing])
    except FileNotFoundError:
        return []
    except (msgspec.DecodeError, UnicodeDecodeError):
        advice = "delete it, and run `lorehouse worktree add` in each paired worktree"
        raise DamagedError(f"{file} is damaged: {advice}") from None


def pairings_lock(workspace: Workspace) -> AbstractContextManager[None]:
    """Held to change a pairing. It is taken before a memory's own lock, never after."""
    return workspace.lock("_worktrees")


def put_pairing(workspace: Workspace, pairing: Pairing) -> Pairing:
    if pairing not in read_pairings(workspace):
        _write(workspace, [*_others(workspace, pairing), pairing])
    return pairing


def drop_pairing(workspace: Workspace, pairing: Pairing) -> None:
    _write(workspace, _others(workspace, pairing))


def pairing_of(workspace: Workspace, checkout: Checkout | None) -> Pairing | None:
    if not checkout or checkout.root == checkout.main_root:
        return None
    return next((x for x in read_pairings(workspace) if x.root == str(checkout.root)), None)


def _others(workspace: Workspace, one: Pairing) -> list[Pairing]:
    return [x for x in read_pairings(workspace) if (x.repo, x.memory) != (one.repo, one.memory)]


def _write(workspace: Workspace, pairings: list[Pairing]) -> None:
    in_order = sorted(pairings, key=lambda each: (each.repo, each.branch))
    write_atomically(_file(workspace), msgspec.json.format(msgspec.json.encode(in_order)))


def _file(workspace: Workspace) -> Path:
    return workspace.home / "worktrees.json"
