"""A source's tables and mirror. Neither is given up unless its origin can send it again."""

from collections.abc import Iterable
from contextlib import suppress

from connectors.git.mirror import delete_mirror
from connectors.git.repository import Repository
from lorehouse.doctor.origins import ask_origin
from lorehouse.sources import discard_stored
from warehouse.aside import move_aside
from warehouse.errors import DamagedError, LorehouseError, finds_damage, one_line
from warehouse.store.batches import salvage
from warehouse.store.manifest import Manifest, verify_segment
from warehouse.store.shared import SHARED
from warehouse.store.source import SourceStore
from warehouse.store.spares import KINDS_WITH_SPARES
from warehouse.workspace import Workspace

_KINDS_KEPT_WHOLE_ELSEWHERE = frozenset({"repo", "docs", "drive", "memory"})


def verify_store(store: SourceStore) -> int:
    """Returns the number of its files."""
    count = _verify(store, (store.published(), store.staged()))
    store.spares.verify()
    return count


def verify_mirror(workspace: Workspace, name: str) -> str:
    mirror = workspace.mirror_dir(name)
    with SourceStore(workspace, name).lock():  # A fetch may be replacing it.
        if mirror.exists() and not Repository(mirror).is_intact():
            raise DamagedError(f"{mirror} is damaged: run `lorehouse doctor --repair`")
    return "objects verified"


def mend_mirror(workspace: Workspace, name: str) -> str | None:
    if not finds_damage(lambda: verify_mirror(workspace, name)):
        return None
    _require_origin(workspace, name)
    store = SourceStore(workspace, name)
    with store.lock():
        store.record_failure("its mirror was damaged, and is to be fetched again")
        delete_mirror(workspace.mirror_dir(name))
    return "discarded, to be fetched again"


def mend_store(store: SourceStore) -> str | None:
    with store.lock():
        if not finds_damage(lambda: verify_store(store)):
            return None
        if store.name == SHARED:
            store.delete()
            return "discarded, to be linked again"
        kind = store.workspace.settings().source(store.name).kind
        if kind in KINDS_WITH_SPARES:
            return _mend_from_spares(store)
        if not finds_damage(lambda: _verify(store, [store.published()])):
            store.unstage()
            return "a half-built version was discarded"
        _require_origin(store.workspace, store.name)
        return _give_up(store, kind)


def drop_leftover(store: SourceStore) -> str:
    """Of a source that the settings no longer name, perhaps by a slip of the hand."""
    outcome = "deleted, as it is not in the settings"
    with store.lock():
        if store.folder.exists() and _kind_stored(store) not in _KINDS_KEPT_WHOLE_ELSEWHERE:
            aside = move_aside(store.workspace, store.name, store.folder)
            outcome = f"moved to {aside}, as it is not in the settings"
        discard_stored(store.workspace, store.name)
    return outcome


def _give_up(store: SourceStore, kind: str) -> str:
    if kind == "repo":
        store.delete()
        return "discarded, to be built again from git"
    if kind in _KINDS_KEPT_WHOLE_ELSEWHERE:
        store.delete()  # No copy stays, since a document may have to be erased later.
        return "discarded, to be read again from its origin"
    store.withhold("some of its tables were damaged, and are to be fetched again")
    aside = salvage(store)
    return f"to be fetched again; rows that the service no longer has are only in {aside}"


def _mend_from_spares(store: SourceStore) -> str:
    if not finds_damage(store.published) or store.restore_manifest():
        if manifest := store.published():
            store.spares.exchange(manifest)
        if not finds_damage(lambda: _verify(store, [manifest])):
            store.spares.renew(manifest)
            return "mended from the second copy, and nothing is lost"
    aside = salvage(store)
    return f"builds are lost, as both copies were damaged; the files are in {aside}"


def _require_origin(workspace: Workspace, name: str) -> None:
    try:
        ask_origin(workspace, name)
    except LorehouseError as error:
        reason = one_line(error)
        raise LorehouseError(f"left as it is, since it could not be fetched ({reason})") from None


def _kind_stored(store: SourceStore) -> str | None:
    with suppress(DamagedError):
        manifest = store.published()
        return manifest.kind if manifest else "repo"
    return None


def _verify(store: SourceStore, manifests: Iterable[Manifest | None]) -> int:
    segments = {x.file: x for manifest in manifests if manifest for x in manifest.segments()}
    for segment in segments.values():
        verify_segment(store.data_dir, segment)
    return len(segments)
