"""Plans the tests of a CI build. The command line and the HTTP API both render this."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from connectors.git.changes import applied
from connectors.git.repository import Checkout, Repository
from connectors.repos import origin_of
from lorehouse.selecting import select_tests
from warehouse.errors import InputError, LorehouseError
from warehouse.selection.fitting import Suite
from warehouse.selection.formats import Project, Runner
from warehouse.selection.model import Selection
from warehouse.selection.nesting import holds, path_of
from warehouse.selection.ordering import Past, Record
from warehouse.selection.plans import Plan, make_plan
from warehouse.store.snapshot import Snapshot, read
from warehouse.workspace import Workspace

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Change:
    """What is being tested. With neither `head` nor `diff`, it is the checkout's files."""

    repo: str
    base: str | None = None  # Without one, every test runs.
    why_no_base: str = "there is no base to compare with"
    head: str | None = None
    diff: str | None = None  # From `base`.
    checkout: Checkout | None = None
    visible: Sequence[str] | None = None  # All that the asker may see; None is every source.
    coverage: bool = True

    def between(self, base: str, head: str) -> "Change":
        return replace(self, base=base, head=head, diff=None)

    def without_coverage(self) -> "Change":
        return replace(self, coverage=False)


@dataclass(frozen=True, slots=True)
class Running:
    """How the tests will be run. Paths are from the repository's root."""

    runner: Runner | None = None
    folder: str = "."
    within: Sequence[str] = ()
    shards: int = 1
    budget: float | None = None


def plan_tests(workspace: Workspace, change: Change, running: Running) -> Plan:
    selection = choose(workspace, change)
    is_cut = running.shards > 1 or running.budget is not None
    has_list = bool(selection.tests) or (selection.all and is_cut)
    records = _records(workspace, change) if has_list else []
    suite = None
    if running.runner or is_cut:
        files = files_after(workspace, change, selection)
        if files and not any(holds(running.folder, path) for path in files):
            raise InputError(f"{change.repo} has no files in the folder {running.folder!r}")
        recorded = frozenset(path_of(each.id) for each in records)
        folder = running.folder if running.runner else "."
        suite = Suite(Project(files, folder), running.runner, running.within, recorded)
    return make_plan(selection, suite, Past(records), shards=running.shards, budget=running.budget)


def choose(workspace: Workspace, change: Change) -> Selection:
    if change.base is None:
        return Selection(all=True, reason=change.why_no_base)
    return select_tests(
        workspace,
        change.repo,
        base=change.base,
        head=change.head,
        diff=change.diff,
        checkout=change.checkout,
        visible=change.visible,
        coverage=change.coverage,
    )


def files_after(workspace: Workspace, change: Change, selection: Selection) -> frozenset[str]:
    """Empty if they cannot be known, and then the suite cannot be divided."""
    repository = repository_of(workspace, change)
    if change.diff is not None:
        try:
            return _files_with_diff(repository, selection.base or change.base or "", change.diff)
        except LorehouseError:
            if selection.all:  # As when this side lacks the base.
                return frozenset()
            raise
    if change.checkout and not change.head:
        listing = repository.read("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        root = change.checkout.root
        return frozenset(each for each in _paths(listing) if (root / each).exists())
    commit = repository.resolve(change.head or "HEAD")
    return _files_in(repository, commit) if commit else frozenset()


def repository_of(workspace: Workspace, change: Change) -> Repository:
    if change.checkout:
        return Repository(change.checkout.root)
    return origin_of(workspace, change.repo, workspace.settings().repo(change.repo)).repository


def read_builds(
    workspace: Workspace, change: Change, question: Callable[[Snapshot], T]
) -> T | None:
    """None if the asker can see no source of builds for the repository."""
    about = workspace.settings().services_about([change.repo])
    sources = [name for name in about if change.visible is None or name in change.visible]
    return read(workspace, [change.repo, *sources], question) if sources else None


def _records(workspace: Workspace, change: Change) -> list[Record]:
    def ask(snapshot: Snapshot) -> list[Record]:
        from warehouse.builds.history import histories

        return [
            Record(test, each.seconds, max(each.failures - each.flakes, 0) / max(each.runs, 1))
            for test, each in histories(snapshot, change.repo).items()
        ]

    return read_builds(workspace, change, ask) or []


def _files_with_diff(repository: Repository, base: str, diff: str) -> frozenset[str]:
    if not diff.strip():
        return _files_in(repository, base)
    with applied(repository, base, diff) as (scratch, tree):
        return _files_in(scratch, tree)


def _files_in(repository: Repository, tree: str) -> frozenset[str]:
    return frozenset(_paths(repository.read("ls-tree", "-rz", "--name-only", tree)))


def _paths(listing: bytes) -> list[str]:
    return [os.fsdecode(name) for name in listing.split(b"\0") if name]
