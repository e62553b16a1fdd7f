"""The uses that a change breaks, in its own repository and in those that import it."""

from warehouse.findings.model import Finding
from warehouse.review.change import Change

RULE = "broken-caller"


def broken_callers(change: Change) -> list[Finding]:
    change.notes.append("broken callers are not judged yet")
    return []
