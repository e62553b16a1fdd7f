"""`[fix]`: who writes a fix, and how it is tested."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from warehouse.settings.section import Section

Words = Annotated[tuple[str, ...], Meta(min_length=1)]  # A program and its arguments; no shell.
_Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")]
_Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class RepoFixSettings(Section, frozen=True):
    test: Words | None = None  # None is worked out from the repository's files.
    setup: Words | None = None  # Installs what the tests need.
    push_url: str | None = None  # None is where the repository comes from.
    push_token_env: _Variable | None = None


class FixSettings(Section, frozen=True):
    agent: Literal["claude", "codex"] | Words | None = None  # None leaves it to [model].
    attempts: Annotated[int, Meta(ge=1, le=10)] = 3
    agent_seconds: _Seconds = 1_200  # For one attempt.
    test_seconds: _Seconds = 900  # For one run.
    agent_variables: tuple[_Variable, ...] = ()
    test_variables: tuple[_Variable, ...] = ()  # The agent gets these too, to run the tests.
    # In .gitignore syntax. A pushed branch runs its own CI files, with CI's secrets.
    protected: tuple[str, ...] = (
        *("/.github/", "/.gitea/", "/.buildkite/", "/.circleci/"),
        *("/.gitlab-ci.yml", "Jenkinsfile", "CODEOWNERS"),
    )
    author_name: Annotated[str, Meta(min_length=1)] = "lorehouse"
    author_email: str = "lorehouse@localhost"
    prompt_tokens: Annotated[int, Meta(ge=2_000)] = 24_000  # These two are for [model] alone.
    patch_tokens: Annotated[int, Meta(ge=100)] = 4_000
    repos: dict[str, RepoFixSettings] = msgspec.field(default_factory=dict)

    def of(self, repo: str) -> RepoFixSettings:
        return self.repos.get(repo, RepoFixSettings())
