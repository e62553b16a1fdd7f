"""What the warehouse needs from git. A connector hands it in."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

MOST_FILE_BYTES = 5 << 20  # A larger file is never read.


class TreeEntry(NamedTuple):
    path: str  # Relative to the root. Bytes that are not UTF-8 are written as \xNN.
    kind: Literal["file", "symlink", "submodule"]
    blob: str
    size: int


class Tree(Protocol):
    """The files of one commit."""

    def entries(self) -> list[TreeEntry]: ...

    def read(self, entries: Sequence[TreeEntry]) -> Iterator[bytes]:
        """Yield the content of each entry, in order."""


class EmptyTree:
    """The tree of a repository that has no commits."""

    def entries(self) -> list[TreeEntry]:
        return []

    def read(self, entries: Sequence[TreeEntry]) -> Iterator[bytes]:
        return iter(())
