import dagster as dg

from pipelines.instance import open_instance
from pipelines.jobs import build_definitions
from pipelines.partitions import PARTITIONS_NAME
from tests.support.runs import last_metadata

ASSETS = ("repo_files", "code_graph", "search_index")


def materialize(workspace, *assets):
    job = build_definitions(workspace).resolve_job_def("sync_repo")
    with open_instance(workspace) as instance:
        instance.add_dynamic_partitions(PARTITIONS_NAME, ["shop"])
        return job.execute_in_process(
            instance=instance,
            partition_key="shop",
            asset_selection=[dg.AssetKey(name) for name in assets] or None,
            raise_on_error=False,
        )


def test_a_sync_materializes_each_source_as_a_partition_with_its_row_counts(cli, workspace, shop):
    cli.ok("add", "repo", shop.path, "--name", "docs", "--include", "*.md")
    cli.index(shop.path, "--name", "shop")

    with open_instance(workspace) as instance:
        for asset in ASSETS:
            assert instance.get_materialized_partitions(dg.AssetKey(asset)) == {"docs", "shop"}
    counts = [last_metadata(workspace, asset)["dagster/partition_row_count"] for asset in ASSETS]
    [(chunks,)] = cli.rows("select count(*) from chunks where source = 'shop'")
    assert counts == [3, 3, chunks]


def test_every_asset_is_checked(cli, workspace, shop):
    cli.ok("add", "repo", shop.path)
    checks = materialize(workspace).get_asset_check_evaluations()
    assert {check.asset_key.to_user_string() for check in checks} >= {*ASSETS}
    assert all(check.passed for check in checks)


def test_files_stay_unseen_until_their_graph_is_published(cli, workspace, shop):
    cli.index(shop.path)
    shop.commit({"walrus.py": "def dive(): ...\n"})
    query = "select name from files left join symbols using (path) where path = 'walrus.py'"

    assert materialize(workspace, "repo_files").success
    assert cli.rows(query) == []

    assert materialize(workspace, "code_graph").success
    assert cli.rows(query) == [("dive",)]
    assert cli.json("status")["sources"][0]["state"] == "search index behind"


def test_a_run_that_dagster_launched_leaves_its_failure_in_status(cli, workspace, shop):
    cli.ok("add", "repo", shop.path)
    assert not materialize(workspace, "code_graph").success
    assert "materialize repo_files first" in cli.json("status")["sources"][0]["last_error"]
