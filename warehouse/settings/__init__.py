"""What `lorehouse.toml` may say. It names secrets by environment variable and never holds them."""

import re
import tomllib
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar, get_args

import msgspec

from warehouse.errors import InputError
from warehouse.settings.buildkite import BuildkiteSettings
from warehouse.settings.cluster import ClusterSettings
from warehouse.settings.docs import DocsSettings
from warehouse.settings.drive import DriveSettings
from warehouse.settings.embeddings import EmbeddingSettings
from warehouse.settings.findings import FindingsSettings
from warehouse.settings.fix import FixSettings
from warehouse.settings.github import GitHubSettings
from warehouse.settings.memory import MemorySettings
from warehouse.settings.model import ModelSettings
from warehouse.settings.oauth import OAuthSettings
from warehouse.settings.retention import RetentionSettings
from warehouse.settings.review import ReviewSettings
from warehouse.settings.section import Section
from warehouse.settings.sentry import SentrySettings
from warehouse.settings.serve import ServeSettings
from warehouse.settings.slack import SlackSettings
from warehouse.settings.sources import (
    MemorySourceSettings,
    RecordedSettings,
    RepoSettings,
    ServiceSettings,
)

__all__ = [
    "SOURCE_KINDS",
    "RepoSettings",
    "Settings",
    "SourceSettings",
    "check_name",
    "parse_settings",
]

SourceSettings = (
    RepoSettings
    | RecordedSettings
    | BuildkiteSettings
    | GitHubSettings
    | DriveSettings
    | DocsSettings
    | SentrySettings
    | MemorySourceSettings
)
SOURCE_KINDS = [each.__struct_config__.tag for each in get_args(SourceSettings)]
Service = TypeVar("Service", bound=ServiceSettings)

# A source's name becomes a folder's, and a Dagster partition's.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


class Settings(Section, frozen=True):
    sources: dict[str, SourceSettings] = msgspec.field(default_factory=dict)
    serve: ServeSettings = ServeSettings()
    slack: SlackSettings = SlackSettings()
    embeddings: EmbeddingSettings = EmbeddingSettings()
    model: ModelSettings | None = None
    fix: FixSettings = FixSettings()
    memory: MemorySettings = MemorySettings()
    findings: FindingsSettings = FindingsSettings()
    review: ReviewSettings = ReviewSettings()
    oauth: OAuthSettings | None = None
    cluster: ClusterSettings | None = None
    retention: RetentionSettings = RetentionSettings()

    def source(self, name: str) -> SourceSettings:
        if name not in self.sources:
            known = f"known: {', '.join(self.sources)}" if self.sources else "there are none yet"
            raise InputError(f"no source is named {name!r} ({known})")
        return self.sources[name]

    def repo(self, name: str) -> RepoSettings:
        if not isinstance(found := self.source(name), RepoSettings):
            raise InputError(f"{name} is a {found.kind} source, not a repository")
        return found

    def service(self, name: str, kind: type[Service]) -> Service:
        if not isinstance(found := self.source(name), kind):
            raise InputError(f"{name} is a {found.kind} source, which cannot be used for this")
        return found

    @property
    def repos(self) -> dict[str, RepoSettings]:
        return {name: each for name, each in self.sources.items() if isinstance(each, RepoSettings)}

    def granted_by(self, names: Sequence[str]) -> list[str]:
        """Those of `names` that exist. A repository brings its memory and its recorded builds."""
        brought = RecordedSettings | MemorySourceSettings
        return [
            name
            for name, each in self.sources.items()
            if name in names or (isinstance(each, brought) and each.repo in names)
        ]

    def services_about(self, repos: Sequence[str | None]) -> list[str]:
        """None stands for those that are about no one repository."""
        return [
            name
            for name, each in self.sources.items()
            if isinstance(each, ServiceSettings) and each.repo in repos
        ]


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a source: use up to 100 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit"
        )


@lru_cache(maxsize=4)
def parse_settings(text: str) -> Settings:
    """Raises InputError, saying where the text is wrong. The result is shared: never change it."""
    try:
        document = tomllib.loads(text)
        sources = document.get("sources")
        for name, source in sources.items() if isinstance(sources, dict) else ():
            _check_source(name, source)
        return _without_notes(msgspec.convert(document, Settings))
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(_with_nearest_key(error, Settings).replace("`$.", "`")) from None


def _without_notes(settings: Settings) -> Settings:
    """As plain files, notes in the code would be searched with their rejected facts."""
    for name, memory in settings.memory.repos.items():
        if memory.folder and isinstance(repo := settings.sources.get(name), RepoSettings):
            glob = "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", memory.folder) + "/"
            settings.sources[name] = msgspec.structs.replace(repo, exclude=(*repo.exclude, glob))
    return settings


def _with_nearest_key(error: Exception, section: type[Section]) -> str:
    """The error's message, and for an unknown key the likeliest one of the same section."""
    from difflib import get_close_matches

    found = re.fullmatch(r"Object contains unknown field `(.*?)`(?: - at `\$\.(\w+)`)?", str(error))
    if not found:
        return str(error)
    for field in msgspec.structs.fields(section):
        if field.encode_name == found[2]:
            section = (get_args(field.type) or [field.type])[0]
    nearest = get_close_matches(found[1], getattr(section, "__struct_encode_fields__", ()), 1)
    return f"{error}; did you mean `{nearest[0]}`?" if nearest else str(error)


def _check_source(name: str, source: object) -> None:
    check_name(name)
    try:
        msgspec.convert(source, SourceSettings)
    except msgspec.ValidationError as error:  # By itself, msgspec would not say which source.
        kind = source.get("kind") if isinstance(source, dict) else None
        section = get_args(SourceSettings)[SOURCE_KINDS.index(kind) if kind in SOURCE_KINDS else 0]
        message = _with_nearest_key(error, section)
        raise msgspec.ValidationError(f"[sources.{name}]: {message}") from None
