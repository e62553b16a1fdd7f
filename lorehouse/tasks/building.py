"""What has changed since a task began, the tests that would notice, and the notes it outdated."""

from collections.abc import Sequence

from connectors.git.repository import Repository
from connectors.git.working_tree import WorkingTree
from lorehouse.graphs import Version, diff_impact
from lorehouse.memory.place import Place
from lorehouse.memory.shelves import shelf_of
from lorehouse.memory.status import outdated_by
from lorehouse.selecting import select_tests
from lorehouse.tasks.model import Build, Outdated, Task
from lorehouse.tasks.text import abridged
from warehouse.errors import NotIndexedError
from warehouse.graph.queries.graph import Symbol
from warehouse.repos.tree import Tree
from warehouse.store.source import SourceStore

_MOST_TESTS = 50
_MOST_EARLIER_EDITS = 200


def current_commit(place: Place) -> str:
    if place.checkout:
        if place.checkout.head:
            return place.checkout.head
        raise NotIndexedError("a task starts from a commit, and this checkout has none yet")
    manifest = SourceStore(place.workspace, place.repo).published()
    if not manifest or not manifest.commit:
        raise NotIndexedError(f"{place.repo} is not indexed yet: run `lorehouse sync`")
    return manifest.commit


def uncommitted_edits(place: Place) -> dict[str, str]:
    """Each file's blob id, which is "" if it has been deleted."""
    if not place.checkout:
        return {}
    committed = Repository(place.checkout.root).tree(current_commit(place))
    old, new = _blobs(committed), _blobs(WorkingTree(place.checkout))
    paths = sorted({path for path, _ in old.items() ^ new.items()})
    return {path: new.get(path, "") for path in paths[:_MOST_EARLIER_EDITS]}


def build_since(place: Place, task: Task, visible: Sequence[str] | None, notes: list[str]) -> Build:
    """The tests are for all that differs from the task's base, since any of it may break them."""
    workspace, checkout = place.workspace, place.checkout
    head = None if checkout else current_commit(place)
    version = Version([place.repo], head, bool(checkout), checkout, visible)
    impact = diff_impact(workspace, version, task.base, 1)
    selection = select_tests(
        workspace, place.repo, base=task.base, head=head, checkout=checkout, visible=visible
    )
    if not checkout:
        notes.append("there is no working tree here, so only work that has been synced is seen")
    untouched = _untouched(place, task)
    if any(each.path in untouched for each in (*impact.symbols, *impact.removed)):
        notes.append("the tests also cover edits that were made before this task began")
    inside = shelf_of(place).code_folder  # Then the task's own record is among the changes.

    def is_its_own(path: str) -> bool:
        return path not in untouched and not (inside and path.startswith(f"{inside}/"))

    def named(symbols: Sequence[Symbol]) -> tuple[str, ...]:
        return tuple(
            f"{x.path}#{x.key}" if x.key else x.path for x in symbols if is_its_own(x.path)
        )

    return Build(
        changed=named(impact.symbols),
        removed=named(impact.removed),
        other_files=tuple(filter(is_its_own, impact.other_files)),
        tests=tuple(test.id for test in selection.tests[:_MOST_TESTS]),
        more_tests=max(0, len(selection.tests) - _MOST_TESTS),
        all_tests=(selection.reason or "the change reaches them all") if selection.all else None,
    )


def outdated_since(place: Place, task: Task) -> tuple[Outdated, ...]:
    found = outdated_by(place, task.base, _untouched(place, task))
    facts = (Outdated(x.id, x.state, abridged(x.text, 200), x.reason or "") for x in found.facts)
    overviews = (
        Outdated(f"{x.folder or '.'}/", x.state, "its overview", x.reason or "")
        for x in found.overviews
    )
    return (*facts, *overviews)


def _untouched(place: Place, task: Task) -> set[str]:
    """The files that were edited before the task began, and not since."""
    if not place.checkout or not task.earlier_edits:
        return set()
    now = _blobs(WorkingTree(place.checkout))
    return {path for path, blob in task.earlier_edits.items() if now.get(path, "") == blob}


def _blobs(tree: Tree) -> dict[str, str]:
    return {entry.path: entry.blob for entry in tree.entries()}
