"""The assets. Each only joins a connector to the warehouse."""

from collections.abc import Iterator
from dataclasses import asdict

import dagster as dg

from connectors.staging import stage_repo
from pipelines.failures import recording_failure
from pipelines.partitions import SOURCES
from pipelines.services import SERVICE_ASSETS
from warehouse.errors import NotIndexedError
from warehouse.findings.builds import note_sync
from warehouse.progress import Progress
from warehouse.repos.checks import repeated_paths, symbols_without_files
from warehouse.repos.crossing import update_cross_links
from warehouse.repos.steps import publish_graph
from warehouse.search.index import indexed_versions, update_index
from warehouse.store.manifest import Manifest
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]


@dg.asset(
    partitions_def=SOURCES,
    group_name="code",
    kinds={"git", "parquet"},
    check_specs=[dg.AssetCheckSpec("paths_are_unique", asset="repo_files", blocking=True)],
)
def repo_files(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    progress: dg.ResourceParam[Progress],
) -> Results:
    """One row per file at the head of the followed branch: its redacted text, or why it has none.

    Staged only. Readers see these rows when `code_graph` publishes them.
    """
    store = SourceStore(workspace, context.partition_key)
    with store.lock(), recording_failure(store):
        step = stage_repo(store, progress)
        store.clear_failure()  # A later step that fails again records it again.
        repeated = repeated_paths(store, step.manifest)
    yield dg.MaterializeResult(
        metadata=_row_counts(step.manifest, "files", "skipped_files")
        | {"commit": step.manifest.commit or "none", "files_read": step.files_handled}
    )
    yield _none_of("paths_are_unique", repeated)


@dg.asset(
    deps=[repo_files],
    partitions_def=SOURCES,
    group_name="code",
    kinds={"parquet"},
    check_specs=[dg.AssetCheckSpec("symbols_have_files", asset="code_graph")],
)
def code_graph(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    progress: dg.ResourceParam[Progress],
) -> Results:
    """One row per definition, edge, fact and searchable chunk, published with the files."""
    store = SourceStore(workspace, context.partition_key)
    with store.lock(), recording_failure(store):
        step = publish_graph(store, progress)
        if step is None:
            raise NotIndexedError(f"{store.name} has no files yet: materialize repo_files first")
        note_sync(store)
        strays = symbols_without_files(store, step.manifest)
    yield dg.MaterializeResult(
        metadata=_row_counts(step.manifest, "symbols", "refs", "routes", "chunks", "partial_files")
        | {"files_parsed": step.files_handled}
    )
    yield _none_of("symbols_have_files", strays)


@dg.asset(
    deps=[code_graph, *SERVICE_ASSETS.values()],
    partitions_def=SOURCES,
    group_name="search",
    kinds={"tantivy"},
    check_specs=[dg.AssetCheckSpec("matches_the_store", asset="search_index")],
)
def search_index(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    progress: dg.ResourceParam[Progress],
) -> Results:
    """One document per chunk, in the index that all sources share."""
    store = SourceStore(workspace, context.partition_key)
    with store.lock(), recording_failure(store):
        progress("indexing")
        update = update_index(workspace, store.name)
        published = store.published()
        matches = indexed_versions(workspace).get(store.name) == (published and published.version)
    counts = _row_counts(published, "chunks") if published else {}
    yield dg.MaterializeResult(metadata=asdict(update) | counts)
    yield dg.AssetCheckResult(check_name="matches_the_store", passed=matches)


@dg.asset(deps=[code_graph], partitions_def=SOURCES, group_name="code", kinds={"parquet"})
def repo_links(
    context: dg.AssetExecutionContext, workspace: dg.ResourceParam[Workspace]
) -> Results:
    """One row per thing that a repository imports and another repository defines."""
    with recording_failure(SourceStore(workspace, context.partition_key)):
        links = update_cross_links(workspace)
    yield dg.MaterializeResult(metadata={"dagster/row_count": links})


def _row_counts(manifest: Manifest, main_table: str, *others: str) -> dict[str, int | str]:
    counts = {f"{table}_rows": manifest.row_count(table) for table in others}
    return {"dagster/partition_row_count": manifest.row_count(main_table), **counts}


def _none_of(check: str, offenders: list[str]) -> dg.AssetCheckResult:
    metadata: dict[str, int | str] = {
        "count": len(offenders),
        "examples": ", ".join(offenders[:10]),
    }
    return dg.AssetCheckResult(check_name=check, passed=not offenders, metadata=metadata)
