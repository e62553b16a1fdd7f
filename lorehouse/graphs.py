"""Opens the code graph for a question: as indexed, at a commit, or on a working tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from connectors.git.repository import Checkout, Repository
from connectors.repos import origin_of
from lorehouse.memory.pairings import pairing_of
from warehouse.errors import InputError
from warehouse.graph.queries.graph import Graph
from warehouse.store.shared import is_shared_behind
from warehouse.store.snapshot import Snapshot, read
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.memory.place import Place
    from warehouse.graph.queries.impact import Impact

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Version:
    """Which state of which repositories a question is about."""

    repos: Sequence[str] | None = None  # Where names are looked up; None is everywhere.
    revision: str | None = None
    working_tree: bool = False
    checkout: Checkout | None = None  # Of the one repository in `repos`, if the asker has one.
    visible: Sequence[str] | None = None  # All that the asker may see; None is every source.


def version_of(place: "Place", visible: Sequence[str] | None = None) -> Version:
    """What a question is about by default: a paired worktree's files, else what is indexed."""
    is_paired = pairing_of(place.workspace, place.checkout) is not None
    return Version([place.repo], None, is_paired, place.checkout, visible)


def query_graph(workspace: Workspace, version: Version, question: Callable[[Graph], T]) -> T:
    return read(workspace, version.visible, lambda snapshot: question(_open(snapshot, version)))


def diff_impact(workspace: Workspace, head: Version, base: str, limit: int) -> "Impact":
    """The impact of what `head` has changed since it parted from `base`."""
    from warehouse.graph.queries.impact import impact_of_diff

    def compare(snapshot: Snapshot) -> "Impact":
        _, repository = _only_repository(snapshot, head)
        ends = [_commit(repository, each) for each in (base, head.revision or "HEAD")]
        fork = repository.lookup("merge-base", *ends)
        if not fork:
            raise InputError(f"{base} shares no history with this commit: is the clone shallow?")
        before = _open(snapshot, Version(head.repos, fork, checkout=head.checkout))
        return impact_of_diff(before, _open(snapshot, head), limit=limit)

    return read(workspace, head.visible, compare)


def _open(snapshot: Snapshot, version: Version) -> Graph:
    for name in version.repos or ():
        if name not in snapshot.repos:
            snapshot.workspace.settings().repo(name)
    behind = is_shared_behind(snapshot)
    if version.revision or version.working_tree:
        name, snapshot = _overlaid(snapshot, version)
        graph = Graph(snapshot, [name])
    else:
        graph = Graph(snapshot, version.repos)
    if behind:
        graph.notes.append("links between repositories are behind: run `lorehouse sync`")
    return graph


def _overlaid(snapshot: Snapshot, version: Version) -> tuple[str, Snapshot]:
    from connectors.git.working_tree import WorkingTree
    from warehouse.repos.overlay import graph_at

    name, repository = _only_repository(snapshot, version)
    if version.revision:
        commit = _commit(repository, version.revision)
        return name, graph_at(snapshot, name, repository.tree(commit), commit)
    if not version.checkout:
        raise InputError(f"there is no working tree here: run this inside a checkout of {name}")
    return name, graph_at(snapshot, name, WorkingTree(version.checkout), None)


def _only_repository(snapshot: Snapshot, version: Version) -> tuple[str, Repository]:
    settings = snapshot.workspace.settings()
    names = list(version.repos or settings.repos)
    if len(names) != 1:
        raise InputError("a revision or working tree is of one repository: name it with --repo")
    if version.checkout:
        return names[0], Repository(version.checkout.root)
    return names[0], origin_of(snapshot.workspace, names[0], settings.repo(names[0])).repository


def _commit(repository: Repository, revision: str) -> str:
    if commit := repository.resolve(revision):
        return commit
    raise InputError(f"{revision!r} names no commit in {repository.path}")
