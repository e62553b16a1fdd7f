"""A Sentry source: one project's issues."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.ci import Slug
from warehouse.settings.sources import ServiceSettings


class SentrySettings(ServiceSettings, frozen=True, tag="sentry"):
    location: Slug
    token_env: str = "SENTRY_AUTH_TOKEN"
    api_url: str = "https://sentry.io/api/0"
    project_id: Annotated[int, Meta(ge=0)] | None = None  # None costs each sync a request.
    compare_minutes: Annotated[int, Meta(ge=0)] = 360  # Between listings of every issue.
    wait_seconds: Annotated[int, Meta(ge=0)] = 120  # The longest wait for a rate limit.
    webhook_secret_env: str | None = None  # None is that of [serve].

    @property
    def organisation(self) -> str:
        return self.location.partition("/")[0]

    @property
    def project(self) -> str:
        return self.location.partition("/")[2]
