"""People's decisions on findings and rules. Every door records and applies them through here.

`at` is when it was said, if not now. Saying it again from the same `origin` changes nothing.
"""

import os
import posixpath
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import get_args

import msgspec
from msgspec.structs import replace

from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of, writing
from warehouse.errors import InputError, NotIndexedError
from warehouse.findings.decision_files import read_decisions, write_decision
from warehouse.findings.decisions import Decided, Decision, Said, Standing, Verdict
from warehouse.findings.model import Finding
from warehouse.memory.checking import MOST_CHARACTERS, require_person
from warehouse.memory.facts import Author
from warehouse.memory.note_names import check_path, digest
from warehouse.text.redaction import redact
from warehouse.text.wording import printable

__all__ = [
    "Decided",
    "Decision",
    "DecisionList",
    "Recorded",
    "Verdict",
    "decide",
    "list_decisions",
    "suppress",
    "undo",
    "with_decisions",
]

_MOST_LINE_CHARACTERS = 500


class Recorded(msgspec.Struct, frozen=True):
    repo: str
    decision: Decision
    fades_at: datetime | None
    is_new: bool  # False if its origin had been counted already.
    notes: list[str] = []


class ListedDecision(msgspec.Struct, frozen=True):
    decision: Decision
    fades_at: datetime | None
    in_force: bool  # Not faded, undone or replaced.


class DecisionList(msgspec.Struct, frozen=True):
    repo: str
    decisions: list[ListedDecision]  # Newest first.
    lowered: dict[str, int]  # Rules that are often wrong, and by how many steps of priority.
    notes: list[str]


def decide(
    place: Place,
    finding: Finding,
    verdict: Verdict,
    author: Author,
    reason: str = "",
    origin: str | None = None,
    *,
    at: datetime | None = None,
) -> Recorded:
    if verdict not in get_args(Verdict):
        raise InputError(f"a verdict is one of {', '.join(get_args(Verdict))}")
    # One in a document outside any repository is decided where the code that it names was.
    if place.repo not in (finding.repo, *(each.source for each in finding.evidence)):
        raise InputError(f"the finding {finding.id} is not in {place.repo}")
    said = _said(verdict, finding.rule, author, reason, origin, at)
    title, path = (_line(redact(each)[0]) for each in (finding.title, finding.path))
    return _record(place, author, replace(said, finding=_line(finding.id), path=path, title=title))


def suppress(
    place: Place,
    rule: str,
    author: Author,
    reason: str = "",
    origin: str | None = None,
    *,
    path: str = "",
    at: datetime | None = None,
    reported: Collection[str] = (),
) -> Recorded:
    """Hide a rule's findings in the whole repository, or under `path`.

    The rule must be a known one, or among those that the caller has seen `reported`.
    """
    from lorehouse.findings.rule_names import check_rule  # It loads the parsers.

    said = _said("suppress", rule, author, reason, origin, at)
    check_rule(place, rule, reported)
    notes = _notes_on_absent(place, folder := _folder(path))
    return replace(_record(place, author, replace(said, path=folder)), notes=notes)


def undo(
    place: Place,
    subject: str,
    author: Author,
    reason: str = "",
    origin: str | None = None,
    *,
    path: str = "",
    at: datetime | None = None,
) -> Recorded:
    """`subject` is a finding's id, or a rule that is suppressed at `path`. Both stay on record."""
    said, wanted = _said("undo", "", author, reason, origin, at), (subject, _folder(path))
    known, _ = read_decisions(notebook_of(place).folder)
    repeated = [each for each in known if said.origin and each.origin == said.origin]
    for each in (*Standing(known).latest, *repeated):
        if each.subject in ((subject,), wanted):
            about = {name: getattr(each, name) for name in ("rule", "finding", "path", "title")}
            return _record(place, author, replace(said, **about))
    limited = [x.path for x in Standing(known).latest if not x.finding and x.rule == subject]
    if limited:
        paths = ", ".join(each or "." for each in limited)
        raise InputError(f"{subject} is suppressed under {paths}: name that path")
    raise InputError(f"there is no decision on {subject[:100]!r} to undo")


def with_decisions(
    place: Place,
    findings: Iterable[Finding],
    *,
    notes: list[str] | None = None,
    unrecorded: Iterable[Decision] = (),
) -> list[Decided]:
    """Each of `place`'s findings, in order. `notes` is told of decisions that cannot be read."""
    known, problems = read_decisions(notebook_of(place).folder)
    if notes is not None:
        notes += problems
    return list(map(Standing([*known, *unrecorded]).of, findings))


def list_decisions(place: Place, *, everything: bool = False) -> DecisionList:
    """Those in force, or with `everything` the whole record."""
    known, problems = read_decisions(notebook_of(place).folder)
    standing = Standing(known)
    in_force = {each.id for each in standing.latest if each.holds(standing.now)}
    listed = [
        ListedDecision(each, each.fades_at, each.id in in_force)
        for each in sorted(known, key=lambda each: (each.at, each.id), reverse=True)
        if everything or each.id in in_force
    ]
    return DecisionList(place.repo, listed, standing.lowered, problems)


def _said(
    verdict: Said, rule: str, author: Author, reason: str, origin: str | None, at: datetime | None
) -> Decision:
    require_person(author, "decide on findings")
    if len(reason) > MOST_CHARACTERS:
        raise InputError(f"a reason has at most {MOST_CHARACTERS:,} characters")
    if at and not at.tzinfo:
        raise InputError("the time of a decision needs a time zone")
    now = datetime.now(UTC)
    return Decision(
        id="",
        verdict=verdict,
        rule=_line(rule),
        author=_line(author.name) or "unknown",
        at=min(at, now).astimezone(UTC) if at else now,  # One dated ahead would never fade.
        reason=redact("\n".join(map(printable, reason.strip().splitlines())))[0],
        origin=_line(redact(origin or "")[0]) or None,
    )


def _record(place: Place, author: Author, said: Decision) -> Recorded:
    identity = "\0".join((said.origin, *said.subject)) if said.origin else os.urandom(16).hex()
    decision = replace(said, id=digest(identity, 12))
    message = f"Decide on {decision.finding or decision.rule}: {decision.verdict}"
    with writing(place, author, message) as notebook:
        for known in read_decisions(notebook.folder)[0]:
            if known.id == decision.id:
                return Recorded(place.repo, known, known.fades_at, is_new=False)
        write_decision(notebook.folder, decision)
    return Recorded(place.repo, decision, decision.fades_at, is_new=True)


def _folder(path: str) -> str:
    if (path := posixpath.normpath(path)) == ".":
        return ""
    check_path(path)
    if path != _line(path):
        raise InputError(f"{path[:100]!r} is not a path")
    return path


def _notes_on_absent(place: Place, path: str) -> list[str]:
    """Not an error, since a pull request may be about to add the path."""
    from lorehouse.memory.trees import code_of

    try:
        if not path or any(f"{each}/".startswith(f"{path}/") for each in code_of(place).entries):
            return []
    except NotIndexedError:
        return []
    return [f"no file of {place.repo} is at or under {path!r}: `undecide` takes this back"]


def _line(text: str) -> str:
    return printable(text[:_MOST_LINE_CHARACTERS]).strip()
