"""Checks open pull requests against each other. A footprint is worked out once for its commits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec

from connectors.git.pull_heads import PullHeads
from connectors.github.conversation import PullRequest, open_pulls
from lorehouse.review.changes import query_change
from lorehouse.review.github.target import Target
from warehouse.disk import read_or_none, write_atomically
from warehouse.errors import LorehouseError
from warehouse.findings.model import Finding
from warehouse.findings.reviews import drop_review
from warehouse.review.pairs import Clashes, Footprint, clashes, footprint_of


class Neighbours(msgspec.Struct):
    findings: list[Finding] = []
    order: list[int] = []  # Of this one and those that it clashes with. Empty without any.
    reasons: list[str] = []
    notes: list[str] = []
    failures: list[str] = []  # They may name what a pull request's readers must not see.


class Queued(msgspec.Struct, frozen=True):
    number: int
    title: str
    url: str
    reasons: list[str]  # Empty if it could merge at any time.


class MergeOrder(msgspec.Struct, frozen=True):
    base: str
    order: list[Queued]
    cycles: list[list[int]]  # Each waits for the others.


class MergeOrders(msgspec.Struct):
    branches: list[MergeOrder] = []
    notes: list[str] = []


class _Cached(msgspec.Struct, frozen=True):
    key: str
    footprint: Footprint


def neighbours_of(
    target: Target,
    heads: PullHeads,
    pull: PullRequest,
    base: str,
    head: str,
    opened: Sequence[PullRequest],
) -> Neighbours:
    if not (most := target.settings.review.compared_pulls):
        return Neighbours()
    beside = (x for x in opened if x.base.ref == pull.base.ref)
    others, near = [each for each in beside if each.number != pull.number], Neighbours()
    if len(others) > most:
        near.notes.append(f"it was compared with {most} of {len(others)} other pull requests")
    footprints, failures = _footprints(target, heads, base, others[:most])
    near.failures = [f"#{number} was not compared: {why}" for number, why in failures.items()]
    near.notes += [f"{_label(number)} could not be compared with it" for number in failures]
    for number in heads.stacked_with(head):  # Shared commits are no clash.
        footprints.pop(number, None)
    if not footprints:
        return near
    own = {pull.number: _footprint(target, heads, pull.number, base, head)}
    label = _label(pull.number)
    rivals = {n: x for n, x in footprints.items() if _clashes(own | {n: x}).findings[label]}
    if rivals:
        found = _clashes(own | rivals)
        near.findings, near.order = found.findings[label], [_number(x.label) for x in found.order]
        near.reasons = [f"{step.label}: {each}" for step in found.order for each in step.reasons]
        near.reasons += [f"{' and '.join(each)} wait for each other" for each in found.cycles]
    return near


def merge_orders(target: Target) -> MergeOrders:
    """Of every open pull request, for each branch that some are for."""
    with target.client() as github, target.lock():
        by_base, found = defaultdict(list), MergeOrders()
        for each in open_pulls(github):
            by_base[each.base.ref].append(each)
        for name, pulls in sorted(by_base.items()):
            found.branches.append(_merge_order(target, name, pulls, found.notes))
    return found


def forget(target: Target, number: int) -> None:
    drop_review(target.place.workspace, target.place.repo, number)
    _file(target, number).unlink(missing_ok=True)


def _merge_order(
    target: Target, name: str, pulls: Sequence[PullRequest], notes: list[str]
) -> MergeOrder:
    heads = target.heads(pulls[0])
    footprints, failures = _footprints(target, heads, heads.branch(name), pulls)
    notes += [f"#{number} is left out: {why}" for number, why in failures.items()]
    by_number = {each.number: each for each in pulls}
    inside = {n: sorted(heads.inside(n).intersection(footprints)) for n in footprints}
    found = _clashes({n: each for n, each in footprints.items() if not inside[n]})
    reasons = {_number(each.label): each.reasons for each in found.order}
    for number in sorted(filter(inside.get, inside), key=lambda each: len(inside[each])):
        reasons[number] = [f"it is built on {_label(each)}" for each in inside[number]]
    order = [Queued(n, by_number[n].title, by_number[n].html_url, x) for n, x in reasons.items()]
    return MergeOrder(name, order, [[*map(_number, each)] for each in found.cycles])


def _footprints(
    target: Target, heads: PullHeads, base: str, pulls: Sequence[PullRequest]
) -> tuple[dict[int, Footprint], dict[int, str]]:
    """With why any has none. One broken pull request must not stop the review of the rest."""
    found, failures = {}, {}
    for each in pulls:
        try:
            head = heads.head(each.number, each.head.sha)
            found[each.number] = _footprint(target, heads, each.number, base, head)
        except LorehouseError as error:
            failures[each.number] = str(error)
    return found, failures


def _footprint(target: Target, heads: PullHeads, number: int, base: str, head: str) -> Footprint:
    place, repository, file = target.place, heads.repository, _file(target, number)
    key = f"{version('lorehouse')} {repository.lookup('merge-base', base, head)} {head}"
    if (cached := read_or_none(file, _Cached)) and cached.key == key:
        return cached.footprint
    found = query_change(place, base, head, [place.repo], footprint_of, repository=repository)
    write_atomically(file, msgspec.json.encode(_Cached(key, found)))
    return found


def _clashes(footprints: Mapping[int, Footprint]) -> Clashes:
    return clashes({_label(number): each for number, each in footprints.items()})


def _label(number: int) -> str:
    return f"PR {number}"


def _number(label: str) -> int:
    return int(label.removeprefix("PR "))


def _file(target: Target, number: int) -> Path:
    return target.folder / f"footprint-{number}.json"
