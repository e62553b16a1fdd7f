"""Every asset has one partition per source, and the settings say which sources there are."""

import dagster as dg

from pipelines.launching import PARTITIONS_NAME
from warehouse.workspace import Workspace

SOURCES = dg.DynamicPartitionsDefinition(name=PARTITIONS_NAME)


def match_partitions_to_settings(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    with workspace.lock("partitions"):
        wanted = workspace.settings().sources.keys()
        present = set(instance.get_dynamic_partitions(PARTITIONS_NAME))
        if missing := wanted - present:
            instance.add_dynamic_partitions(PARTITIONS_NAME, sorted(missing))
        for name in present - wanted:
            instance.delete_dynamic_partition(PARTITIONS_NAME, name)
