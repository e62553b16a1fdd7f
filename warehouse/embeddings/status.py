"""How far a source's vectors have come. Cheap: it reads manifests alone."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from warehouse.embeddings.store import VectorStore
from warehouse.errors import DamagedError
from warehouse.formats import NewerFormatError
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

_PAUSE_AFTER_FAILURE = timedelta(minutes=10)


@dataclass(frozen=True, slots=True)
class EmbeddingStatus:
    state: Literal["ready", "behind", "not embedded", "failed", "damaged", "off"]
    model: str
    embedded: int = 0  # Chunks, as of the version that was last worked on.
    chunks: int = 0
    error: str | None = None

    def describe(self) -> str:
        if self.state == "ready":
            return f"ready, by {self.model}"
        if self.state == "off":
            return "off; search is by words alone"
        extent = "search is by words alone"
        if self.embedded == self.chunks > 0:
            extent = "changed files are searched by words alone"
        elif self.embedded:
            extent = f"{self.embedded:,} of {self.chunks:,} chunks are searched by meaning too"
        if self.error:
            return f"{self.error}; {extent}"
        return f"{self.state}; {extent} (`lorehouse serve` or `sync --embed` computes them)"


def embedding_status(workspace: Workspace, source: str) -> EmbeddingStatus:
    settings = workspace.settings().embeddings
    if not settings.enabled:
        return EmbeddingStatus("off", settings.model)
    store = VectorStore(workspace, source)
    try:
        embedded, manifest = store.published(), SourceStore(workspace, source).published()
    except NewerFormatError as error:
        return EmbeddingStatus("failed", settings.model, error=str(error))
    except DamagedError as error:
        return EmbeddingStatus("damaged", settings.model, error=str(error))
    if embedded and not (embedded.model.settings == settings and embedded.model.is_unchanged()):
        embedded = None
    done, chunks = (embedded.done, embedded.places.rows) if embedded else (0, 0)
    if embedded and manifest and embedded.version == manifest.version and done == chunks:
        return EmbeddingStatus("ready", settings.model, done, chunks)
    if (failure := store.last_failure()) and failure.settings == settings:
        return EmbeddingStatus("failed", settings.model, done, chunks, failure.message)
    return EmbeddingStatus("behind" if embedded else "not embedded", settings.model, done, chunks)


def needs_embedding(workspace: Workspace, source: str) -> bool:
    """Whether a background run is due. After a failure, the next waits for a while."""
    try:
        if not SourceStore(workspace, source).published():
            return False
    except DamagedError:
        return False  # The source's own sync reports it.
    if embedding_status(workspace, source).state in ("ready", "off"):
        return False
    failure = VectorStore(workspace, source).last_failure()
    if not failure or failure.settings != workspace.settings().embeddings:
        return True
    return datetime.now(UTC) - failure.at >= _PAUSE_AFTER_FAILURE
