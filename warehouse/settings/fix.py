"""`[fix]`: who writes a fix, and how it is tested."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from warehouse.settings.section import Section

Words = Annotated[tuple[str, ...], Meta(min_length=1)]  # A program and its arguments; no shell.
_Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")]
_Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class RepoFixSettings(Section, frozen=True):
    """For the repository NAME. A command is a program and its arguments, and gets no shell."""

    test: Words | None = None
    """The command that runs the tests. Unset, it is worked out from the repository's files."""
    setup: Words | None = None
    """The command that installs what the tests need."""
    push_url: str | None = None
    """Where the branch goes. Unset, it is the source's URL, or its checkout's `origin`."""
    push_token_env: _Variable | None = None
    """The variable that holds the token for pushing. Unset, the GitHub token or the source's is
    used if it is for that host, and else git's own credentials."""


class FixSettings(Section, frozen=True):
    """Who writes a [fix](fix.md), and how it is tested."""

    agent: Literal["claude", "codex"] | Words | None = None
    """A preset, or a command as a list of words. Unset, `[model]` writes the fix."""
    attempts: Annotated[int, Meta(ge=1, le=10)] = 3
    """How often a fix is tried in one run."""
    agent_seconds: _Seconds = 1_200
    """The time limit of one attempt."""
    test_seconds: _Seconds = 900
    """The time limit of one run of the tests, or of `setup`."""
    agent_variables: tuple[_Variable, ...] = ()
    """More variables for the agent."""
    test_variables: tuple[_Variable, ...] = ()
    """More variables for `setup`, the tests and the agent."""
    protected: tuple[str, ...] = (
        *("/.github/", "/.gitea/", "/.buildkite/", "/.circleci/"),
        *("/.gitlab-ci.yml", "Jenkinsfile", "CODEOWNERS"),
    )
    """Paths that a fix must not change, in `.gitignore` syntax. A pushed branch runs its own CI
    files, with CI's secrets."""
    author_name: Annotated[str, Meta(min_length=1)] = "lorehouse"
    """The name on the commits."""
    author_email: str = "lorehouse@localhost"
    """The address on the commits."""
    prompt_tokens: Annotated[int, Meta(ge=2_000)] = 24_000
    """The most that `[model]` is shown."""
    patch_tokens: Annotated[int, Meta(ge=100)] = 4_000
    """The most that `[model]` may write."""
    repos: dict[str, RepoFixSettings] = msgspec.field(default_factory=dict)

    def of(self, repo: str) -> RepoFixSettings:
        return self.repos.get(repo, RepoFixSettings())
