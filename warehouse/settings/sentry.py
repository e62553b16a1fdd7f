"""A Sentry source: one project's issues."""

from warehouse.settings.sources import ServiceSettings


class SentrySettings(ServiceSettings, frozen=True, tag="sentry"):
    token_env: str = "SENTRY_AUTH_TOKEN"
