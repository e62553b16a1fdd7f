"""The commits before one, newest first, and what each of them changed."""

from collections.abc import Iterator
from dataclasses import dataclass

from connectors.git.changes import changes_between
from connectors.git.history import CommitHistory
from connectors.git.repository import Repository
from warehouse.batching import batched
from warehouse.repos.history import MOST_COMMITS, Commit
from warehouse.selection.leads import FileChange

_COMMITS_AT_A_TIME = 250


@dataclass(frozen=True, slots=True)
class CommitPast:
    repository: Repository
    head: str

    def commits(self) -> Iterator[Commit]:
        """Without the first commit, or the oldest of a shallow clone: those change everything."""
        options = ("--no-merges", "--min-parents=1", "--date-order", f"--max-count={MOST_COMMITS}")
        ids = self._listed(*options, "--end-of-options", self.head)
        history = CommitHistory(self.repository, self.head)
        for some in batched(ids, _COMMITS_AT_A_TIME):
            read = {each.id: each for each in history.read(some)}
            yield from (read[each] for each in some)

    def changes(self, commit: str) -> list[FileChange]:
        return changes_between(self.repository, f"{commit}^", commit)

    def since(self, commit: str) -> frozenset[str]:
        """Those that `commit` lacks."""
        return frozenset(self._listed("--end-of-options", self.head, f"^{commit}"))

    def _listed(self, *words: str) -> list[str]:
        return self.repository.read("rev-list", *words, "--").decode().split()
