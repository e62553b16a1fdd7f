import time
from datetime import UTC, datetime

import dagster as dg
import pytest

from lorehouse.memory.place import Place
from pipelines.definitions import served_definitions
from pipelines.embeddings import EMBED_JOB
from pipelines.history import History, cancel_abandoned_runs, history_of
from pipelines.instance import open_instance
from pipelines.launching import LANE_TAG, PARTITION_TAG, SYNCING_TAG, leave_request, sync_tags
from pipelines.partitions import PARTITIONS_NAME
from pipelines.sensors import sources_to_sync
from tests.support.builds import build, store_builds
from tests.support.memory import make_fact, save
from warehouse.store.snapshot import Snapshot


@pytest.fixture
def instance(cli, shop, workspace):
    cli.ok("add", "repo", shop.path)
    with open_instance(workspace) as instance:
        yield instance


def add_run(instance, job="sync_repo", tags=None):
    tags = {PARTITION_TAG: "shop"} | (sync_tags("shop") if tags is None else tags)
    return instance.add_run(dg.DagsterRun(job, tags=tags))


def due(instance, workspace, later=0, checked_at=None):
    checked_at = {} if checked_at is None else checked_at
    return sources_to_sync(instance, workspace, "repo", checked_at, time.time() + later)


def tick(instance, workspace, name):
    definitions = served_definitions(workspace)
    with dg.build_sensor_context(
        instance_ref=instance.get_ref(), definitions=definitions
    ) as context:
        return definitions.resolve_sensor_def(name).evaluate_tick(context).run_requests


def test_a_new_source_gets_a_partition_and_a_run(instance, workspace):
    instance.add_dynamic_partitions(PARTITIONS_NAME, ["removed"])
    [run] = tick(instance, workspace, "repo_freshness")
    assert run.tags[SYNCING_TAG] == run.partition_key == "shop"
    assert instance.get_dynamic_partitions(PARTITIONS_NAME) == ["shop"]


def test_a_first_fact_gets_its_repository_a_memory_source_and_a_run(instance, workspace):
    assert not tick(instance, workspace, "memory_freshness")
    save(Place(workspace, "shop"), make_fact("Prices are in cents."))
    [run] = tick(instance, workspace, "memory_freshness")
    assert run.partition_key == "shop-memory"


def test_polling_finds_a_commit_and_embedding_follows_apart(instance, workspace, cli, shop):
    assert not tick(instance, workspace, f"{EMBED_JOB}_backlog")
    cli.ok("sync")
    [run] = tick(instance, workspace, f"{EMBED_JOB}_backlog")
    assert run.tags[LANE_TAG] == "background"
    assert SYNCING_TAG not in run.tags
    add_run(instance, EMBED_JOB, run.tags)

    checked_at = {}
    assert due(instance, workspace, 0, checked_at) == []
    shop.commit({"new.py": ""})
    assert due(instance, workspace, -1, checked_at | {"shop": time.time()}) == []
    assert due(instance, workspace, 61, checked_at) == ["shop"]


def test_a_source_has_one_run_at_a_time_and_abandoned_runs_do_not_count(instance, workspace):
    add_run(instance, tags={})  # Left by a killed `lorehouse sync`.
    assert due(instance, workspace) == ["shop"]
    add_run(instance)
    assert due(instance, workspace) == []
    cancel_abandoned_runs(instance)
    assert due(instance, workspace) == ["shop"]


def test_failures_are_retried_ever_more_slowly(instance, workspace, monkeypatch):
    for _ in range(7):
        instance.report_run_failed(add_run(instance))
    assert due(instance, workspace, 1000) == []
    assert due(instance, workspace, 2000) == ["shop"]
    assert not History(failures=10).is_backing_off(3600, 0)
    assert not History(failures=3, ended_at=5).is_backing_off(7, settings_changed_at=6)

    monkeypatch.setattr("pipelines.sensors._LAUNCH_GRACE_SECONDS", 0)
    time.sleep(0.02)  # A file's clock is coarser than a run's.
    assert [leave_request(workspace, "shop") for _ in range(2)] == [True, False]
    assert due(instance, workspace) == ["shop"]


def test_the_nightly_schedule_syncs_every_source(instance, workspace):
    definitions = served_definitions(workspace)
    context = dg.build_schedule_context(instance, repository_def=definitions.get_repository_def())
    runs = definitions.resolve_schedule_def("repo_nightly").evaluate_tick(context).run_requests
    assert [run.partition_key for run in runs] == ["shop"]
    synced = definitions.resolve_job_def("sync_repo").asset_layer.executable_asset_keys
    assert dg.AssetKey("chunk_embeddings") not in synced


def test_only_old_runs_and_builds_are_trimmed(instance, workspace, monkeypatch):
    run = add_run(instance)
    store_builds(workspace, build(1), repo=None)
    trim = served_definitions(workspace).resolve_job_def("trim_history").execute_in_process
    trim(instance=instance)
    assert instance.has_run(run.run_id) and Snapshot.newest(workspace).rows("from builds")
    with workspace.editing_settings() as document:
        document["retention"] = {"build_days": 30}
    now = datetime.now(UTC)
    monkeypatch.setattr("pipelines.history.horizon", lambda days: now)
    time.sleep(1)  # Dagster's clock may count whole seconds.
    trim(instance=instance)
    assert not instance.has_run(run.run_id) and not Snapshot.newest(workspace).rows("from builds")


def test_a_tick_reads_the_history_only_of_sources_in_trouble(instance, workspace, monkeypatch):
    with workspace.editing_settings() as document:
        for name in ("blog", "docs"):
            document["sources"][name] = {"kind": "repo", "location": f"/repos/{name}"}
    add_run(instance)
    asked = []
    monkeypatch.setattr(
        "pipelines.sensors.history_of", lambda *of: asked.append(of[-1]) or history_of(*of)
    )
    assert due(instance, workspace) == ["blog", "docs"]
    assert asked == ["shop"]
