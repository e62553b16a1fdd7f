"""The GitHub repository whose pull requests are reviewed, and the source that holds its code."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from connectors.git.origin import is_url
from connectors.git.pull_heads import PullHeads
from connectors.git.remote import Remote
from connectors.git.urls import origin_part
from connectors.github.client import GitHub
from connectors.github.conversation import PullRequest, own_login
from connectors.repos import origin_of
from lorehouse.memory.place import Place
from warehouse.errors import InputError, NotIndexedError
from warehouse.settings.github import GitHubSettings
from warehouse.store.source import SourceStore

_WORKFLOW_LOGIN = "github-actions[bot]"


@dataclass(frozen=True, slots=True)
class Target:
    place: Place  # With no checkout: a review reads commits only.
    settings: GitHubSettings

    @property
    def folder(self) -> Path:
        """A cache, which goes when the repository is removed."""
        return self._store.folder / "pulls" / self.settings.location.lower().replace("/", "+")

    @property
    def has_memory_in_code(self) -> bool:
        return bool(self.place.workspace.settings().memory.of(self.place.repo).folder)

    def lock(self) -> AbstractContextManager[None]:
        return self.place.workspace.lock(f"_pulls.{self.place.repo}")

    def client(self) -> GitHub:
        return GitHub(self.settings, patience=self.settings.wait_seconds)

    def login(self, github: GitHub) -> str:
        login = self.settings.review.login or own_login(github)
        if not login and os.environ.get("GITHUB_ACTIONS") != "true":
            raise InputError(
                "GitHub does not say whose token this is: "
                'set `login = "NAME[bot]"` in the source\'s [review] table, or give --login'
            )
        return login or _WORKFLOW_LOGIN

    def visible(self) -> list[str]:
        """Whoever can read a pull request can read its repository, and perhaps nothing else."""
        settings = self.place.workspace.settings()
        for name in self.settings.review.sources:
            settings.source(name)
        own = (
            name
            for name, each in settings.sources.items()
            if isinstance(each, GitHubSettings) and each.location == self.settings.location
            if SourceStore(self.place.workspace, name).published()
        )
        return list(dict.fromkeys([self.place.repo, *own, *self.settings.review.sources]))

    def shows_memories(self, pull: PullRequest) -> bool:
        if self.settings.review.memories is not None:
            return self.settings.review.memories
        return self.has_memory_in_code or bool(pull.base.repo and pull.base.repo.private)

    def heads(self, pull: PullRequest) -> PullHeads:
        """Ready to fetch into. The caller holds the lock."""
        workspace, repo = self.place.workspace, self.place.repo
        indexed = self._store.published()
        if not indexed or not indexed.commit:
            raise NotIndexedError(f"{repo} is not indexed yet: run `lorehouse sync`")
        source = workspace.settings().repo(repo)
        repository = origin_of(workspace, repo, source).repository
        offered = pull.base.repo.clone_url if pull.base.repo else ""
        if is_url(source.location):
            url, variable = source.location, source.token_env
        else:
            url = offered if self._is_on_github(offered) else repository.remote_url() or ""
            url = url if not url or is_url(url) else Path(source.location, url).resolve().as_uri()
            variable = None
        if not url:
            raise InputError(f"{repo} has no remote to fetch pull requests from")
        # A token goes only to the host that it is for.
        variable = variable or (self.settings.token_env if self._is_on_github(url) else None)
        heads = PullHeads(self.folder / "git", Remote(url, variable and os.environ.get(variable)))
        heads.prepare(repository, indexed.commit)
        return heads

    def _is_on_github(self, url: str) -> bool:
        return origin_part(url) == origin_part(self.settings.api_url).replace("//api.", "//", 1)

    @property
    def _store(self) -> SourceStore:
        return SourceStore(self.place.workspace, self.place.repo)
