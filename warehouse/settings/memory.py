"""`[memory]`: where each repository's notes are kept."""

from typing import Annotated

import msgspec
from msgspec import Meta

from warehouse.settings.section import Section


class RepoMemorySettings(Section, frozen=True):
    folder: str | None = None  # In the code repository. None is a git repository of their own.
    remote: str | None = None  # Where that repository is pushed and pulled.
    branch: Annotated[str, Meta(pattern=r"^\w[\w./-]*\Z")] = "main"  # Of the remote.
    token_env: Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")] | None = None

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
