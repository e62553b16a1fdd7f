"""The one job that syncs a source, for the command line and for Dagster's own launcher alike."""

import dagster as dg

from pipelines.assets import code_graph, repo_files, repo_links, search_index
from pipelines.partitions import source_partitions
from warehouse.progress import Progress, unwatched
from warehouse.workspace import Workspace

SYNC_JOB = "sync_source"


def build_definitions(workspace: Workspace, progress: Progress = unwatched) -> dg.Definitions:
    given = {"workspace": workspace, "progress": progress}
    return dg.Definitions(
        assets=[repo_files, code_graph, repo_links, search_index],
        jobs=[dg.define_asset_job(SYNC_JOB, description="Bring one source up to date.")],
        sensors=[source_partitions],
        resources={
            name: dg.ResourceDefinition.hardcoded_resource(value) for name, value in given.items()
        },
        # The steps run one after another, and spread their own work over the cores.
        executor=dg.in_process_executor,
    )
