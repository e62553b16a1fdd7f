"""A Buildkite source: one pipeline."""

from warehouse.settings.sources import ServiceSettings


class BuildkiteSettings(ServiceSettings, frozen=True, tag="buildkite"):
    token_env: str = "BUILDKITE_API_TOKEN"
