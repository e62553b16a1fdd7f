"""GitHub's REST API, for one repository."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from connectors.http.client import SYSTEM_CLOCK, Client, Clock, Query, Service
from connectors.http.limits import Quota, RateLimits
from connectors.http.paging import pages
from warehouse.settings.github import GitHubSettings

T = TypeVar("T")

GITHUB = Service(
    "GitHub",
    RateLimits(
        (Quota("x-ratelimit-remaining", "x-ratelimit-reset", is_epoch=True),),
        forbidden_words=b"secondary rate limit",
    ),
    hints={
        401: "check the token in {token}",
        403: "the token in {token} lacks a permission for this",
        404: "check the name, and that the token in {token} may see the repository",
    },
    headers={"Accept": "application/vnd.github+json, application/json"},
)


class GitHub(Client):
    def __init__(
        self,
        settings: GitHubSettings,
        *,
        patience: float = 0,
        clock: Clock = SYSTEM_CLOCK,
        on_wait: Callable[[str], None] = lambda reason: None,
    ) -> None:
        url, token_env = settings.api_url, settings.token_env
        super().__init__(GITHUB, url, token_env, patience=patience, clock=clock, on_wait=on_wait)
        self.repo = f"repos/{settings.location}"  # The start of most paths.

    def pages(self, path: str, shape: type[T], query: Query | None = None) -> Iterator[T]:
        return pages(self, path, shape, {"per_page": 100, **(query or {})})

    def items(self, path: str, shape: type[list[T]], query: Query | None = None) -> Iterator[T]:
        return (each for page in self.pages(path, shape, query) for each in page)
