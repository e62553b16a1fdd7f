"""Which branches of code are paired with a memory branch. Reading this costs one small file."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from connectors.git.linked import current_branch
from connectors.git.repository import Checkout, Repository
from warehouse.disk import write_atomically
from warehouse.errors import DamagedError
from warehouse.workspace import Workspace


class Pairing(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    repo: str
    branch: str
    clone: str  # The main checkout, which holds the branch.
    target: str  # The branch that it is to be merged into.
    before: tuple[str, ...]  # Commits that lead to these are not the branch's own.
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


def write_pairings(workspace: Workspace, pairings: Iterable[Pairing]) -> None:
    """The caller holds the lock "worktrees"."""
    write_atomically(_file(workspace), msgspec.json.format(msgspec.json.encode(list(pairings))))


def pairing_of(workspace: Workspace, checkout: Checkout | None) -> Pairing | None:
    if not checkout or checkout.root == checkout.main_root:
        return None
    pairings = [x for x in read_pairings(workspace) if Path(x.clone) == checkout.main_root]
    branch = current_branch(Repository(checkout.root)) if pairings else None
    return next((each for each in pairings if each.branch == branch), None)


def _file(workspace: Workspace) -> Path:
    return workspace.home / "worktrees.json"
