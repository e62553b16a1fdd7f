"""The connector of a GitHub source."""

from typing import Any

from connectors.feeds import Feed, any_news, pull_feeds
from connectors.github.client import GitHub
from connectors.github.pulls import pull_feed
from connectors.github.runs import Runs
from connectors.http.client import SYSTEM_CLOCK, Clock
from warehouse.progress import Progress
from warehouse.settings.github import GitHubSettings
from warehouse.store.source import SourceStore


def probe(settings: GitHubSettings) -> str:
    """Each part needs a permission of its own."""
    readable = []
    with GitHub(settings) as github:
        if settings.actions:
            github.get(f"{github.repo}/actions/runs", dict[str, object], {"per_page": 1})
            readable.append("Actions")
        if settings.pulls:
            github.get(f"{github.repo}/pulls", list[object], {"per_page": 1})
            readable.append("pull requests")
    return f"{' and '.join(readable) or 'nothing'} of {settings.location}"


def has_news(store: SourceStore) -> bool:
    settings = _settings(store)
    with GitHub(settings) as github:
        return any_news(store, _feeds(github, settings, store))


def pull(store: SourceStore, progress: Progress, clock: Clock = SYSTEM_CLOCK) -> dict[str, int]:
    settings = _settings(store)
    with GitHub(settings, patience=settings.wait_seconds, clock=clock, on_wait=progress) as github:
        counts = pull_feeds(store, _feeds(github, settings, store), progress)
        return counts | {"requests": github.requests}


def _feeds(github: GitHub, settings: GitHubSettings, store: SourceStore) -> list[Feed[Any, Any]]:
    """Pull requests come first, so that runs can be tied to them."""
    pulls = [pull_feed(github, settings)] if settings.pulls else []
    runs = [Runs(github, settings, store).feed()] if settings.actions else []
    return [*pulls, *runs]


def _settings(store: SourceStore) -> GitHubSettings:
    return store.workspace.settings().service(store.name, GitHubSettings)
