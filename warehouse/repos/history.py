"""Keeps the recent commits of the followed branch, for churn and last authors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from warehouse.store.draft import Draft
from warehouse.text.redaction import redact

MOST_COMMITS = 5000


class Commit(NamedTuple):
    id: str
    author: str
    seconds: int
    subject: str
    paths: list[str]


class History(Protocol):
    """The commits that lead to one, merges apart. A connector hands it in."""

    def newest(self, count: int) -> list[str]: ...

    def read(self, ids: Sequence[str]) -> Iterable[Commit]: ...


def update_history(draft: Draft, history: History | None) -> None:
    wanted = history.newest(MOST_COMMITS) if history else []
    stored = set(draft.scan("commits", ["commit"])[0].unique().to_pylist())
    new = [each for each in wanted if each not in stored]
    rows = []
    for commit in history.read(new) if history and new else ():
        subject, _ = redact(commit.subject)
        # A commit that changes nothing still gets a row, so that it is not read again.
        paths = commit.paths or [""]
        rows += [(commit.id, path, commit.author, commit.seconds, subject) for path in paths]
    draft.replace("commits", stored - set(wanted), rows)
    _update_ties(draft, wanted)


def _update_ties(draft: Draft, newest_first: Sequence[str]) -> None:
    """A rebase or a script makes many commits in one second, and only git knows their order."""
    seconds = dict(draft.rows("commits", ["commit", "seconds"]))
    seen: Counter[int] = Counter()
    ties = set()
    for commit in filter(seconds.__contains__, reversed(newest_first)):
        if earlier := seen[seconds[commit]]:
            ties.add((commit, earlier))
        seen[seconds[commit]] += 1
    stored = set(draft.rows("commit_ties", ["commit", "earlier"]))
    if ties != stored:
        draft.replace("commit_ties", {commit for commit, _ in stored - ties}, sorted(ties - stored))
