"""What Dagster recorded about a workspace's runs."""

import dagster as dg

from pipelines.instance import open_instance


def last_metadata(workspace, asset):
    with open_instance(workspace) as instance:
        event = instance.get_latest_materialization_event(dg.AssetKey(asset))
    return {name: entry.value for name, entry in event.asset_materialization.metadata.items()}


def work_of_last_sync(workspace):
    """How many files it read, and how many it parsed."""
    return (
        last_metadata(workspace, "repo_files")["files_read"],
        last_metadata(workspace, "code_graph")["files_parsed"],
    )
