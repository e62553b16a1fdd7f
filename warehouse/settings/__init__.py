"""What `lorehouse.toml` may say. It names secrets by environment variable and never holds them."""

import re
import tomllib

import msgspec

from warehouse.errors import InputError
from warehouse.settings.embeddings import EmbeddingSettings
from warehouse.settings.model import ModelSettings
from warehouse.settings.section import Section
from warehouse.settings.serve import ServeSettings
from warehouse.settings.slack import SlackSettings
from warehouse.settings.sources import RepoSettings

__all__ = ["RepoSettings", "Settings", "check_name", "parse_settings"]

# A source's name becomes a folder's, and a Dagster partition's.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


class Settings(Section, frozen=True):
    sources: dict[str, RepoSettings] = msgspec.field(default_factory=dict)
    serve: ServeSettings = ServeSettings()
    slack: SlackSettings = SlackSettings()
    embeddings: EmbeddingSettings = EmbeddingSettings()
    model: ModelSettings | None = None

    def source(self, name: str) -> RepoSettings:
        if name not in self.sources:
            known = f"known: {', '.join(self.sources)}" if self.sources else "there are none yet"
            raise InputError(f"no source is named {name!r} ({known})")
        return self.sources[name]


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a source: use up to 100 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit"
        )


def parse_settings(text: str) -> Settings:
    """Raises InputError, saying where the text is wrong."""
    try:
        document = tomllib.loads(text)
        sources = document.get("sources")
        for name, source in sources.items() if isinstance(sources, dict) else ():
            _check_source(name, source)
        return msgspec.convert(document, Settings)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(str(error).replace("`$.", "`")) from None


def _check_source(name: str, source: object) -> None:
    check_name(name)
    try:
        msgspec.convert(source, RepoSettings)
    except msgspec.ValidationError as error:  # By itself, msgspec would not say which source.
        raise msgspec.ValidationError(f"[sources.{name}]: {error}") from None
