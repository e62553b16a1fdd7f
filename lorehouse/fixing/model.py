"""What came of an attempt to fix an error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from warehouse.errors import LorehouseError
from warehouse.triage.model import Issue

Stage = Literal["new_before", "new_after", "selected"]


class FixError(LorehouseError):
    """The message names no path, address or other source, so whoever asked may see it."""


@dataclass(frozen=True, slots=True)
class Task:
    issue: Issue
    repo: str
    commit: str  # The one that the brief is about.
    brief: str  # As Markdown.
    visible: Sequence[str] | None = None  # All that the asker may see; None is every source.


class Check(msgspec.Struct, frozen=True, kw_only=True):
    """One run of the test command."""

    stage: Stage
    command: list[str]
    status: int | None  # None if it ran out of time.
    seconds: float
    output: str  # The end of it, without secrets.

    @property
    def outcome(self) -> str:
        return {None: "timed out", 0: "passed"}.get(self.status, "failed")


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    problem: str | None = None  # None if the change is verified.
    checks: list[Check] = []
    new_tests: list[str] = []
    notes: list[str] = []


class PullRequest(msgspec.Struct, frozen=True, kw_only=True):
    number: int
    url: str
    is_new: bool
    is_draft: bool  # People may have marked it as ready since it was opened.


class Fix(msgspec.Struct, kw_only=True):
    state: Literal["verified", "unverified", "unchanged"]
    repo: str
    branch: str
    worktree: str
    logs: str
    author: str
    attempts: int
    base: str  # The commit that the change is compared with.
    commit: str
    files: list[str]
    verdict: Verdict
    pushed: bool = False
    pull_request: PullRequest | None = None
    notes: list[str] = []


class UnpublishedError(LorehouseError):
    """The work is done and kept, but has no pull request."""

    def __init__(self, fix: Fix, cause: LorehouseError) -> None:
        super().__init__(str(cause))
        self.fix = fix
        self.cause = cause
