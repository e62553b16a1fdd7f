"""What needs no servers. tests/peers/test_cluster.py runs a real cluster."""

import runpy
import socket
import sys
import time

import dagster as dg
import pytest
from dagster._core.events import JobFailureData, RunFailureReason

from connectors.embedder import fetch_model
from lorehouse.service.cluster import watching_cluster
from pipelines.cluster.addresses import postgres_url, redis_url
from pipelines.cluster.vitals import is_alive, showing_life
from pipelines.history import history_of
from pipelines.instance import WorkspaceStorage
from pipelines.launching import PARTITION_TAG, sync_tags
from tests.support.cli import ROOT
from tests.support.waiting import until
from warehouse.disk import write_atomically
from warehouse.errors import InputError


@pytest.fixture
def cluster(cli, workspace, shop, monkeypatch):
    """Its servers' port is ours, and refuses connections."""
    cli.ok("add", "repo", shop.path)
    with workspace.editing_settings() as document:
        document["cluster"] = {}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"lore:tiramisu@127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("LOREHOUSE_POSTGRES_URL", f"postgresql://{server}/lore")
        monkeypatch.setenv("LOREHOUSE_REDIS_URL", f"redis://{server}/0")
        yield


def test_a_worker_needs_a_cluster(cli):
    assert "has no [cluster]" in cli.run("worker").error


@pytest.mark.parametrize("command", ["worker", "serve"])
def test_a_missing_extra_or_variable_is_named(cli, cluster, monkeypatch, command):
    monkeypatch.delenv("LOREHOUSE_REDIS_URL")
    assert "needs $LOREHOUSE_REDIS_URL" in cli.run(command).error
    monkeypatch.setitem(sys.modules, "dagster_celery", None)
    assert "pip install '.[cluster]'" in cli.run(command).error


def test_servers_that_are_down_are_named_without_their_passwords(cli, cluster, workspace):
    worker, sync, doctor = cli.run("worker"), cli.run("sync"), cli.run("doctor")
    assert "cannot use Redis at $LOREHOUSE_REDIS_URL" in worker.error
    assert "cannot use Postgres at $LOREHOUSE_POSTGRES_URL" in sync.out + sync.err
    assert "cannot use Postgres" in doctor.out and "cannot use Redis" in doctor.out
    assert (worker.code, sync.code, doctor.code) == (1, 1, 1)

    with watching_cluster(workspace) as health:
        until(lambda: [part.state for part in health().values()] == ["down"] * 3)
    assert "tiramisu" not in repr([worker, sync, doctor, health()])


@pytest.mark.parametrize("read, scheme", [(postgres_url, "postgresql"), (redis_url, "redis")])
@pytest.mark.parametrize(
    "url",
    [
        "{}://lore:a@tiramisu@localhost/0",
        "{}://lore:1/tiramisu@localhost/0",
        "{}://lore:1?tiramisu@localhost/0",
        "{}://lore:1#tiramisu@localhost/0",
        "{}://lore:[tiramisu@localhost/0",
        "{}://lore:tiramisu/0",
        "{}://lore:tiramisu@/0",
        "mysql://lore:tiramisu@localhost/0",
        "tiramisu",
    ],
)
def test_a_url_that_could_be_misread_is_refused_unquoted(monkeypatch, read, scheme, url):
    monkeypatch.setenv("URL", url.format(scheme))
    with pytest.raises(InputError, match=r"\$URL must have the form") as refusal:
        read("URL")
    assert "tiramisu" not in str(refusal.value)


def test_a_url_gets_safe_defaults_and_keeps_its_own_options(monkeypatch):
    monkeypatch.setenv("URL", "postgres://a:b%40c@localhost/d?sslmode=require&connect_timeout=3")
    expected = "postgresql+psycopg2://a:b%40c@localhost/d?connect_timeout=3&sslmode=require"
    assert postgres_url("URL") == expected
    monkeypatch.setenv("URL", "rediss://:b@localhost/1")
    assert redis_url("URL") == "rediss://:b@localhost/1?ssl_cert_reqs=required"


def test_a_url_in_the_settings_is_refused_unquoted(cli, workspace):
    workspace.settings_file.write_text('[cluster]\nredis_url_env = "redis://:tiramisu@localhost"')
    error = cli.run("worker").error
    assert "name of an environment variable" in error and "tiramisu" not in error


def test_dagster_dev_is_refused_beside_a_cluster(cluster):
    with pytest.raises(InputError, match="use the UI of `lorehouse serve`"):
        WorkspaceStorage.from_config_value(None, {})


def test_every_machine_finds_the_embedding_model_in_the_workspace(cluster, workspace, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with workspace.editing_settings() as document:
        document["embeddings"] = {"model": "team/tiny"}
    cached, revision = workspace.home / "service" / "models" / "models--team--tiny", "0" * 40
    snapshot = cached / "snapshots" / revision
    for file in (cached / "refs" / "main", snapshot / "tokenizer.json", snapshot / "model.onnx"):
        write_atomically(file, revision.encode())
    assert fetch_model(workspace).weights.path == str(snapshot / "model.onnx")


def test_a_run_is_alive_only_while_its_process_holds_on(workspace):
    with showing_life(workspace, "one"):
        assert [is_alive(workspace, run) for run in ("one", "one", "two")] == [True, True, False]
    assert not is_alive(workspace, "one")
    assert not list((workspace.home / "locks" / "runs").iterdir())


def test_runs_that_no_worker_took_are_retried_without_a_wait():
    timed_out = JobFailureData(None, RunFailureReason.START_TIMEOUT)
    tags = {PARTITION_TAG: "shop"} | sync_tags("shop")
    with dg.DagsterInstance.ephemeral() as instance:
        for _ in range(3):
            run = instance.add_run(dg.DagsterRun("sync_repo", tags=tags))
            instance.report_run_failed(run, job_failure_data=timed_out)
        history = history_of(instance, "sync_repo", "shop")
    assert history.cut_short and not history.is_backing_off(time.time(), 0)


def test_one_machine_imports_nothing_of_the_extra(monkeypatch):
    for name in ("celery", "dagster_celery", "dagster_postgres", "kombu", "psycopg2", "redis"):
        for loaded in (name, *(each for each in [*sys.modules] if each.startswith(f"{name}."))):
            monkeypatch.setitem(sys.modules, loaded, None)
    for name in ("instance", "launcher", "storage", "worker"):
        monkeypatch.delitem(sys.modules, f"pipelines.cluster.{name}", raising=False)

    for name in ("addresses", "broker", "probes"):
        runpy.run_path(ROOT / "pipelines" / "cluster" / f"{name}.py")
    for file in ("pipelines/instance.py", "pipelines/processes.py", "lorehouse/service/cluster.py"):
        runpy.run_path(ROOT / file)
    with pytest.raises(ImportError):
        runpy.run_path(ROOT / "pipelines/cluster/worker.py")
