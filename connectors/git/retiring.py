"""Removes the worktrees of old fixes. Their branches stay, so a later run resumes from them."""

import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from connectors.git.worktree import Worktree
from warehouse.errors import LorehouseError
from warehouse.settings import Settings
from warehouse.settings.fix import FixSettings
from warehouse.settings.retention import horizon


def retire_worktrees(home: Path, settings: Settings) -> None:
    """`home` holds one repository's. Whatever cannot be removed safely is left for next time."""
    if not (before := horizon(settings.retention.fix_days)):
        return
    for lock in home.glob("*/run.lock"):
        worktree = Worktree(home / ".objects.git", lock.parent, base="")
        with suppress(Timeout, LorehouseError, OSError):
            if not _is_old(worktree, before):
                continue
            with FileLock(lock, blocking=False):
                if not _has_own_history(worktree) and not _saved_edits(worktree, settings.fix):
                    _remove(worktree)


def _is_old(worktree: Worktree, before: datetime) -> bool:
    parts = [part for part in worktree.folder.iterdir() if part.name != "run.lock"]
    return all(part.lstat().st_mtime < before.timestamp() for part in parts)


def _has_own_history(worktree: Worktree) -> bool:
    """Someone has committed or stashed there, and only that `.git` holds the result."""
    objects = worktree.files / ".git" / "objects"
    return any(each.parent.name != "info" for each in objects.glob("*/*"))


def _saved_edits(worktree: Worktree, settings: FixSettings) -> bool:
    """Commits any edits by hand to the fix's branch, which starts the worktree's time afresh."""
    settled = worktree.folder / "settled"
    if not settled.exists():
        return False  # Its run was killed, and the next would start from the branch as well.
    before, name, email = settled.read_text(), settings.author_name, settings.author_email
    commit = worktree.commit(before, "Keep edits made by hand", name, email)
    if commit == before:
        return False
    # Fixes that changed nothing share a commit, so the branch is known by its name.
    head = (worktree.files / ".git" / "HEAD").read_text().strip()
    branch = head.removeprefix("ref: refs/heads/")
    if worktree.repository.resolve(f"refs/heads/{branch}") == before:
        worktree.set_branch(branch, commit)
        settled.write_text(commit)
    return True


def _remove(worktree: Worktree) -> None:
    (worktree.folder / "settled").unlink(missing_ok=True)  # Or missing files would count as edits.
    if worktree.files.exists():
        shutil.rmtree(worktree.files)
    shutil.rmtree(worktree.folder)
