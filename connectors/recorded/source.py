"""`record` writes this source itself, so there is nothing to fetch."""

from warehouse.progress import Progress
from warehouse.settings.sources import RecordedSettings
from warehouse.store.batches import committing
from warehouse.store.source import SourceStore


def probe(settings: RecordedSettings) -> str:
    return "filled by `lorehouse record`"


def has_news(store: SourceStore) -> bool:
    return False


def pull(store: SourceStore, progress: Progress) -> dict[str, int]:
    with committing(store):  # Publishes an empty version, if there is none.
        return {}
