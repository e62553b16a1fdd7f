"""Ranks the commits that may have caused an error, by their edits to code that bears on it."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

import msgspec

from warehouse.graph.languages import language_of
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph
from warehouse.permalinks import commit_url
from warehouse.repos.history import Commit
from warehouse.selection.leads import FileChange
from warehouse.text.redaction import redact
from warehouse.triage.bearing import DECIDES, FEEDS, LATER, ON_THE_LINE, Bearing, Bearings
from warehouse.triage.edits import Edit, edits_between, renamed
from warehouse.triage.model import Event
from warehouse.triage.moves import Spot, reversed_changes, successor
from warehouse.triage.outlines import Statement, counterparts, outline_of
from warehouse.triage.placement import PlacedEvent

MOST_COMMITS_READ = 80
MOST_SUSPECTS = 5

_NAMED_BY_THE_STACK, _IN_ITS_FILE, _IN_THE_MESSAGE, _IN_THE_SUBJECT = 0.6, 0.03, 0.4, 0.05
_FURTHER_EVIDENCE, _TOO_LATE, _LONG_AGO, _EACH_COMMIT_BACK = 0.15, 0.1, 0.25, 0.995
_HALF_LIFE_DAYS = 21
_DAY = 86_400
_CLOCK_SLACK_SECONDS = 300
_QUOTED = re.compile(r"""(?<!\w)['"`]([^'"`\n]{1,80})['"`]""")
_LIKE_CODE = re.compile(r"\b(?:\w*_\w+|[a-z]+[A-Z]\w*|\w+(?=\())")
_PARTS = {
    ON_THE_LINE: "the line on the stack in",
    FEEDS: "a statement that feeds the line on the stack in",
    DECIDES: "a condition on the way through",
    LATER: "a later part of",
}


class Past(Protocol):
    """The commits that lead to the release, newest first. A connector hands it in."""

    def commits(self) -> Iterable[Commit]: ...

    def changes(self, commit: str) -> list[FileChange]: ...


class Onset(NamedTuple):
    """When the error began, as far as is known."""

    at: datetime | None = None
    later_commits: Collection[str] = ()  # Those that its first release did not have.

    def is_before(self, commit: Commit) -> bool:
        is_later = self.at and commit.seconds > self.at.timestamp() + _CLOCK_SLACK_SECONDS
        return bool(is_later) or commit.id in self.later_commits


class Suspect(msgspec.Struct, frozen=True):
    commit: str
    author: str
    at: datetime
    subject: str
    score: float  # Only for comparing one error's suspects.
    reasons: list[str]  # The strongest first. Names are between backticks.
    url: str | None


class _Evidence(NamedTuple):
    weight: float
    reason: str


def rank_suspects(
    graph: Graph, placed: PlacedEvent, event: Event, past: Past, onset: Onset
) -> list[Suspect]:
    """`graph` is the release's, or today's if that is unknown; `past` leads to the same commit."""
    if not placed.frames:
        return []
    clues = _clues(event)
    inquiry = _Inquiry(Bearings(graph, placed, clues), clues)
    web_url = graph.snapshot.manifests[placed.repo].web_url
    suspects, read, newest = [], 0, None
    for commit in past.commits():
        is_late = onset.is_before(commit)
        newest = newest or (None if is_late else commit.seconds)
        # An old error has many later commits, and they must leave room for the earlier ones.
        if inquiry.paths.isdisjoint(commit.paths) or (is_late and read >= MOST_COMMITS_READ // 2):
            continue
        if evidence := inquiry.weigh(commit, past.changes(commit.id)):
            score = evidence[0].weight + _FURTHER_EVIDENCE * sum(x.weight for x in evidence[1:3])
            reasons = [each.reason for each in evidence[:3] if each.weight > score / 5]
            if is_late:
                score *= _TOO_LATE
                reasons.append("but it came after the error was first seen")
            else:
                days = max(0, (newest or 0) - commit.seconds) / _DAY
                score *= _LONG_AGO + (1 - _LONG_AGO) * 0.5 ** (days / _HALF_LIFE_DAYS)
            score = round(score * _EACH_COMMIT_BACK**read, 4)
            at, subject = datetime.fromtimestamp(commit.seconds, UTC), redact(commit.subject)[0]
            url = commit_url(web_url, commit.id)
            suspects.append(Suspect(commit.id, commit.author, at, subject, score, reasons, url))
        read += 1
        if read >= MOST_COMMITS_READ:
            break
    return sorted(suspects, key=lambda each: -each.score)[:MOST_SUSPECTS]


class _Inquiry:
    """Goes back a commit at a time, knowing where each symbol that matters was then."""

    def __init__(self, bearings: Bearings, clues: set[str]) -> None:
        self._bearings = bearings
        self._tracked = {(node.path, node.key): node for node in bearings.of}
        self._stack_paths = {node.path for node in bearings.stack}
        self.paths = {node.path for node in bearings.of}
        self._clues = clues
        self._needed = {
            name
            for node in bearings.stack
            for name in bearings.slice(node, bearings.of[node][0].line).needed
        }

    def weigh(self, commit: Commit, changes: list[FileChange]) -> list[_Evidence]:
        """The strongest first."""
        pairs = [
            (self._tracked.get((change.path, new.key)) if new.file.has(new.key) else None, new, old)
            for change in changes
            if change.path in self.paths and change.new and language_of(change.path)
            for new, old in self._pairs(change, changes)
        ]
        moved = [(node, new, old) for node, new, old in pairs if node and old and _moved(old, new)]
        names = {_name(old): _name(new) for _, new, old in moved}
        left = {(old.file.path, old.key) for _, _, old in moved}
        evidence, clues = [], dict[str, float]()
        for node, new, old in pairs:
            if (new.file.path, new.key) in left:
                continue
            for edit in edits_between(renamed(_statements(old), names), _statements(new)):
                found = self._of_tracked(node, new, edit) if node else self._of_other(new, edit)
                evidence.append(found)
                for clue in sorted(self._clues & edit.tokens):
                    clues[clue] = max(clues.get(clue, 0), edit.risk)
        self._tracked |= {(old.file.path, old.key): node for node, _, old in moved}
        self.paths |= {path for path, _ in left}
        return self._with_words(commit, evidence, clues)

    def _with_words(
        self, commit: Commit, evidence: list[_Evidence], clues: dict[str, float]
    ) -> list[_Evidence]:
        strongest = {each.reason: each for each in sorted(evidence) if each.weight}
        ranked = sorted(strongest.values(), reverse=True)
        if clues:
            clue = max(clues, key=clues.__getitem__)
            bonus = _IN_THE_MESSAGE * clues[clue]
            reason = f"its edit involves `{clue}`, which the error's message names"
        elif ranked and (said := self._clues.intersection(re.findall(r"\w+", commit.subject))):
            bonus = _IN_THE_SUBJECT
            reason = f"its subject and the error's message both name `{min(said)}`"
        else:
            return ranked
        first, *rest = ranked or [_Evidence(0, "changed code near the stack")]
        return [first._replace(weight=first.weight + bonus), _Evidence(bonus, reason), *rest]

    def _pairs(
        self, change: FileChange, changes: list[FileChange]
    ) -> Iterator[tuple[Spot, Spot | None]]:
        """Each definition whose text differs, with what it was before."""
        after, before = (outline_of(change.path, text or "") for text in (change.new, change.old))
        for key in dict.fromkeys(("", *after.definitions, *before.definitions)):
            new = Spot(after, key)
            if not before.has(key) or change.old is None:
                is_tracked = (change.path, key) in self._tracked
                yield new, successor(new, reversed_changes(changes)) if is_tracked else None
            elif not after.has(key) or after.source(key) != before.source(key):
                yield new, Spot(before, key)

    def _of_tracked(self, node: Node, new: Spot, edit: Edit) -> _Evidence:
        return max(self._under(each, node, new, edit) for each in self._bearings.of[node])

    def _under(self, bearing: Bearing, node: Node, new: Spot, edit: Edit) -> _Evidence:
        whose = f"`{bearing.name}`, {bearing.why}"
        is_new = not edit.old and len(edit.new) == len(_statements(new))
        if bearing.line is None or not (cut := self._bearings.slice(node, bearing.line)).weights:
            verb = "added" if is_new else "changed"
            return _Evidence(bearing.weight * edit.risk, f"{verb} {whose}")
        released = self._bearings.file(node.path).statements(node.key)
        positions = counterparts(_statements(new), released)
        reached = positions[edit.position : edit.position + len(edit.new)]
        if reached:
            part = max(cut.weights[position] for position in reached)
        elif any((each.bound | each.stored) & cut.needed for each in edit.old):
            part = FEEDS
        else:  # What stood before the line may have kept control from it, or mended a value.
            is_before = any(cut.weights[n] > LATER for n in positions[edit.position :][:1])
            part = DECIDES if is_before else LATER
        risk = 1.0 if part == ON_THE_LINE and not edit.old else edit.risk
        what = "" if is_new else f"{_PARTS.get(part, 'an earlier statement of')} "
        return _Evidence(bearing.weight * part * risk, f"{edit.verb} {what}{whose}")

    def _of_other(self, new: Spot, edit: Edit) -> _Evidence:
        """The graph has no edge to a name that is gone, nor to an import."""
        path = new.file.path
        names = edit.tokens if not new.key else {new.key.rpartition(".")[2]}
        is_unlinked = edit.old and not (new.key and new.file.has(new.key))
        if is_unlinked and (used := self._needed.intersection(names)):
            reason = f"{edit.verb} `{min(used)}` in `{path}`, a name that the stack uses"
            return _Evidence(_NAMED_BY_THE_STACK * edit.risk, reason)
        weight = _IN_ITS_FILE * edit.risk * (1 if path in self._stack_paths else 0.5)
        return _Evidence(weight, f"changed `{new.key or path}`, near code that bears on the error")


def _clues(event: Event) -> set[str]:
    """The words of its messages that may be code."""
    messages = " ".join(each.message[:2000] for each in event.exceptions)
    quoted = [each for each in _QUOTED.findall(messages) if each.isprintable()]
    parts = (part for each in quoted for part in each.split(".") if part.isidentifier())
    return {*quoted, *parts, *_LIKE_CODE.findall(messages)}


def _statements(spot: Spot | None) -> list[Statement]:
    return spot.file.statements(spot.key) if spot and spot.file.has(spot.key) else []


def _moved(old: Spot, new: Spot) -> bool:
    return (old.file.path, old.key) != (new.file.path, new.key)


def _name(spot: Spot) -> str:
    return spot.file.definitions[spot.key].name if spot.key else ""
