"""The tables that span sources, which have a manifest of their own."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from warehouse.store.manifest import Manifest
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from warehouse.store.snapshot import Snapshot

SHARED = "_shared"  # No source's name starts with an underscore.


def shared_store(workspace: Workspace) -> SourceStore:
    return SourceStore(workspace, SHARED)


def source_versions(manifests: Mapping[str, Manifest]) -> dict[str, str]:
    """What the shared tables should be made from. A lone source has nothing to link to."""
    versions = {
        name: manifest.version for name, manifest in manifests.items() if manifest.kind == "repo"
    }
    return versions if len(versions) > 1 else {}


def is_shared_behind(snapshot: "Snapshot") -> bool:
    made_from = snapshot.shared.inputs if snapshot.shared else {}
    return not source_versions(snapshot.manifests).items() <= made_from.items()
