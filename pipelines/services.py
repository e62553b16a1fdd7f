"""One asset for each kind of service. Each only lets its connector fill the source's store."""

from contextlib import suppress

import dagster as dg

from connectors.services import connector_of
from pipelines.failures import recording_failure
from pipelines.partitions import SOURCES
from warehouse.errors import InputError, LorehouseError
from warehouse.progress import Progress
from warehouse.search.index import update_index
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace


def _service_asset(kind: str, name: str, group: str, rows: str) -> dg.AssetsDefinition:
    @dg.asset(name=name, description=rows, partitions_def=SOURCES, group_name=group)
    def pull(
        context: dg.AssetExecutionContext,
        workspace: dg.ResourceParam[Workspace],
        progress: dg.ResourceParam[Progress],
    ) -> dg.MaterializeResult[None]:
        store = SourceStore(workspace, context.partition_key)
        with store.lock(), recording_failure(store):
            settings = workspace.settings().source(store.name)
            if settings.kind != kind:
                raise InputError(f"{store.name} is not a {kind} source")
            progress("fetching")
            try:
                counts = connector_of(settings).pull(store, progress)
            except LorehouseError:
                with suppress(LorehouseError):  # The run ends here, but what it stored is kept.
                    update_index(workspace, store.name)
                raise
            store.clear_failure()
            stored = store.published()
        held = {f"{t}_rows": stored.row_count(t) for t in stored.tables} if stored else {}
        return dg.MaterializeResult(metadata={**held, **counts})

    return pull


_ASSETS = (
    ("buildkite", "buildkite_builds", "builds", "One row per build, job and test result."),
    ("github", "github_activity", "builds", "One row per run, job, test result and pull request."),
    ("recorded", "recorded_builds", "builds", "One row per build and test result given to us."),
    ("drive", "drive_documents", "documents", "One row per document below a Drive folder."),
    ("docs", "folder_documents", "documents", "One row per document below a local folder."),
    ("sentry", "sentry_issues", "errors", "One row per Sentry issue, in its latest known state."),
    ("memory", "memory_facts", "memory", "One row per remembered fact, and per anchor of one."),
)
SERVICE_ASSETS = {described[0]: _service_asset(*described) for described in _ASSETS}
