"""A GitHub source: one repository's Actions and pull requests."""

from warehouse.settings.ci import CiSettings, Positive


class GitHubSettings(CiSettings, frozen=True, tag="github"):
    token_env: str = "GITHUB_TOKEN"
    api_url: str = "https://api.github.com"
    actions: bool = True
    pulls: bool = True
    backfill_pulls: Positive = 200
    remember_pulls: bool = True  # Record merged ones in the repository's memory.
    rerun_days: Positive = 3  # How far before the newest run a re-run is looked for.
