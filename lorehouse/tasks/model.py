"""What a task records at each of its steps."""

from datetime import datetime
from typing import Literal

import msgspec

from warehouse.memory.facts import Authority

Step = Literal["check", "research", "decide", "build"]
TaskState = Literal["open", "closed", "abandoned"]
EvidenceKind = Literal["code", "graph", "memory", "documents", "errors", "tests", "history"]
Standing = Literal["consulted", "claimed", "not applicable", "not configured", "not looked at"]


class Doubt(msgspec.Struct, frozen=True):
    """A reason not to take lorehouse's answers about this code at their word."""

    source: str
    problem: str
    remedy: str


class Trust(msgspec.Struct, frozen=True, omit_defaults=True):
    checked_at: datetime
    doubts: tuple[Doubt, ...] = ()


class Account(msgspec.Struct, frozen=True, omit_defaults=True):
    """Of one kind of evidence. What lorehouse saw and what it was told are never mixed."""

    found: int | None = None  # How much lorehouse returned; None if it did not look.
    items: tuple[str, ...] = ()  # The first of those, unless they are from another source.
    claim: str | None = None  # What the caller says that they consulted.
    excuse: str | None = None  # Why the caller says that it does not apply.
    is_configured: bool = True

    @property
    def standing(self) -> Standing:
        if self.found is not None:
            return "consulted"
        if self.claim:
            return "claimed"
        if self.excuse:
            return "not applicable"
        return "not looked at" if self.is_configured else "not configured"


class Build(msgspec.Struct, frozen=True, omit_defaults=True):
    """What has changed since the start. Symbols are PATH#KEY."""

    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    other_files: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()  # Likeliest failure first.
    more_tests: int = 0
    all_tests: str | None = None  # Why the whole suite must run.


class Outdated(msgspec.Struct, frozen=True):
    note: str  # A fact's id, or the folder of an overview.
    state: str
    text: str
    reason: str


class Task(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    state: TaskState
    author: str
    authority: Authority
    started_at: datetime
    closed_at: datetime | None = None
    closed_by: str | None = None
    base: str  # The commit that the work started from.
    branch: str | None = None
    paths: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    decision_fact: str | None = None  # Its id, if the decision was remembered.
    request: str = ""
    findings: str = ""
    decision: str = ""
    outcome: str = ""
    earlier_edits: dict[str, str] = {}  # Blob ids of what was uncommitted at the start, by path.
    trust: Trust | None = None
    evidence: dict[EvidenceKind, Account] = {}  # Empty until the research step, then complete.
    build: Build | None = None
    outdated: tuple[Outdated, ...] = ()


class TaskReply(msgspec.Struct, frozen=True):
    task: Task
    step: Step | Literal["start", "close", "show"]  # The one that this answers.
    next: Step | Literal["close"] | None
    standings: dict[EvidenceKind, Standing]
    context: str = ""  # What the research step gathered. It is not kept.
    notes: list[str] = []


class TaskList(msgspec.Struct, frozen=True):
    tasks: list[Task]  # Newest first.
    notes: list[str]
