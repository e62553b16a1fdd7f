"""A bare repository of ours for the commits of pull requests. Nothing is ever checked out."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from connectors.git.command import GitError
from connectors.git.mirror import clear_leftovers, create_bare
from connectors.git.remote import Remote
from connectors.git.repository import Repository

_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class PullHeads:
    """The caller keeps other writers away."""

    path: Path
    remote: Remote

    @property
    def repository(self) -> Repository:
        return Repository(self.path)

    def prepare(self, source: Repository, commit: str) -> None:
        """Starts with the history that `source` has of `commit`, which spares a download."""
        if (self.path / "HEAD").exists() and (self.path / "objects").is_dir():
            clear_leftovers(self.path)
            return
        create_bare(self.path, self.remote, commit)
        with suppress(GitError):
            # A shallow clone's cut would hide where branches part.
            if source.read("rev-parse", "--is-shallow-repository").strip() == b"false":
                Remote(source.path.as_uri()).fetch(f"+{commit}:refs/seed", into=self.path)

    def head(self, number: int, expected: str) -> str:
        """The base repository has a fork's commits too. A later push gives a later commit."""
        ref = f"refs/pull/{number}/head"
        return expected if self.repository.resolve(ref) == expected else self._fetch(ref)

    def branch(self, name: str) -> str:
        return self._fetch(f"refs/heads/{name}")

    def stacked_with(self, commit: str) -> set[int]:
        """The fetched pull requests that it is built on, or that are built on it."""
        return self._numbers(f"--merged={commit}") | self._numbers(f"--contains={commit}")

    def inside(self, number: int) -> set[int]:
        """The fetched pull requests that this one is built on."""
        ref = f"refs/pull/{number}/head"
        return self._numbers(f"--merged={ref}", f"--no-contains={ref}")

    def hunks(self, old: str, new: str, paths: Sequence[str]) -> dict[str, list[range]]:
        """The new side's lines that a diff shows, with three of context as on GitHub."""
        options = ("-r", "-M", "--no-ext-diff", "--no-textconv")
        listing = self.repository.read(
            "diff-tree", *options, "--diff-filter=R", "--name-status", "-z", old, new
        )
        fields = os.fsdecode(listing).split("\0")
        was = dict(zip(fields[2::3], fields[1::3], strict=False))
        found = {}
        for path in paths:
            names = (f":(literal){each}" for each in {path, was.get(path, path)})
            diff = self.repository.read("diff-tree", *options, "-U3", old, new, "--", *names)
            spans = ((int(first), int(count or 1)) for first, count in _HUNK.findall(diff))
            found[path] = [range(first, first + count) for first, count in spans]
        return found

    def _numbers(self, *filters: str) -> set[int]:
        refs = self.repository.read("for-each-ref", "--format=%(refname)", *filters, "refs/pull/")
        return {int(each.split(b"/")[2]) for each in refs.split()}

    def _fetch(self, ref: str) -> str:
        # Flattened, since a branch "a/b" may follow a deleted branch "a".
        ours = ref if ref.startswith("refs/pull/") else f"refs/base/{ref.replace('/', '%')}"
        self.remote.fetch(f"+{ref}:{ours}", into=self.path)
        return self.repository.read("rev-parse", ours).decode().strip()
