"""`[sources.NAME]`: one table for each source."""

from warehouse.settings.section import Section


class _Source(Section, frozen=True, tag_field="kind"):
    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class ServiceSettings(_Source, frozen=True):
    """Any source but a repository."""

    location: str
    repo: str | None = None  # The source that holds the code which this one is about.


class RecordedSettings(ServiceSettings, frozen=True, tag="recorded"):
    """The builds that `lorehouse record` is given."""


class MemorySourceSettings(ServiceSettings, frozen=True, tag="memory"):
    """The index of a repository's memory. A sync adds it once there are notes."""


class RepoSettings(_Source, frozen=True, tag="repo"):
    location: str  # An absolute path, or a URL.
    branch: str | None = None  # None follows the default branch.
    include: tuple[str, ...] = ()  # In .gitignore syntax; none means every file.
    exclude: tuple[str, ...] = ()
    token_env: str | None = None
