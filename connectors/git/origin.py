"""Where a source's commits come from, and which of them is the one to index."""

import os
from pathlib import Path
from typing import NamedTuple

from connectors.git.command import NotARepositoryError, one_line
from connectors.git.mirror import update_mirror
from connectors.git.remote import Remote
from connectors.git.repository import Repository
from connectors.git.urls import has_credentials, is_url
from warehouse.errors import InputError

__all__ = ["Head", "Origin", "has_credentials", "is_url"]

_BRANCHES = "refs/heads/"
_TRACKED = "refs/remotes/origin/"
_USUAL_DEFAULTS = ("main", "master")


class Head(NamedTuple):
    branch: str | None  # None when detached, or when an empty remote does not say.
    commit: str | None  # None in an empty repository.


class Origin:
    """A path, read in place, or a URL, copied to `mirror`. No branch means the default one."""

    def __init__(
        self, location: str, mirror: Path, branch: str | None = None, token: str | None = None
    ) -> None:
        self._location = location
        self._branch = branch
        self._remote = Remote(location, token) if is_url(location) else None
        self.repository = Repository(mirror if self._remote else Path(location))

    def head(self) -> Head:
        """Where the branch is now. Changes nothing."""
        if self._remote:
            return self._remote_head(self._remote)
        try:
            return self._local_head()
        except NotARepositoryError:
            message = f"{self._location} is not a git repository, or not the root of one"
            raise InputError(one_line(message)) from None

    def fetch(self) -> Head:
        """Make the head readable in `repository`. The caller holds the source's lock."""
        head = self.head()
        if self._remote is None:
            return head
        return Head(head.branch, update_mirror(self.repository.path, self._remote, *head))

    def _remote_head(self, remote: Remote) -> Head:
        refs = remote.refs(branches_only=bool(self._branch))
        branches = _under(_BRANCHES, refs)
        if self._branch:
            return self._named(self._branch, branches)
        if "HEAD" in refs:
            return Head(refs.get("ref: HEAD", "").removeprefix(_BRANCHES) or None, refs["HEAD"])
        return self._guessed(branches) if branches else Head(None, None)

    def _local_head(self) -> Head:
        refs = self._local_refs()
        branches = _under(_BRANCHES, refs)
        known = _under(_TRACKED, refs) | branches
        if self._branch:
            return self._named(self._branch, known)

        # A bare repository's HEAD names its default branch; a checkout's, just today's work.
        is_bare = not (self.repository.path / ".git").exists()
        if not is_bare:
            default = refs.get(f"ref: {_TRACKED}HEAD", "").removeprefix(_TRACKED)
            if default in known:
                return Head(default, known[default])
            if any(name in branches for name in _USUAL_DEFAULTS):
                return self._guessed(branches)
        current = self.repository.lookup("symbolic-ref", "--quiet", "HEAD")
        commit = self.repository.resolve("HEAD")
        if commit is None and branches:
            return self._guessed(branches)
        return Head(current and current.removeprefix(_BRANCHES), commit)

    def _local_refs(self) -> dict[str, str]:
        """The same mapping as `Remote.refs`, with origin's branches too."""
        fields = "--format=%(refname) %(objectname) %(symref)"
        listing = os.fsdecode(self.repository.read("for-each-ref", fields, _BRANCHES, _TRACKED))
        refs = {}
        for line in filter(None, listing.split("\n")):
            name, commit, target = line.split(" ")
            refs[name] = commit
            if target:
                refs[f"ref: {name}"] = target
        return refs

    def _named(self, branch: str, branches: dict[str, str]) -> Head:
        if branch not in branches:
            raise InputError(one_line(f"{self._location} has no branch named '{branch}'"))
        return Head(branch, branches[branch])

    def _guessed(self, branches: dict[str, str]) -> Head:
        """Choose a branch where nothing says which one is the default."""
        for name in _USUAL_DEFAULTS if len(branches) > 1 else branches:
            if name in branches:
                return Head(name, branches[name])
        raise InputError(one_line(f"{self._location} has no default branch: name the one to use"))


def _under(prefix: str, refs: dict[str, str]) -> dict[str, str]:
    return {name.removeprefix(prefix): refs[name] for name in refs if name.startswith(prefix)}
