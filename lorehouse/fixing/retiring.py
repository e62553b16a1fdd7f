"""Removes the worktrees of old fixes. Their branches stay, so a later run resumes from them."""

import shutil
import time
from contextlib import suppress
from dataclasses import replace

from filelock import FileLock, Timeout

from connectors.git.worktree import Worktree
from warehouse.errors import LorehouseError
from warehouse.settings.fix import FixSettings

KEPT_SECONDS = 14 * 86_400


def retire_others(current: Worktree, settings: FixSettings) -> None:
    """Whatever cannot be removed safely is left for the next run."""
    for lock in current.folder.parent.glob("*/run.lock"):
        worktree = replace(current, folder=lock.parent)
        with suppress(Timeout, LorehouseError, OSError):
            if worktree == current or not _is_old(worktree):
                continue
            with FileLock(lock, blocking=False):
                if not _has_own_history(worktree) and not _saved_edits(worktree, settings):
                    _remove(worktree)


def _is_old(worktree: Worktree) -> bool:
    parts = [part for part in worktree.folder.iterdir() if part.name != "run.lock"]
    return all(time.time() - part.lstat().st_mtime > KEPT_SECONDS for part in parts)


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
