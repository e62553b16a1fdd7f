"""Adds commits to a branch of a remote."""

from pathlib import Path

from connectors.git.command import GitError
from connectors.git.remote import FETCH_TIMEOUT_SECONDS, Remote


class WritableRemote(Remote):
    def push(self, commit: str, branch: str, *, out_of: Path) -> None:
        """Never forces, so what others have pushed stays."""
        options = ("--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
        words = [f"--git-dir={out_of}", "push", *options, "--", self.url]
        try:
            self._run([*words, f"{commit}:refs/heads/{branch}"], FETCH_TIMEOUT_SECONDS)
        except GitError as error:
            raise GitError(str(error).replace("Cannot fetch", "Cannot push to", 1)) from None
