"""What a review finds."""

from typing import get_args

import msgspec

from warehouse.findings.model import Finding, Priority
from warehouse.verify.results import Checked

# Besides those of patterns, and `team-rule`.
REVIEW_RULES = (
    *("broken-caller", "unguarded-route", "removed-guard", "faulty-pattern", "open-errors"),
    *("memory", "outdated-document", "mentioned-in-document", "untested-change", "model"),
    "pull-clash",
)


class LeftOut(msgspec.Struct, frozen=True):
    finding: Finding
    reason: str


class Failure(msgspec.Struct, frozen=True):
    """A check that could not run, so that its silence means nothing."""

    check: str
    message: str


class Review(msgspec.Struct, kw_only=True):
    repo: str
    base: str  # The merge base.
    head: str | None  # None for a working tree or a diff.
    files: list[str] = []  # Those that changed.
    touched: list[str] = []  # The ids of the definitions that were added or changed.
    findings: list[Finding] = []  # The most urgent first.
    left_out: list[LeftOut] = []  # By the team's decisions.
    verdicts: list[Checked] = []  # They are no findings, so no decision hides or lowers one.
    failures: list[Failure] = []
    notes: list[str] = []

    def fails(self, threshold: Priority) -> bool:
        """A model's opinion fails nothing. A check that did not run does."""
        ranks = get_args(Priority)
        failing = ranks[: ranks.index(threshold) + 1]
        found = (each for each in self.findings if each.by != "model")
        return bool(self.failures) or any(each.priority in failing for each in found)
