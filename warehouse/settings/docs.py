"""A source of documents in a local folder."""

from warehouse.settings.sources import ServiceSettings


class DocsSettings(ServiceSettings, frozen=True, tag="docs"):
    """A local folder of [documents](documents.md)."""

    location: str
    """The folder's absolute path."""
    web_url: str | None = None
    """Where the folder is also served. Without it, links are `file:`."""
