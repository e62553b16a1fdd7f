"""`[embeddings]`: search by meaning."""

from warehouse.settings.section import Section


class EmbeddingSettings(Section, frozen=True):
    enabled: bool = True
    model: str = "Xenova/all-MiniLM-L6-v2"  # A name on the Hugging Face hub, or a folder.
