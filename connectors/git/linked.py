"""A user's own linked worktrees: listing them, and adding or removing one when asked to."""

import os
from pathlib import Path
from typing import NamedTuple

from connectors.git import command
from connectors.git.command import failure
from connectors.git.repository import Repository
from warehouse.errors import InputError

HEADS = "refs/heads/"
ORIGIN = "refs/remotes/origin/"


class Linked(NamedTuple):
    path: Path
    branch: str | None  # None when detached.
    is_main: bool
    is_locked: bool


def worktrees_of(repository: Repository) -> list[Linked]:
    """Git goes on listing one whose folder has been deleted, until it is pruned."""
    listing = os.fsdecode(repository.read("worktree", "list", "--porcelain"))
    found: list[Linked] = []
    for record in filter(None, listing.split("\n\n")):
        fields = {key: rest for key, _, rest in (x.partition(" ") for x in record.split("\n"))}
        branch = fields.get("branch", "").removeprefix(HEADS) or None
        found.append(
            Linked(Path(fields.get("worktree", "")), branch, not found, "locked" in fields)
        )
    return found


def current_branch(repository: Repository) -> str | None:
    ref = repository.lookup("symbolic-ref", "--quiet", "HEAD")
    return ref and ref.removeprefix(HEADS)


def check_branch_name(repository: Repository, name: str) -> None:
    is_special = name.startswith("-") or name in ("HEAD", "@") or not name.isprintable()
    if is_special or repository.lookup("check-ref-format", f"{HEADS}{name}") is None:
        raise InputError(f"{name!r} cannot name a git branch")


def add_worktree(repository: Repository, path: Path, branch: str, start: str | None) -> None:
    """With `start`, the branch is made there. As ever, no hook runs."""
    words = ["-b", branch, "--", str(path), start] if start else ["--", str(path), branch]
    _change(repository, f"add the worktree {path}", "worktree", "add", "--quiet", *words)


def remove_worktree(repository: Repository, path: Path, *, force: bool) -> None:
    listed = next((each for each in worktrees_of(repository) if each.path == path), None)
    if listed and listed.is_locked:
        raise InputError(f"{path} is locked: run `git worktree unlock` on it first")
    if not listed and path.exists():
        _change(repository, f"find the moved worktree {path}", "worktree", "repair", str(path))
    words = ["worktree", "remove", *["--force"] * force, "--", str(path)]
    _change(repository, f"remove the worktree {path}", *words)


def delete_branch(repository: Repository, branch: str) -> None:
    _change(repository, f"delete the branch {branch}", "branch", "-D", "--", branch)


def has_loose_commits(worktree: Repository) -> bool:
    """Whether only its detached HEAD holds some commit."""
    return bool(
        worktree.read("rev-list", "-1", "HEAD", "--not", "--branches", "--tags", "--remotes")
    )


def uncommitted(worktree: Repository) -> list[str]:
    """The paths that are edited, staged, or untracked and not ignored."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    entries = worktree.read("status", *options, "--ignore-submodules=none").split(b"\0")
    return [entry[3:].decode(errors="backslashreplace") for entry in entries if entry]


def _change(repository: Repository, action: str, *words: str) -> None:
    outcome = command.run(["-C", str(repository.path), *words])
    if outcome.status != 0:
        raise failure(action, outcome)
