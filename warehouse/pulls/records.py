"""A pull request, as a connector hands it over."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, slots=True)
class ChangedFile:
    path: str
    previous_path: str | None
    status: str
    additions: int
    deletions: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Comment:
    id: int
    kind: Literal["review", "comment"]
    author: str | None  # None once the account is deleted.
    association: str | None  # With the repository. It is no proof of any permission.
    body: str
    verdict: str | None = None  # Of a review.
    path: str | None = None
    line: int | None = None
    commit: str | None = None
    reply_to: int | None = None
    url: str | None
    created_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Pull:
    number: int
    title: str
    body: str
    author: str | None
    state: Literal["open", "closed", "merged"]
    draft: bool
    head_repo: str | None  # None once the fork is deleted.
    head_ref: str
    head_commit: str
    base_ref: str
    base_commit: str
    merge_commit: str | None
    labels: tuple[str, ...]
    url: str
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None
    merged_at: datetime | None
    files: tuple[ChangedFile, ...]
    files_capped: bool
    comments: tuple[Comment, ...]  # Oldest first.
