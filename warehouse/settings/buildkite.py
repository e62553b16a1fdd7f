"""A Buildkite source: one pipeline."""

from warehouse.settings.ci import CiSettings


class BuildkiteSettings(CiSettings, frozen=True, tag="buildkite"):
    token_env: str = "BUILDKITE_API_TOKEN"
    api_url: str = "https://api.buildkite.com/v2"
