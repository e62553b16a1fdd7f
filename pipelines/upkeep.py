"""Findings and the wiki have jobs of their own, so that no sync waits for them."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from pipelines.failures import fail
from pipelines.partitions import SOURCES
from pipelines.services import SERVICE_ASSETS
from warehouse.errors import NotIndexedError
from warehouse.findings.results import errors_of
from warehouse.store.snapshot import Snapshot
from warehouse.workspace import Workspace

FINDINGS_JOB = "refresh_findings"
WIKI_JOB = "refresh_wiki"


@dg.asset(
    deps=["code_graph", "repo_links", SERVICE_ASSETS["docs"], SERVICE_ASSETS["drive"]],
    partitions_def=SOURCES,
    group_name="upkeep",
)
def findings(
    context: dg.AssetExecutionContext, workspace: dg.ResourceParam[Workspace]
) -> dg.MaterializeResult[None]:
    """One repository's dead code, function bodies, stale documents and broken rules."""
    from connectors.findings import refresh_findings  # A sync does without the detectors.

    with _failing_plainly(workspace):
        repo, snapshot = context.partition_key, Snapshot.readable(workspace)
        workspace.settings().repo(repo)
        if repo not in snapshot.repos:
            raise NotIndexedError(f"{repo} has no graph yet: materialize code_graph first")
        outcomes = refresh_findings(snapshot, repo)
    if errors := errors_of(outcomes):
        raise dg.Failure(errors)
    counts = {f"{rule} rows": each.count for rule, each in outcomes.items()}
    return dg.MaterializeResult(metadata={"detectors_run": len(outcomes), **counts})


@dg.asset(deps=["code_graph"], partitions_def=SOURCES, group_name="upkeep")
def wiki(
    context: dg.AssetExecutionContext, workspace: dg.ResourceParam[Workspace]
) -> dg.MaterializeResult[None]:
    """One page per module of a repository, and its overview, routes, models and dependencies."""
    from connectors.models.client import HttpModel
    from warehouse.wiki.refreshing import refresh_wiki

    with _failing_plainly(workspace):
        model = workspace.settings().model
        done = refresh_wiki(workspace, context.partition_key, HttpModel(model) if model else None)
    return dg.MaterializeResult(
        metadata={
            "dagster/partition_row_count": done.pages,
            "pages_redone": len(done.redone),
            "modules_worded": len(done.worded),
            "notes": "; ".join(done.notes),
        }
    )


def needs_wiki(workspace: Workspace, source: str) -> bool:
    from warehouse.wiki.refreshing import is_wiki_behind

    return source in workspace.settings().repos and is_wiki_behind(workspace, source)


def upkeep_definitions() -> dg.Definitions:
    """They need the resource `workspace`."""
    assets = {FINDINGS_JOB: findings, WIKI_JOB: wiki}
    jobs = [
        dg.define_asset_job(job, [asset], description=f"Refresh a repository's {asset.op.name}.")
        for job, asset in assets.items()
    ]
    return dg.Definitions(assets=[*assets.values()], jobs=jobs)


@contextmanager
def _failing_plainly(workspace: Workspace) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        fail(workspace, error, "lorehouse.upkeep")
