"""The commits that lead to one, and the files that each changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from connectors.git.repository import Repository
from warehouse.batching import batched
from warehouse.repos.history import Commit

_COMMITS_PER_COMMAND = 1000
_MOST_SUBJECT_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class CommitHistory:
    repository: Repository
    head: str

    def newest(self, count: int) -> list[str]:
        options = ("--no-merges", f"--max-count={count}", "--end-of-options")
        return self.repository.read("rev-list", *options, self.head, "--").decode().split()

    def read(self, ids: Sequence[str]) -> Iterator[Commit]:
        # An empty field, which no path is, marks the start of each commit.
        options = (
            "--no-walk",
            "--root",
            "--name-only",
            "--no-renames",
            "--no-show-signature",
            "-z",
        )
        layout = ("--encoding=UTF-8", "--format=%x00%H %ct %aN%n%s")
        for some in batched(ids, _COMMITS_PER_COMMAND):
            output = self.repository.read("log", *options, *layout, *some, "--")
            for record in output.decode(errors="backslashreplace").strip("\0").split("\0\0"):
                header, _, paths = record.partition("\0")
                facts, _, subject = header.partition("\n")
                commit, seconds, author = facts.split(" ", 2)
                yield Commit(
                    commit,
                    author,
                    int(seconds) if seconds.isdecimal() and len(seconds) < 12 else 0,
                    subject[:_MOST_SUBJECT_CHARACTERS],
                    list(filter(None, paths.removeprefix("\n").split("\0"))),
                )
