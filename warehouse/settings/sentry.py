"""A Sentry source: one project's issues."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.ci import Slug
from warehouse.settings.sources import ServiceSettings


class SentrySettings(ServiceSettings, frozen=True, tag="sentry"):
    """One [Sentry](sentry.md) project's issues."""

    location: Slug
    """`ORGANISATION/PROJECT`."""
    token_env: str = "SENTRY_AUTH_TOKEN"
    """The variable that holds the token."""
    api_url: str = "https://sentry.io/api/0"
    """The API's address, and the only host that gets the token."""
    project_id: Annotated[int, Meta(ge=0)] | None = None
    """Set by `add`. Without it, each sync looks it up."""
    compare_minutes: Annotated[int, Meta(ge=0)] = 360
    """The time between comparisons of every issue. 0 makes every sync one."""
    wait_seconds: Annotated[int, Meta(ge=0)] = 120
    """The longest wait for a rate limit."""
    webhook_secret_env: str | None = None
    """The variable that holds the integration's client secret. Unset, it is that of `[serve]`."""

    @property
    def organisation(self) -> str:
        return self.location.partition("/")[0]

    @property
    def project(self) -> str:
        return self.location.partition("/")[2]
