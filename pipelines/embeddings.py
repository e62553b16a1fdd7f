"""Embeddings have a job of their own, so that no sync waits for them."""

from contextlib import suppress

import dagster as dg

from connectors.embedder import fetch_model, load_model
from pipelines.failures import fail
from pipelines.partitions import SOURCES
from warehouse.embeddings.store import VectorStore
from warehouse.errors import NotIndexedError, one_line
from warehouse.progress import Progress, unwatched
from warehouse.workspace import Workspace

EMBED_JOB = "embed_source"


@dg.asset(deps=["code_graph"], partitions_def=SOURCES, group_name="search", kinds={"onnx"})
def chunk_embeddings(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    progress: dg.ResourceParam[Progress],
) -> dg.MaterializeResult[None]:
    """One vector per chunk, computed once for each distinct content."""
    from warehouse.embeddings.update import update_embeddings  # A sync does without numpy.

    source = context.partition_key
    if not workspace.settings().embeddings.enabled:
        raise dg.Failure("embeddings are turned off in the settings")
    try:
        progress("loading the embedding model")
        model = fetch_model(workspace)
        embed, is_unwatched = load_model(model), progress is unwatched
        update = update_embeddings(
            workspace, source, model, embed, progress, in_background=is_unwatched
        )
    except Exception as error:
        if not isinstance(error, NotIndexedError):
            with suppress(OSError):  # The failure may be a full disk.
                VectorStore(workspace, source).record_failure(one_line(error))
        fail(workspace, error, "lorehouse.embed")
    return dg.MaterializeResult(
        metadata={
            "dagster/partition_row_count": update.chunks,
            "chunks_embedded": update.computed,
            "model": model.settings.model,
        }
    )


def embedding_definitions() -> dg.Definitions:
    """They need the resources `workspace` and `progress`."""
    job = dg.define_asset_job(
        EMBED_JOB, [chunk_embeddings], description="Embed the new chunks of one source."
    )
    return dg.Definitions(assets=[chunk_embeddings], jobs=[job])
