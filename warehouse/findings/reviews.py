"""The findings of open pull requests, each as its latest review left them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec

from warehouse.findings.model import Finding
from warehouse.state import open_state
from warehouse.workspace import Workspace

_SCHEMA = """create table if not exists review_findings (
    repo text, pull integer, findings blob not null, primary key (repo, pull))"""


class StoredReview(NamedTuple):
    repo: str
    pull: int
    findings: list[Finding]


def store_review(
    workspace: Workspace, repo: str, pull_number: int, findings: Sequence[Finding]
) -> None:
    """Replaces those of the last review. Decisions are applied when they are read."""
    with open_state(workspace, _SCHEMA) as database:
        row = (repo, pull_number, msgspec.json.encode(findings))
        database.execute("insert or replace into review_findings values (?, ?, ?)", row)


def drop_review(workspace: Workspace, repo: str, pull_number: int | None = None) -> None:
    """Without a number, of all the repository's pull requests."""
    if workspace.state_file.exists():
        with open_state(workspace, _SCHEMA) as database:
            sql = "delete from review_findings where repo = ? and pull = coalesce(?, pull)"
            database.execute(sql, (repo, pull_number))


def stored_reviews(workspace: Workspace, repos: Collection[str]) -> list[StoredReview]:
    if not workspace.state_file.exists():
        return []
    with open_state(workspace, _SCHEMA) as database:
        rows = database.execute("select * from review_findings order by repo, pull").fetchall()
    return [
        StoredReview(repo, pull, msgspec.json.decode(findings, type=list[Finding]))
        for repo, pull, findings in rows
        if repo in repos
    ]
