"""What people said about findings, and what that does to them today."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

import msgspec
from msgspec.structs import replace

from warehouse.findings.model import Finding, Priority

Verdict = Literal["good", "wrong", "later", "undo"]  # On one finding.
Said = Literal["good", "wrong", "later", "undo", "suppress"]

LIFETIMES: dict[Said, timedelta] = {
    "later": timedelta(days=30),
    "suppress": timedelta(days=90),
    "wrong": timedelta(days=180),
}
WRONGS_FOR_A_STEP = 3

_PAST = {"good": "marked good", "wrong": "marked wrong", "later": "put off"}


class Decision(msgspec.Struct, frozen=True, kw_only=True):
    """Never changed: a later one on the same subject takes its place."""

    id: str
    verdict: Said
    rule: str
    finding: str = ""  # Its id. Without one, this is about the rule.
    path: str = ""  # The finding's, or the file or folder that a suppression is limited to.
    title: str = ""  # The finding's, at the time.
    author: str
    at: datetime
    reason: str = ""
    origin: str | None = None  # A link to where it was said.

    @property
    def subject(self) -> tuple[str, ...]:
        return (self.finding,) if self.finding else (self.rule, self.path)

    @property
    def fades_at(self) -> datetime | None:
        return self.at + LIFETIMES[self.verdict] if self.verdict in LIFETIMES else None

    def holds(self, now: datetime) -> bool:
        return self.fades_at is None or now < self.fades_at


class Decided(msgspec.Struct, frozen=True):
    finding: Finding  # At the priority that feedback has left it.
    decision: Decision | None = None  # The one in force, on it or on its rule.
    is_hidden: bool = False
    note: str = ""  # Why it is hidden, back or lowered. It holds no one's free text but a name.


class Standing:
    """One repository's decisions, as they bear on findings at one moment."""

    def __init__(self, decisions: Iterable[Decision], now: datetime | None = None) -> None:
        self.now = now or datetime.now(UTC)
        newest = {each.subject: each for each in sorted(decisions, key=_order)}
        self.latest = sorted((x for x in newest.values() if x.verdict != "undo"), key=_order)
        self._on_findings = {each.finding: each for each in self.latest if each.finding}
        self._suppressions = [each for each in reversed(self.latest) if not each.finding]
        self._wrongs: Counter[str] = Counter()
        for each in self.latest:
            if each.verdict == "wrong" and each.holds(self.now):
                self._wrongs[each.rule] += 1
            elif each.verdict == "good" and self._wrongs[each.rule]:
                self._wrongs[each.rule] -= 1

    @property
    def lowered(self) -> dict[str, int]:
        """By how many steps of priority, for each rule that is."""
        steps = {rule: min(2, n // WRONGS_FOR_A_STEP) for rule, n in sorted(self._wrongs.items())}
        return {rule: n for rule, n in steps.items() if n}

    def of(self, finding: Finding) -> Decided:
        if finding.lowered_from:  # By the decisions of another day, as in a stored review.
            finding = replace(finding, priority=finding.lowered_from, lowered_from=None)
        own = [self._on_findings[finding.id]] if finding.id in self._on_findings else []
        bearing = own + [each for each in self._suppressions if _covers(each, finding)]
        if decision := next((each for each in bearing if each.holds(self.now)), None):
            until = f", until {decision.fades_at:%Y-%m-%d}" if decision.fades_at else ""
            return Decided(finding, decision, decision.verdict != "good", told(decision) + until)
        notes = [f"back again: {told(each)}, which has faded" for each in bearing[:1]]
        ranks = get_args(Priority)
        rank = ranks.index(finding.priority) + self.lowered.get(finding.rule, 0)
        if (priority := ranks[min(rank, len(ranks) - 1)]) != finding.priority:
            notes.append(f"lowered from {finding.priority}, as this rule is often marked wrong")
            finding = replace(finding, priority=priority, lowered_from=finding.priority)
        return Decided(finding, note="; ".join(notes))


def told(decision: Decision) -> str:
    what = _PAST.get(decision.verdict, "decision undone")
    if decision.verdict == "suppress":
        what = f"{decision.rule} suppressed"
    return f"{what} by {decision.author} on {decision.at:%Y-%m-%d}"


def _order(decision: Decision) -> tuple[datetime, bool, str]:
    return decision.at, decision.verdict == "undo", decision.id


def _covers(suppression: Decision, finding: Finding) -> bool:
    is_inside = not suppression.path or f"{finding.path}/".startswith(f"{suppression.path}/")
    return suppression.rule == finding.rule and is_inside
