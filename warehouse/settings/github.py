"""A GitHub source: one repository's Actions and pull requests."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.ci import CiSettings, Positive
from warehouse.settings.section import Section


class PullReviewSettings(Section, frozen=True):
    """`[sources.NAME.review]`."""

    enabled: bool = False  # Under `serve`. The command needs no setting.
    drafts: bool = False
    sources: tuple[str, ...] = ()  # Other sources that a pull request's readers may learn of.
    memories: bool | None = None  # None shows them in a private repository only.
    inline_comments: Annotated[int, Meta(ge=0, le=50)] = 10
    compared_pulls: Annotated[int, Meta(ge=0)] = 20  # The most recently updated.
    login: str | None = None  # Who the token posts as. GitHub does not tell an App.
    remember: bool = True


class GitHubSettings(CiSettings, frozen=True, tag="github"):
    token_env: str = "GITHUB_TOKEN"
    api_url: str = "https://api.github.com"
    actions: bool = True
    pulls: bool = True
    backfill_pulls: Positive = 200
    remember_pulls: bool = True  # Record merged ones in the repository's memory.
    rerun_days: Positive = 3  # How far before the newest run a re-run is looked for.
    review: PullReviewSettings = PullReviewSettings()
