"""`[embeddings]`: search by meaning."""

from typing import Annotated, Literal

import msgspec

from warehouse.settings.section import Section


class EmbeddingSettings(Section, frozen=True):
    """[Search](search.md) by meaning."""

    enabled: bool = True
    """With `false`, nothing is downloaded, computed or used."""
    model: Annotated[str, msgspec.Meta(min_length=1)] = "Xenova/all-MiniLM-L6-v2"
    """A name on the Hugging Face hub, or a folder, absolute or relative to the workspace."""
    pooling: Literal["mean", "cls"] = "mean"
    """As the model's card says."""
    question_prefix: str = ""
    """For a model that expects one before each question, such as `"query: "`."""
    passage_prefix: str = ""
    """For a model that expects one before each passage."""
    baseline: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0
    """The cosine that the model gives to unrelated texts. Raise it if `ask` never declines."""
