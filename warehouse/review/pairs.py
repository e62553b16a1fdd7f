"""Open pull requests against each other: what each would do to the rest, and an order to merge."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import permutations
from typing import Literal, NamedTuple

import msgspec

from warehouse.findings.model import Evidence, Finding, Priority, finding_id, urgency
from warehouse.findings.tasks import with_task
from warehouse.graph.facts import CLASS_KINDS
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.review.change import Change
from warehouse.review.order import merge_order
from warehouse.store.snapshot import literals

RULE = "pull-clash"

Verb = Literal["adds", "changes", "changes the signature of", "moves or renames", "removes"]
_HARM_TO_A_NEW_USE: dict[Verb, Priority] = {
    "removes": "high",
    "moves or renames": "high",
    "changes the signature of": "medium",
    "changes": "low",
}


class Edit(msgspec.Struct, frozen=True):
    verb: Verb
    name: str
    path: str
    line: int
    is_container: bool = False  # Two edits of one class are seldom of the same thing.


class Use(msgspec.Struct, frozen=True):
    path: str
    line: int


class Footprint(msgspec.Struct, frozen=True):
    """All that comparing a change with others needs. Both maps are by symbol id."""

    repo: str
    edits: dict[str, Edit] = {}
    new_uses: dict[str, Use] = {}


class Step(msgspec.Struct, frozen=True):
    label: str
    reasons: list[str]  # Empty if it could merge at any time.


class Clashes(msgspec.Struct, frozen=True):
    findings: dict[str, list[Finding]]  # For every label.
    order: list[Step]
    cycles: list[list[str]]  # Each waits for the others, so no order spares them all.


def footprint_of(change: Change) -> Footprint:
    moved = dict(change.moved)
    edits = {}
    for old, new in change.touched:
        symbol = old or new
        assert symbol
        at = new or moved.get(symbol, symbol)
        line = change.first_new_line(new) if new else at.line
        verb = "moves or renames" if old in moved else _verb(old, new)
        is_container = symbol.kind in CLASS_KINDS
        edits[symbol.id] = Edit(verb, symbol.qualified_name, at.path, line, is_container)
    known = {(path, owner, target) for path, owner, target, _ in _uses(change.before, change)}
    uses: dict[str, Use] = {}
    for path, owner, target, line in _uses(change.after, change):
        if (path, owner, target) not in known and line in change.new_lines(path):
            uses.setdefault(target, Use(path, line))
    return Footprint(change.repo, edits, uses)


def _verb(old: Symbol | None, new: Symbol | None) -> Verb:
    if not old or not new:
        return "removes" if old else "adds"
    is_callable = new.kind in ("function", "method", "constructor")
    differs = "".join(old.signature.split()) != "".join(new.signature.split())
    return "changes the signature of" if is_callable and differs else "changes"


def _uses(graph: Graph, change: Change) -> list[tuple[str, str, str, int]]:
    return graph.snapshot.rows(
        f"""select path, owner, target_repo || ':' || target_path || '#' || target_key, line
            from direct_edges
            where repo = {literals([change.repo])} and path in ({literals(change.files or [""])})
              and doubt is null and target_key <> ''
            order by all"""
    )


class _Side(NamedTuple):
    label: str
    footprint: Footprint

    def as_named_in(self, other: "_Side") -> str:
        """A reader of one repository may not see the other."""
        is_beside = self.footprint.repo == other.footprint.repo
        return self.label if is_beside else "a pull request of another repository"

    def evidence(self, says: str, at: Edit | Use) -> Evidence:
        repo = self.footprint.repo
        return Evidence(says=f"{self.label} {says}", source=repo, path=at.path, start_line=at.line)


def clashes(footprints: Mapping[str, Footprint]) -> Clashes:
    """Labels name the changes to a reader, as "#12" does."""
    # The larger goes first, which leaves the smaller to be rebased. Then the older.
    labels = sorted(footprints, key=lambda x: (-len(footprints[x].edits), len(x), x))
    findings: dict[str, list[Finding]] = {label: [] for label in labels}
    reasons: dict[str, list[str]] = defaultdict(list)
    waits = set()
    shared: dict[tuple[str, str], list[str]] = defaultdict(list)
    for one, other in permutations([_Side(x, footprints[x]) for x in labels], 2):
        for symbol, finding in _same_symbols(one, other):
            findings[one.label].append(finding)
            shared[one.label, other.label].append(one.footprint.edits[symbol].name)
        for symbol in sorted(one.footprint.new_uses.keys() & other.footprint.edits.keys()):
            edit = other.footprint.edits[symbol]
            if edit.verb in _HARM_TO_A_NEW_USE and symbol not in one.footprint.edits:
                for label, finding in _changed_under(one, other, symbol):
                    findings[label].append(finding)
                waits.add((one.label, other.label))
                reasons[one.label].append(
                    f"it newly uses {edit.name}, and {other.as_named_in(one)} {edit.verb} that"
                )
    order, cycles = merge_order(labels, waits)
    for (later, first), names in shared.items():
        if order.index(first) < order.index(later):
            more = f" and {len(names) - 1} more" if names[1:] else ""
            reasons[later].append(f"{first} also changes {names[0]}{more}: rebase on it")
    steps = [Step(label, reasons[label]) for label in order]
    return Clashes({x: sorted(findings[x], key=urgency) for x in order}, steps, cycles)


def _same_symbols(one: _Side, other: _Side) -> Iterator[tuple[str, Finding]]:
    for symbol in sorted(one.footprint.edits.keys() & other.footprint.edits.keys()):
        ours, theirs = one.footprint.edits[symbol], other.footprint.edits[symbol]
        verbs = {ours.verb, theirs.verb}
        if verbs == {"removes"} or (ours.is_container and verbs == {"changes"}):
            continue
        also = "also " * (ours.verb == theirs.verb)
        title = f"{other.label} {also}{theirs.verb} {ours.name}"
        evidence = (
            one.evidence(f"{ours.verb} {ours.name}", ours),
            other.evidence(f"{theirs.verb} {ours.name}", theirs),
        )
        yield symbol, _finding(one, other, symbol, "same", "medium", title, ours, evidence)


def _changed_under(user: _Side, editor: _Side, symbol: str) -> Iterator[tuple[str, Finding]]:
    use, edit = user.footprint.new_uses[symbol], editor.footprint.edits[symbol]
    harm = _HARM_TO_A_NEW_USE[edit.verb]
    evidence = (
        user.evidence(f"newly uses {edit.name}", use),
        editor.evidence(f"{edit.verb} {edit.name}", edit),
    )
    title = f"This newly uses {edit.name}, and {editor.as_named_in(user)} {edit.verb} that"
    yield user.label, _finding(user, editor, symbol, "uses", harm, title, use, evidence)
    title = f"This {edit.verb} {edit.name}, which {user.as_named_in(editor)} newly uses"
    yield editor.label, _finding(editor, user, symbol, "used", harm, title, edit, evidence)


def _finding(
    own: _Side,
    other: _Side,
    symbol: str,
    kind: str,
    priority: Priority,
    title: str,
    at: Edit | Use,
    evidence: tuple[Evidence, ...],
) -> Finding:
    repo = own.footprint.repo
    finding = Finding(
        id=finding_id(RULE, repo, kind, symbol, own.label, other.label),
        rule=RULE,
        priority=priority,
        title=title,
        repo=repo,
        path=at.path,
        start_line=at.line,
        end_line=at.line,
        evidence=evidence,
        symbol=symbol if symbol.startswith(f"{repo}:") else None,
    )
    seen_by_all = tuple(each for each in evidence if each.source == repo)
    task = with_task(
        msgspec.structs.replace(finding, evidence=seen_by_all),
        "Another open pull request bears on this code. Once one of the two has merged, "
        "rebase the other on it and keep what both intend.",
        ["Run the tests of both pull requests on the rebased branch."],
    ).task
    return msgspec.structs.replace(finding, task=task)
