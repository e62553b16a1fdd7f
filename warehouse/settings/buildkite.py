"""A Buildkite source: one pipeline."""

from warehouse.settings.ci import CiSettings


class BuildkiteSettings(CiSettings, frozen=True, tag="buildkite"):
    """One Buildkite pipeline. See [CI sources](ci-sources.md)."""

    token_env: str = "BUILDKITE_API_TOKEN"
    """The variable that holds the token."""
    api_url: str = "https://api.buildkite.com/v2"
    """The API's address, and the only host that gets the token."""
