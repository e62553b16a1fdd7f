"""Where a fix is pushed, and the draft pull request for it."""

import os
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from connectors.git.addresses import address_identity
from connectors.git.command import GitError
from connectors.git.origin import has_credentials, is_url
from connectors.git.pushing import WritableRemote
from connectors.git.urls import origin_part
from connectors.git.worktree import Worktree
from connectors.github.client import GitHub
from connectors.github.drafts import DraftRefusedError, pulls_of, put_draft
from connectors.repos import origin_of
from lorehouse.fixing.model import FixError, PullRequest
from warehouse.errors import InputError
from warehouse.settings.github import GitHubSettings
from warehouse.workspace import Workspace

_HEADS = "refs/heads/"
NO_CI = "GitHub starts no workflows for a workflow's own token: use an App's or a personal one"


@dataclass(frozen=True, slots=True)
class Target:
    branch: str
    base: str  # The branch that the pull request is for.
    tip: str | None  # Of `branch`, if the remote has it.


@dataclass(frozen=True, slots=True)
class Publisher:
    github: GitHubSettings
    remote: WritableRemote
    base: str | None  # None is the remote's default branch.

    @property
    def is_workflow_token(self) -> bool:
        token = os.environ.get(self.github.token_env, "")
        return os.environ.get("GITHUB_ACTIONS") == "true" and token.startswith("ghs_")

    def target(self, worktree: Worktree, name: str) -> Target:
        """Finds what would stop a pull request before any work is spent on it."""
        branch = self._usable(name)
        refs = self.remote.refs(branches_only=False)
        default = refs.get("ref: HEAD", "").removeprefix(_HEADS)
        base = self.base or default
        if branch in (default, base):
            raise FixError(f"{branch} is the default or base branch, which is never pushed to")
        if f"{_HEADS}{base}" not in refs:
            raise FixError(f"the remote has no branch {base!r} for a pull request to go into")
        published = worktree.fetch(self.remote, f"{_HEADS}{base}", "upstream")
        if worktree.fork(worktree.base, published) != worktree.base:
            raise FixError(
                f"{base} has commits here that are not on the remote, and a pull request would "
                "publish them: push them first"
            )
        if f"{_HEADS}{branch}" not in refs:
            return Target(branch, base, None)
        return Target(branch, base, worktree.fetch(self.remote, f"{_HEADS}{branch}", "branch"))

    def push(self, worktree: Worktree, target: Target, commit: str) -> None:
        if commit == target.tip and self._tip(target) == commit:
            return
        try:
            self.remote.push(commit, target.branch, out_of=worktree.git_dir)
        except GitError:
            tip = self._tip(target)
            if tip == commit:  # Only the answer was lost.
                return
            if tip != target.tip:
                raise FixError(
                    f"someone pushed to {target.branch} meanwhile, so nothing was pushed: "
                    "run it again to build on their commits"
                ) from None
            raise

    def draft(self, target: Target, title: str, body: str) -> PullRequest:
        try:
            with self._client() as github:
                pull, is_new = put_draft(github, target.branch, target.base, title, body)
        except DraftRefusedError as error:
            raise FixError(f"{target.branch} was pushed, but {error}") from None
        return PullRequest(
            number=pull.number, url=pull.html_url, is_new=is_new, is_draft=pull.draft
        )

    def _usable(self, name: str) -> str:
        """A branch whose pull request was merged or closed is finished with."""
        with self._client() as github:
            for number in count(1):
                branch = name if number == 1 else f"{name}.{number}"
                states = {each.state for each in pulls_of(github, branch)}
                if "open" in states or not states:
                    break
        return branch

    def _tip(self, target: Target) -> str | None:
        return self.remote.refs(branches_only=True).get(f"{_HEADS}{target.branch}")

    def _client(self) -> GitHub:
        return GitHub(self.github, patience=self.github.wait_seconds)


def github_of(workspace: Workspace, repo: str) -> GitHubSettings | None:
    """The GitHub source that is about `repo`, or else the repository's own place on github.com."""
    for source in workspace.settings().sources.values():
        if isinstance(source, GitHubSettings) and source.repo == repo:
            return source
    found = re.fullmatch(r"github\.com/([\w.-]+/[\w.-]+)", address_identity(_url(workspace, repo)))
    return GitHubSettings(location=found[1]) if found else None


def publisher_of(workspace: Workspace, repo: str) -> Publisher:
    settings = workspace.settings()
    source, url, github = settings.repo(repo), _url(workspace, repo), github_of(workspace, repo)
    if not github:
        raise InputError(
            f"{repo} has no GitHub repository to open a pull request in: "
            f"run `lorehouse add github OWNER/NAME --repo {repo}`"
        )
    if not url:
        raise InputError(f"{repo} has no remote to push to: set `push_url` in [fix.repos.{repo}]")
    if has_credentials(url):
        raise InputError(f"`push_url` of {repo} holds a password or token: use push_token_env")
    # A token goes only to the host that it is for.
    variable = settings.fix.of(repo).push_token_env
    if not variable and origin_part(url) == origin_part(github.api_url).replace("//api.", "//", 1):
        variable = github.token_env
    if not variable and origin_part(url) == origin_part(source.location):
        variable = source.token_env
    token = os.environ.get(variable, "").strip() if variable else None
    if token == "":
        raise InputError(f"${variable} should hold a token that may push to {repo}, but is not set")
    is_local = not is_url(source.location)
    base = origin_of(workspace, repo, source).head().branch if is_local else source.branch
    return Publisher(github, WritableRemote(url, token), base)


def _url(workspace: Workspace, repo: str) -> str:
    settings = workspace.settings()
    source = settings.repo(repo)
    url = settings.fix.of(repo).push_url
    if not url and is_url(source.location):
        return source.location
    url = url or origin_of(workspace, repo, source).repository.remote_url()
    if url and not is_url(url):
        return Path(source.location, url).resolve().as_uri()
    return url or ""
