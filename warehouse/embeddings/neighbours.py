"""The chunks in scope that mean most nearly what a question does."""

from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from warehouse.embeddings.model import LoadModel, Model
from warehouse.embeddings.store import Embedded, VectorStore
from warehouse.embeddings.texts import plain_words
from warehouse.errors import DamagedError, LorehouseError, one_line
from warehouse.search.reader import Place
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from warehouse.embeddings.vectors import Vectors

NEIGHBOURS = 100

_in_memory: dict[Path, "Vectors"] = {}
_loading = Lock()


@dataclass(frozen=True, slots=True)
class Neighbours:
    """Vectors may lag, so a place counts only if a reader holds that version of its file."""

    similarities: dict[Place, float] = field(default_factory=dict)
    finished_files: dict[str, frozenset[int]] = field(default_factory=dict)  # By source.
    finished_versions: dict[str, str] = field(default_factory=dict)  # Those that lack no vector.
    notes: list[str] = field(default_factory=list)


def neighbours_of(
    workspace: Workspace, text: str, codes: dict[str, str], load_model: LoadModel
) -> Neighbours:
    """`codes` names the sources to search, each with the code that cut it into chunks."""
    found = Neighbours()
    settings = workspace.settings().embeddings
    words = plain_words(text)
    questions: dict[Model, NDArray[np.float32]] = {}
    for source, code in codes.items() if settings.enabled and words else ():
        store = VectorStore(workspace, source)
        try:
            embedded = store.published()
            if not embedded or (embedded.model.settings, embedded.code) != (settings, code):
                continue
            vectors = _vectors(store, embedded)
            model = vectors.embedded.model
            if not model.is_unchanged():
                raise LorehouseError("the model's files have changed: run `lorehouse sync --embed`")
            if model not in questions:
                questions[model] = load_model(model)(settings.question_prefix + words)
        except (LorehouseError, OSError) as error:
            found.notes.append(f"{source} was searched by words alone: {one_line(error)}")
            continue
        for place, cosine in vectors.nearest(questions[model], NEIGHBOURS).items():
            found.similarities[place] = (cosine - settings.baseline) / (1 - settings.baseline)
        found.finished_files[source] = vectors.finished_files
        if vectors.embedded.done == vectors.embedded.places.rows:
            found.finished_versions[source] = vectors.embedded.version
    return found


def _vectors(store: VectorStore, embedded: Embedded) -> "Vectors":
    from warehouse.embeddings.vectors import Vectors  # Without vectors, nobody pays for numpy.

    with _loading:
        while not (held := _in_memory.get(store.folder)) or held.embedded != embedded:
            for removed in [folder for folder in _in_memory if not folder.exists()]:
                del _in_memory[removed]
            try:
                _in_memory[store.folder] = Vectors(store, embedded)
            except DamagedError:
                newer = store.published()
                if not newer or newer == embedded:
                    raise
                embedded = newer
        return held
