"""What has changed since a task began, the tests that would notice, and the notes it outdated."""

from collections.abc import Sequence

from lorehouse.graphs import Version, diff_impact
from lorehouse.memory.place import Place
from lorehouse.memory.shelves import shelf_of
from lorehouse.memory.status import outdated_by
from lorehouse.selecting import select_tests
from lorehouse.tasks.model import Build, Outdated
from lorehouse.tasks.text import abridged
from warehouse.errors import NotIndexedError
from warehouse.store.source import SourceStore

_MOST_TESTS = 50


def current_commit(place: Place) -> str:
    if place.checkout:
        if place.checkout.head:
            return place.checkout.head
        raise NotIndexedError("a task starts from a commit, and this checkout has none yet")
    manifest = SourceStore(place.workspace, place.repo).published()
    if not manifest or not manifest.commit:
        raise NotIndexedError(f"{place.repo} is not indexed yet: run `lorehouse sync`")
    return manifest.commit


def build_since(place: Place, base: str, visible: Sequence[str] | None, notes: list[str]) -> Build:
    workspace, checkout = place.workspace, place.checkout
    head = None if checkout else current_commit(place)
    version = Version([place.repo], head, bool(checkout), checkout, visible)
    impact = diff_impact(workspace, version, base, 1)
    selection = select_tests(
        workspace, place.repo, base=base, head=head, checkout=checkout, visible=visible
    )
    if not checkout:
        notes.append("there is no working tree here, so only work that has been synced is seen")
    inside = shelf_of(place).code_folder  # Then the task's own record is among the changes.
    return Build(
        changed=tuple(f"{each.path}#{each.key}".rstrip("#") for each in impact.symbols),
        removed=tuple(f"{each.path}#{each.key}".rstrip("#") for each in impact.removed),
        other_files=tuple(
            x for x in impact.other_files if not (inside and x.startswith(f"{inside}/"))
        ),
        tests=tuple(test.id for test in selection.tests[:_MOST_TESTS]),
        more_tests=max(0, len(selection.tests) - _MOST_TESTS),
        all_tests=(selection.reason or "the change reaches them all") if selection.all else None,
    )


def outdated_since(place: Place, base: str) -> tuple[Outdated, ...]:
    found = outdated_by(place, base)
    facts = (Outdated(x.id, x.state, abridged(x.text, 200), x.reason or "") for x in found.facts)
    overviews = (
        Outdated(f"{x.folder or '.'}/", x.state, "its overview", x.reason or "")
        for x in found.overviews
    )
    return (*facts, *overviews)
