"""The jobs of a source, for the command line and Dagster's launcher alike."""

import dagster as dg

from pipelines.assets import code_graph, repo_files, repo_links, search_index
from pipelines.embeddings import embedding_definitions
from pipelines.launching import SYNC_JOBS
from pipelines.services import SERVICE_ASSETS
from pipelines.upkeep import upkeep_definitions
from warehouse.progress import Progress, unwatched
from warehouse.workspace import Workspace


def build_definitions(workspace: Workspace, progress: Progress = unwatched) -> dg.Definitions:
    given = {"workspace": workspace, "progress": progress}
    code = [repo_files, code_graph, repo_links]
    by_kind = {"repo": code} | {kind: [asset] for kind, asset in SERVICE_ASSETS.items()}
    syncing = dg.Definitions(
        assets=[*code, *SERVICE_ASSETS.values(), search_index],
        jobs=[
            dg.define_asset_job(
                SYNC_JOBS[kind],
                [*assets, search_index],
                description=f"Bring one {kind} source up to date.",
            )
            for kind, assets in by_kind.items()
        ],
        resources={
            name: dg.ResourceDefinition.hardcoded_resource(value) for name, value in given.items()
        },
        # The steps run one after another, and spread their own work over the cores.
        executor=dg.in_process_executor,
    )
    return dg.Definitions.merge(syncing, embedding_definitions(), upkeep_definitions())
