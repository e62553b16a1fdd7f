"""Plans the tests of a CI build. The command line and the HTTP API both render this."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import NamedTuple, TypeVar

from connectors.git.changes import applied
from connectors.git.repository import Checkout, Repository
from connectors.repos import origin_of
from lorehouse.selecting import select_tests
from warehouse.errors import InputError, LorehouseError
from warehouse.selection.fitting import Suite
from warehouse.selection.formats import RUNNERS, Project, Runner
from warehouse.selection.model import Selection
from warehouse.selection.nesting import holds, path_of
from warehouse.selection.ordering import Past, Record
from warehouse.selection.plans import Plan, make_plan
from warehouse.selection.savings import keep_saving, saving_of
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
    without: Sequence[str] = ()
    shards: int = 1
    budget: float | None = None
    has_usual_settings: bool = True  # False if the command names a file of its own.
    will_run: bool = False  # Whether a runner gets the list, so that time is really saved.


class Files(NamedTuple):
    paths: frozenset[str]
    texts: dict[str, str]


def plan_tests(workspace: Workspace, change: Change, running: Running) -> Plan:
    selection = choose(workspace, change)
    is_cut = running.shards > 1 or running.budget is not None
    has_list = bool(selection.tests) or (selection.all and is_cut)
    records = _records(workspace, change) if has_list else []
    recorded = frozenset(path_of(each.id) for each in records)
    needs_files = running.runner or running.without or is_cut
    suite = _suite(workspace, change, selection, running, recorded) if needs_files else None
    plan = make_plan(selection, suite, Past(records), shards=running.shards, budget=running.budget)
    if running.will_run and suite:
        with suppress(LorehouseError, OSError):  # Selecting must not fail for this record.
            timed = records if has_list else _records(workspace, change)
            saving = saving_of(change.repo, plan, suite, timed)
            name = _name_of(workspace, change, running, selection)
            keep_saving(workspace, name, saving, _build_sources(workspace, change))
    return plan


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


def files_after(
    workspace: Workspace, change: Change, selection: Selection, to_read: Sequence[str] = ()
) -> Files:
    """No paths if they cannot be known, and then the suite cannot be divided."""
    repository = repository_of(workspace, change)
    if change.diff is None and change.checkout and not change.head:
        listing = repository.read("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        root = change.checkout.root
        paths = frozenset(each for each in _paths(listing) if (root / each).exists())
        texts = {x: (root / x).read_text(errors="replace") for x in to_read if x in paths}
        return Files(paths, texts)
    try:
        if change.diff is None:
            return _files_in(repository, change.head or "HEAD", to_read)
        with applied(repository, selection.base or change.base or "", change.diff) as after:
            return _files_in(*after, to_read)
    except LorehouseError:
        if selection.all:  # As when this side lacks the base.
            return Files(frozenset(), {})
        raise


def repository_of(workspace: Workspace, change: Change) -> Repository:
    if change.checkout:
        return Repository(change.checkout.root)
    return origin_of(workspace, change.repo, workspace.settings().repo(change.repo)).repository


def read_builds(
    workspace: Workspace, change: Change, question: Callable[[Snapshot], T]
) -> T | None:
    """None if the asker can see no source of builds for the repository."""
    sources = _build_sources(workspace, change)
    return read(workspace, [change.repo, *sources], question) if sources else None


def _build_sources(workspace: Workspace, change: Change) -> list[str]:
    about = workspace.settings().services_about([change.repo])
    return [name for name in about if change.visible is None or name in change.visible]


def _name_of(workspace: Workspace, change: Change, running: Running, selection: Selection) -> str:
    """The same for every shard and retry of one command on one change."""
    head = change.diff
    if head is None:
        head = repository_of(workspace, change).resolve(change.head or "HEAD")
    command = (running.runner and running.runner.name, running.folder, *running.within)
    tests = sorted(test.id for test in selection.tests)
    return sha256(ascii((change.repo, selection.base, head, command, tests)).encode()).hexdigest()


def _records(workspace: Workspace, change: Change) -> list[Record]:
    def ask(snapshot: Snapshot) -> list[Record]:
        from warehouse.builds.history import histories

        return [
            Record(test, each.seconds, max(each.failures - each.flakes, 0) / max(each.runs, 1))
            for test, each in histories(snapshot, change.repo).items()
        ]

    return read_builds(workspace, change, ask) or []


def _suite(
    workspace: Workspace,
    change: Change,
    selection: Selection,
    running: Running,
    recorded: frozenset[str],
) -> Suite:
    from warehouse.selection.pytest_settings import as_configured, settings_paths

    folder = running.folder if running.runner else "."
    is_configured = running.runner is RUNNERS["pytest"] and running.has_usual_settings
    files = files_after(workspace, change, selection, settings_paths(folder) * is_configured)
    if files.paths and not any(holds(folder, path) for path in files.paths):
        raise InputError(f"{change.repo} has no files in the folder {folder!r}")
    project = Project(files.paths, folder)
    suite = Suite(project, running.runner, running.within, running.without, recorded)
    return as_configured(suite, files.texts)


def _files_in(repository: Repository, tree: str, to_read: Sequence[str]) -> Files:
    listing = repository.read("ls-tree", "-rz", "--name-only", "--end-of-options", tree)
    paths = frozenset(_paths(listing))
    blobs = {x: repository.read("cat-file", "blob", f"{tree}:{x}") for x in to_read if x in paths}
    return Files(paths, {path: blob.decode(errors="replace") for path, blob in blobs.items()})


def _paths(listing: bytes) -> list[str]:
    return [os.fsdecode(name) for name in listing.split(b"\0") if name]
