"""Findings and the wiki have jobs of their own, so that no sync waits for them."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from pipelines.partitions import SOURCES
from pipelines.services import SERVICE_ASSETS
from warehouse.errors import LorehouseError, NotIndexedError, one_line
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

    with _failing_plainly():
        repo, snapshot = context.partition_key, Snapshot.readable(workspace)
        workspace.settings().repo(repo)
        if repo not in snapshot.repos:
            raise NotIndexedError(f"{repo} has no graph yet: materialize code_graph first")
        outcomes = refresh_findings(snapshot, repo)
    if errors := errors_of(outcomes):
        raise dg.Failure(errors)
    counts = {f"{rule} rows": each.count for rule, each in outcomes.items()}
    return dg.MaterializeResult(metadata={"detectors_run": len(outcomes), **counts})


def upkeep_definitions() -> dg.Definitions:
    """They need the resource `workspace`."""
    jobs = [
        dg.define_asset_job(
            FINDINGS_JOB, [findings], description="Refresh one repository's findings."
        ),
    ]
    return dg.Definitions(assets=[findings], jobs=jobs)


@contextmanager
def _failing_plainly() -> Iterator[None]:
    try:
        yield
    except LorehouseError as error:
        raise dg.Failure(one_line(error)) from None
