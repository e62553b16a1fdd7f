"""What the connector of a service offers. Each is the module `connectors.<kind>.source`."""

from collections.abc import Mapping
from importlib import import_module
from typing import Protocol, cast

from warehouse.progress import Progress
from warehouse.settings import SourceSettings
from warehouse.store.source import SourceStore


class Connector(Protocol):
    def probe(self, settings: SourceSettings) -> str:
        """Say what is reachable with these settings, or raise why nothing is."""

    def has_news(self, store: SourceStore) -> bool:
        """A cheap look, which spares a source that has not changed a run of Dagster."""

    def pull(self, store: SourceStore, progress: Progress) -> Mapping[str, int]:
        """Publish what is new, in batches, and return counts. The caller holds the lock."""


def connector_of(settings: SourceSettings) -> Connector:
    """Imported only now, since a service's client takes long to load."""
    return cast(Connector, import_module(f"connectors.{settings.kind}.source"))
