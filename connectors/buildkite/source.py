"""The connector of a Buildkite source."""

from msgspec import Struct

from connectors.buildkite.builds import Builds
from connectors.buildkite.client import BUILDKITE, builds_path
from connectors.feeds import any_news, pull_feeds
from connectors.http.client import SYSTEM_CLOCK, Client, Clock
from warehouse.progress import Progress
from warehouse.settings.buildkite import BuildkiteSettings
from warehouse.store.source import SourceStore


class _Pipeline(Struct):
    repository: str | None = None


class _Newest(Struct):
    number: int
    pipeline: _Pipeline | None = None


def probe(settings: BuildkiteSettings) -> str:
    newest = _newest(settings)
    return f"{settings.location}, " + (f"at build {newest.number}" if newest else "with no builds")


def repository_of(settings: BuildkiteSettings) -> str | None:
    """As a build names it, since the pipeline itself would need another scope."""
    newest = _newest(settings)
    return newest.pipeline.repository if newest and newest.pipeline else None


def has_news(store: SourceStore) -> bool:
    settings = store.workspace.settings().service(store.name, BuildkiteSettings)
    with Client(BUILDKITE, settings.api_url, settings.token_env) as client:
        return any_news(store, [Builds(client, settings, store).feed()])


def pull(store: SourceStore, progress: Progress, clock: Clock = SYSTEM_CLOCK) -> dict[str, int]:
    settings = store.workspace.settings().service(store.name, BuildkiteSettings)
    url, token_env, wait = settings.api_url, settings.token_env, settings.wait_seconds
    with Client(BUILDKITE, url, token_env, patience=wait, clock=clock, on_wait=progress) as client:
        counts = pull_feeds(store, [Builds(client, settings, store).feed()], progress)
        return counts | {"requests": client.requests}


def _newest(settings: BuildkiteSettings) -> _Newest | None:
    with Client(BUILDKITE, settings.api_url, settings.token_env) as client:
        query = {"per_page": "1", "exclude_jobs": "true"}
        return next(iter(client.get(builds_path(settings), list[_Newest], query)), None)
