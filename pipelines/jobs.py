"""The jobs that sync and embed a source, for the command line and Dagster's launcher alike."""

import dagster as dg

from pipelines.assets import code_graph, repo_files, repo_links, search_index
from pipelines.embeddings import embedding_definitions
from pipelines.launching import SYNC_JOBS
from warehouse.progress import Progress, unwatched
from warehouse.workspace import Workspace

SYNC_JOB = SYNC_JOBS["repo"]


def build_definitions(workspace: Workspace, progress: Progress = unwatched) -> dg.Definitions:
    given = {"workspace": workspace, "progress": progress}
    assets = [repo_files, code_graph, repo_links, search_index]
    syncing = dg.Definitions(
        assets=assets,
        jobs=[dg.define_asset_job(SYNC_JOB, assets, description="Bring one source up to date.")],
        resources={
            name: dg.ResourceDefinition.hardcoded_resource(value) for name, value in given.items()
        },
        # The steps run one after another, and spread their own work over the cores.
        executor=dg.in_process_executor,
    )
    return dg.Definitions.merge(syncing, embedding_definitions())
