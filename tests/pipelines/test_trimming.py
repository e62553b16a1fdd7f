import sqlite3
from contextlib import closing

import dagster as dg

from pipelines.instance import open_instance
from pipelines.launching import PARTITION_TAG

Status = dg.DagsterRunStatus


def test_syncs_leave_nothing_of_older_successes_and_keep_all_else(cli, workspace, shop):
    with workspace.editing_settings() as document:
        document["retention"] = {"successful_runs": 2}
    with open_instance(workspace) as instance:
        spared = {
            instance.add_run(dg.DagsterRun(job, tags={PARTITION_TAG: source}, status=status)).run_id
            for job, source, status in (
                ("sync_repo", "shop", Status.FAILURE),
                ("sync_repo", "other", Status.SUCCESS),
                ("refresh_wiki", "shop", Status.SUCCESS),
            )
        }
    cli.index(shop.path)
    with open_instance(workspace) as instance:
        [first] = set(instance.get_run_ids()) - spared

    for number in range(2):
        shop.commit({"notes.txt": str(number)})
        cli.ok("sync")

    with open_instance(workspace) as instance:
        left = set(instance.get_run_ids())
        assert instance.get_materialized_partitions(dg.AssetKey("code_graph")) == {"shop"}
    assert spared < left
    assert len(left - spared - {first}) == len(left - spared) == 2
    assert not [*workspace.dagster_dir.rglob(f"{first}*")]
    with closing(sqlite3.connect(workspace.dagster_dir / "history/runs/index.db")) as database:
        for table in ("event_logs", "asset_check_executions"):
            named = {run for (run,) in database.execute(f"select run_id from {table}")}
            assert named == left - spared
