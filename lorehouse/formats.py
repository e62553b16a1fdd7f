"""Whether this release can read all that a workspace stores."""

from contextlib import suppress

from warehouse.embeddings.store import VectorStore, sources_with_vectors
from warehouse.errors import DamagedError
from warehouse.search.directory import IndexDirectory
from warehouse.state import require_state_format
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace


def require_known_formats(workspace: Workspace) -> None:
    """Raises NewerFormatError. Call it before work that could discard what it does not know."""
    stores = [SourceStore(workspace, path.name) for path in workspace.store_dir.glob("*/")]
    for load in (
        *(each.published for each in stores),
        *(each.staged for each in stores),
        *(VectorStore(workspace, name).published for name in sources_with_vectors(workspace)),
        IndexDirectory(workspace.search_dir).exists,
    ):
        with suppress(DamagedError):
            load()
    require_state_format(workspace)
