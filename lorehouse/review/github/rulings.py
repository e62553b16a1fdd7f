"""Brings the decisions that our replies on GitHub record into this workspace."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec
from msgspec.structs import replace

from connectors.github.client import GitHub
from connectors.github.conversation import Comment, recent_comments
from lorehouse.findings.deciding import decide, suppress, with_decisions
from lorehouse.review.github.marks import ReplyMark, Ruling, ours
from lorehouse.review.github.target import Target
from warehouse.disk import read_or_none, write_atomically
from warehouse.findings.decisions import Decided, Decision
from warehouse.findings.model import Finding
from warehouse.memory.facts import Author


class _Known(msgspec.Struct):
    since: datetime | None = None  # The repository's comments have been read up to here.
    rulings: dict[str, Ruling] = {}  # By origin.


class Rulings:
    """The caller holds the target's lock."""

    def __init__(self, target: Target) -> None:
        self._target, self._file = target, target.folder / "rulings.json"
        self._known = read_or_none(self._file, _Known) or _Known()

    def catch_up(self, github: GitHub, login: str, also: Sequence[Comment] = ()) -> None:
        """With what other workspaces, such as earlier CI jobs, heard on any pull request."""
        recent = list(recent_comments(github, self._known.since))
        times = (each.updated_at or each.created_at for each in recent)
        self._known.since = max(times, default=self._known.since)
        self.adopt(rulings_in([*recent, *also], login))

    def adopt(self, rulings: Iterable[Ruling]) -> None:
        for each in rulings:
            if each.origin not in self._known.rulings and not self._target.has_memory_in_code:
                self._record(each)
            self._known.rulings[each.origin] = each
        self._file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._file, msgspec.json.encode(self._known))

    def applied_to(self, findings: Sequence[Finding]) -> list[Decided]:
        """With those that memory lacks: when it lives in the code, we cannot write to it."""
        unrecorded = self._known.rulings.values() if self._target.has_memory_in_code else ()
        return with_decisions(self._target.place, findings, unrecorded=map(_decision, unrecorded))

    def _record(self, said: Ruling) -> None:
        place, author = self._target.place, Author(said.author, "person")
        if said.about and said.verb != "suppress":
            finding = replace(said.about.finding(), repo=place.repo)
            decide(place, finding, said.verb, author, said.reason, said.origin, at=said.at)
        else:
            rule = said.rule  # It was checked when it was said. Its pattern may have gone since.
            suppress(place, rule, author, said.reason, said.origin, at=said.at, reported=[rule])


def rulings_in(comments: Iterable[Comment], login: str) -> list[Ruling]:
    found = (each for _, mark in ours(comments, login, ReplyMark) for each in mark.rulings)
    return sorted(found, key=lambda each: each.at)


def _decision(said: Ruling) -> Decision:
    return Decision(
        id=said.origin,
        verdict=said.verb,
        rule=said.rule,
        finding=said.about.id if said.about else "",
        author=said.author,
        at=said.at,
    )
