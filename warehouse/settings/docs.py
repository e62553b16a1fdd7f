"""A source of documents in a local folder."""

from warehouse.settings.sources import ServiceSettings


class DocsSettings(ServiceSettings, frozen=True, tag="docs"):
    pass
