"""A GitHub source: one repository's Actions and pull requests."""

from warehouse.settings.sources import ServiceSettings


class GitHubSettings(ServiceSettings, frozen=True, tag="github"):
    token_env: str = "GITHUB_TOKEN"
