"""Which pull request a branch belonged to at some time."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from warehouse.store.draft import Draft


class PullsByBranch:
    def __init__(self, draft: Draft) -> None:
        self._pulls: dict[tuple[str | None, str | None], list[list[Any]]] = defaultdict(list)
        columns = ["head_repo", "head_ref", "created", "closed", "number", "base_ref"]
        for repo, branch, *rest in draft.rows("pulls", columns):
            self._pulls[repo, branch].append(rest)

    def open_at(
        self, repo: str | None, branch: str | None, moment: datetime
    ) -> tuple[int, str] | None:
        """Its number and base branch. A branch's name may be used again and again."""
        seconds = moment.timestamp()
        found = [
            (number, base)
            for created, closed, number, base in self._pulls.get((repo, branch), ())
            if created <= seconds <= (closed or seconds)
        ]
        return max(found, default=None)
