"""Whether a source has anything to sync, found without starting Dagster."""

from collections.abc import Mapping

from connectors.repos import origin_of, web_url_of
from connectors.services import connector_of
from warehouse.errors import LorehouseError
from warehouse.repos.inputs import Revision, is_current
from warehouse.search.index import indexed_versions
from warehouse.settings import RepoSettings, SourceSettings
from warehouse.store.source import SourceStore

POLLS_AT_ONCE = 8


def is_behind(
    store: SourceStore, settings: SourceSettings, indexed: Mapping[str, str] | None = None
) -> bool:
    """Whoever asks about many sources reads their `indexed_versions` once, and hands them in."""
    try:
        manifest = store.published()
        if not manifest or store.last_failure():
            return True
        indexed = indexed_versions(store.workspace) if indexed is None else indexed
        if indexed.get(store.name) != manifest.version:
            return True
        if not isinstance(settings, RepoSettings):
            return connector_of(settings).has_news(store)
        origin = origin_of(store.workspace, store.name, settings)
        head = origin.head()
        revision = Revision(head.branch, head.commit, web_url=web_url_of(origin))
    except LorehouseError:
        return True  # The run will meet the same trouble, and record it.
    return not is_current(manifest, settings, revision)
