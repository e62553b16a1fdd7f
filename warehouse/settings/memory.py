"""`[memory]`: where each repository's notes are kept."""

from typing import Annotated

import msgspec
from msgspec import Meta

from warehouse.settings.section import Section


class RepoMemorySettings(Section, frozen=True):
    """Where the repository NAME [keeps its notes](memory-storage.md)."""

    folder: str | None = None
    """A folder of the code, such as `docs/memory`. Unset, the notes have a git repository of their
    own."""
    remote: str | None = None
    """A URL or an absolute path, where that repository is pushed and pulled. Not with `folder`."""
    branch: Annotated[str, Meta(pattern=r"^\w[\w./-]*\Z")] = "main"
    """The remote's branch."""
    token_env: Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")] | None = None
    """The variable that holds the remote's token. Unset, git's own credentials are used."""

    def __post_init__(self) -> None:
        if self.folder is None:
            return
        if self.remote is not None:
            raise ValueError("notes in a folder travel with the code, so they take no remote")
        parts = self.folder.lower().split("/")
        if {"", ".", "..", ".git"} & {*parts} or not self.folder.isprintable():
            raise ValueError("the folder must be a path inside the repository, such as docs/memory")


class MemorySettings(Section, frozen=True):
    repos: dict[str, RepoMemorySettings] = msgspec.field(default_factory=dict)

    def of(self, repo: str) -> RepoMemorySettings:
        return self.repos.get(repo, RepoMemorySettings())
