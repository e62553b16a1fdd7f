"""A GitHub source: one repository's Actions and pull requests."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.ci import CiSettings, Positive
from warehouse.settings.section import Section


class PullReviewSettings(Section, frozen=True):
    """Reviews of the source's [pull requests](pull-requests.md)."""

    enabled: bool = False
    """Review under `serve`. The command needs no setting."""
    drafts: bool = False
    """Review drafts under `serve` too."""
    sources: tuple[str, ...] = ()
    """Other sources that findings may draw on and quote."""
    memories: bool | None = None
    """Show kept memories. Unset, they are shown if the repository is private, or holds its
    memory."""
    inline_comments: Annotated[int, Meta(ge=0, le=50)] = 10
    """The most comments on lines."""
    compared_pulls: Annotated[int, Meta(ge=0)] = 20
    """How many of the most recently updated pull requests it is compared with. 0 turns that off."""
    login: str | None = None
    """Who the token posts as; also `--login`. Unset, it is the token's user, or
    `github-actions[bot]` in Actions. For an App's token, give `NAME[bot]`."""
    remember: bool = True
    """Record reviews in memory."""


class GitHubSettings(CiSettings, frozen=True, tag="github"):
    """One GitHub repository's Actions and pull requests. See [CI sources](ci-sources.md)."""

    token_env: str = "GITHUB_TOKEN"
    """The variable that holds the token."""
    api_url: str = "https://api.github.com"
    """The API's address, and the only host that gets the token."""
    actions: bool = True
    """Sync the runs of Actions."""
    pulls: bool = True
    """Sync pull requests."""
    backfill_pulls: Positive = 200
    """How many of the newest pull requests the first sync fetches. `add --backfill` sets this and
    `backfill_builds`."""
    remember_pulls: bool = True
    """Record merged pull requests in the repository's memory."""
    rerun_days: Positive = 3
    """How far before the newest run a re-run is looked for."""
    review: PullReviewSettings = PullReviewSettings()
