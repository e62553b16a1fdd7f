"""What the warehouse knows of an embedding model. A connector finds it and runs it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from warehouse.settings.embeddings import EmbeddingSettings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Embed = Callable[[str], "NDArray[np.float32]"]  # Gives a unit vector, in any thread.


class ModelFile(msgspec.Struct, frozen=True):
    path: str
    size: int
    modified_ns: int

    @classmethod
    def at(cls, path: str) -> "ModelFile":
        found = Path(path).stat()
        return cls(path, found.st_size, found.st_mtime_ns)

    def is_unchanged(self) -> bool:
        try:
            return self == self.at(self.path)
        except OSError:
            return False


class Model(msgspec.Struct, frozen=True):
    """A model on this disk, so that a question need not look for it."""

    settings: EmbeddingSettings
    weights: ModelFile
    tokenizer: ModelFile
    digest: str  # Models with the same digest give the same vectors.

    def is_unchanged(self) -> bool:
        return self.weights.is_unchanged() and self.tokenizer.is_unchanged()


LoadModel = Callable[[Model], Embed]  # Raises LorehouseError.
