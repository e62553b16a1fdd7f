"""`[embeddings]`: search by meaning."""

from typing import Annotated, Literal

import msgspec

from warehouse.settings.section import Section


class EmbeddingSettings(Section, frozen=True):
    enabled: bool = True
    # A name on the Hugging Face hub, or a folder.
    model: Annotated[str, msgspec.Meta(min_length=1)] = "Xenova/all-MiniLM-L6-v2"
    pooling: Literal["mean", "cls"] = "mean"
    question_prefix: str = ""
    passage_prefix: str = ""
    # The cosine that the model gives to texts with nothing in common.
    baseline: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0
