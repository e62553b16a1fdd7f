"""`[sources.NAME]`: one table for each source."""

from typing import Literal

from warehouse.settings.section import Section


class RepoSettings(Section, frozen=True):
    kind: Literal["repo"]
    location: str  # An absolute path, or a URL.
    branch: str | None = None  # None follows the default branch.
    include: tuple[str, ...] = ()  # In .gitignore syntax; none means every file.
    exclude: tuple[str, ...] = ()
    token_env: str | None = None
