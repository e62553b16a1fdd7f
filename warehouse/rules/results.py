"""What checking rules finds."""

from typing import Literal

import msgspec

Verdict = Literal["holds", "broken", "unknown"]


class Violation(msgspec.Struct, frozen=True, kw_only=True):
    id: str  # Survives moving lines.
    path: str
    line: int
    symbol: str  # Its key; "" at the top of a file.
    message: str
    doubt: str | None  # Why it is only possible.
    url: str | None


class Backing(msgspec.Struct, frozen=True):
    """The source that a rule cites."""

    text: str
    state: Literal["present", "stale", "gone", "unchecked"]
    detail: str | None = None
    url: str | None = None


class CheckedRule(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    statement: str
    reason: str
    source: Backing
    verdict: Verdict
    checked: int  # How many routes, files, functions or uses it was held against.
    unit: str
    violations: list[Violation]
    possible: list[Violation]
    problems: list[str]  # Why it cannot be checked as written.
    notes: list[str]


class RuleReport(msgspec.Struct, frozen=True):
    repo: str
    file: str | None  # None if the repository has no rules file.
    rules: list[CheckedRule]
    notes: list[str]

    @property
    def fails(self) -> bool:
        """Having no rules fails too: a misplaced file must not pass for a clean check."""
        return not self.rules or any(each.violations or each.problems for each in self.rules)
