"""What findings need from a repository's history. A connector hands it in."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol

from warehouse.repos.tree import Tree


class Edit(NamedTuple):
    """What one commit did to a file."""

    commit: str
    seconds: int
    path: str
    old_blob: str
    removed: str  # Whole lines.
    added: str
    is_deletion: bool


class Past(Protocol):
    def has(self, commit: str) -> bool: ...

    def leads_to(self, commit: str, head: str) -> bool: ...

    def tree(self, commit: str) -> Tree: ...

    def edits(
        self, base: str | None, head: str, *, suffixes: Collection[str] = ()
    ) -> Iterator[Edit]:
        """Along the branch, newest first. A merge is one commit, with all that it brought."""

    def files_with(self, commit: str, words: Collection[str]) -> Iterator[tuple[str, str]]:
        """Each path with a word that it holds, whether or not the file is indexed."""
