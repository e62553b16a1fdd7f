"""Read a repository on this machine, without changing it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from connectors.git import command
from connectors.git.command import GitError, NotARepositoryError, failure, one_line
from connectors.git.urls import without_credentials
from warehouse.repos.tree import TreeEntry

_KINDS: dict[bytes, Literal["symlink", "submodule"]] = {
    b"120000": "symlink",
    b"160000": "submodule",
}


@dataclass(frozen=True, slots=True)
class Checkout:
    root: Path
    main_root: Path  # Differs from the root in a linked worktree.
    head: str | None  # None before the first commit.


def find_checkout(directory: Path) -> Checkout | None:
    """The checkout that holds `directory`, if there is one."""
    places = ("--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
    outcome = command.run(["-C", str(directory), "rev-parse", *places, "--verify", "-q", "HEAD"])
    if outcome.status not in (0, 1):
        error = failure(f"read {directory}", outcome)
        if isinstance(error, NotARepositoryError) or "in a work tree" in outcome.complaint:
            return None
        raise error
    paths, head = outcome.text, None
    if outcome.status == 0:
        paths, _, head = paths.rpartition("\n")
    if not paths.startswith("/"):
        raise GitError("This git is too old: version 2.31 or later is needed")
    root, git_dir, common_dir = map(Path, re.split("\n(?=/)", paths))
    if git_dir == common_dir:
        return Checkout(root, root, head)
    # The worktrees of a bare repository have only that repository in common.
    return Checkout(root, common_dir.parent if common_dir.name == ".git" else common_dir, head)


@dataclass(frozen=True, slots=True)
class Repository:
    """A checkout, linked worktree, bare repository or mirror, named by its root."""

    path: Path

    def resolve(self, revision: str) -> str | None:
        """The id of the commit that `revision` names, if it names one."""
        if revision.startswith(("-", "^")) or "\0" in revision:
            return None
        outcome = self._run("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
        if outcome.status == 0:
            return outcome.text
        if outcome.status != 1:
            # Git dies alike for "@{upstream}" with no upstream, and for no repository at all.
            self.read("rev-parse", "--git-dir")
        return None

    def tree(self, commit: str) -> "CommitTree":
        return CommitTree(self, commit)

    def remote_url(self) -> str | None:
        """The address of origin, else of the first remote, without credentials."""
        settings = self.lookup("config", "--null", "--get-regexp", r"^remote\..*\.url$")
        if settings is None:
            return None
        remotes = [setting.partition("\n") for setting in settings.split("\0")]
        _, _, url = min(remotes, key=lambda remote: remote[0] != "remote.origin.url")
        return without_credentials(url) or None

    def commit_time(self, commit: str) -> datetime:
        """When the commit was made, in UTC."""
        line = self.read("rev-list", "--timestamp", "-1", "--end-of-options", commit, "--")
        try:
            return datetime.fromtimestamp(int(line.split()[0]), UTC)
        except (IndexError, OverflowError, OSError, ValueError):
            return datetime.fromtimestamp(0, UTC)  # Git accepts dates that no calendar holds.

    def commits_ahead(self, base: str, head: str) -> int | None:
        """How many commits `head` has that `base` lacks; None if either is unknown here."""
        outcome = self._run("rev-list", "--count", "--end-of-options", head, f"^{base}", "--")
        if outcome.status == 0:
            return int(outcome.output)
        if self.resolve(base) and self.resolve(head):
            raise failure(f"read {self.path}", outcome)
        return None

    def read(self, *words: str) -> bytes:
        """The output of a git command that must succeed."""
        outcome = self._run(*words)
        if outcome.status != 0:
            raise failure(f"read {self.path}", outcome)
        return outcome.output

    def lookup(self, *words: str) -> str | None:
        """The answer of a git command that exits with 1 when there is none."""
        outcome = self._run(*words)
        if outcome.status not in (0, 1):
            raise failure(f"read {self.path}", outcome)
        return outcome.text if outcome.status == 0 else None

    def blobs(self, entries: Sequence[TreeEntry]) -> Iterator[bytes]:
        """Yield each entry's content, holding one in memory at a time."""
        if not entries:
            return
        requests = "".join(f"{entry.blob}\n" for entry in entries).encode()
        words = ["-C", str(self.path), "cat-file", "--batch", "--buffer"]
        with command.stream(words, requests, variables=self._confinement()) as output:
            for entry in entries:
                header = output.readline().split()
                if header[1:2] != [b"blob"]:
                    raise _missing(self, entry.path)
                content = output.read(int(header[2]))
                if output.read(1) != b"\n":
                    raise _missing(self, entry.path)
                yield content

    def is_intact(self) -> bool:
        """Reads every object. Raises if git could not finish, which says nothing of them."""
        outcome = self._run("fsck", "--no-dangling", "--no-progress")
        if outcome.status < 0 or "dubious ownership" in outcome.complaint:
            raise failure(f"check {self.path}", outcome)
        return outcome.status == 0

    def _run(self, *words: str) -> command.Outcome:
        return command.run(["-C", str(self.path), *words], variables=self._confinement())

    def _confinement(self) -> dict[str, str]:
        """Keep git from mistaking a repository further up for this one."""
        return {"GIT_CEILING_DIRECTORIES": str(Path(os.path.realpath(self.path)).parent)}


@dataclass(frozen=True, slots=True)
class CommitTree:
    """The files of one commit."""

    repository: Repository
    commit: str

    def entries(self) -> list[TreeEntry]:
        options = ("-r", "-z", "--long", "--full-tree", "--end-of-options")
        listing = self.repository.read("ls-tree", *options, self.commit)
        return [self._entry(record) for record in listing.split(b"\0") if record]

    def read(self, entries: Sequence[TreeEntry]) -> Iterator[bytes]:
        return self.repository.blobs(entries)

    def _entry(self, record: bytes) -> TreeEntry:
        details, _, name = record.partition(b"\t")
        mode, _, blob, size = details.split()
        path = name.decode(errors="backslashreplace")
        if size == b"BAD":
            raise _missing(self.repository, path)
        return TreeEntry(
            path, _KINDS.get(mode, "file"), blob.decode(), 0 if size == b"-" else int(size)
        )


def _missing(repository: Repository, path: str) -> GitError:
    return GitError(
        one_line(
            f"Cannot read {repository.path}: the content of {path} is missing "
            "(a partial clone, or a damaged repository)"
        )
    )
