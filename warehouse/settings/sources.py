"""`[sources.NAME]`: one table for each source."""

from warehouse.settings.section import Section


class _Source(Section, frozen=True, tag_field="kind"):
    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class ServiceSettings(_Source, frozen=True):
    """Any source but a repository."""

    location: str
    """The repository's name, as a label."""
    repo: str | None = None
    """The source that holds the code which this one is about."""


class RecordedSettings(ServiceSettings, frozen=True, tag="recorded"):
    """The [builds](builds.md) that `lorehouse record` is given. The first `record` adds it."""


class MemorySourceSettings(ServiceSettings, frozen=True, tag="memory"):
    """The index of a repository's memory. A sync adds it once there are notes."""


class RepoSettings(_Source, frozen=True, tag="repo"):
    """A git [repository](repositories.md)."""

    location: str
    """An absolute path, or a URL."""
    branch: str | None = None
    """The branch to index. Unset, it follows the default branch."""
    include: tuple[str, ...] = ()
    """The files to index, in `.gitignore` syntax. Without any, every file."""
    exclude: tuple[str, ...] = ()
    """The files to leave out, in the same syntax."""
    token_env: str | None = None
    """The variable that holds a token for https. Unset, git's own credentials are used."""
