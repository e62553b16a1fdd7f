"""What has changed since a task began, and the tests that would notice."""

from collections.abc import Sequence

from lorehouse.graphs import Version, diff_impact
from lorehouse.memory.place import Place
from lorehouse.selecting import select_tests
from lorehouse.tasks.model import Build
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
    return Build(
        changed=tuple(f"{each.path}#{each.key}".rstrip("#") for each in impact.symbols),
        removed=tuple(f"{each.path}#{each.key}".rstrip("#") for each in impact.removed),
        other_files=tuple(impact.other_files),
        tests=tuple(test.id for test in selection.tests[:_MOST_TESTS]),
        more_tests=max(0, len(selection.tests) - _MOST_TESTS),
        all_tests=(selection.reason or "the change reaches them all") if selection.all else None,
    )
