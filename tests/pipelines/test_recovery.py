"""No run may stay unfinished once nothing works on it: its source would never sync again."""

import inspect
import os
import threading

import dagster as dg
from dagster._grpc import server

from pipelines import processes
from pipelines.history import cancel_half_launched_runs, history_of
from pipelines.instance import open_instance
from pipelines.launching import PARTITION_TAG, sync_tags


def test_a_new_daemon_frees_only_the_runs_that_the_last_was_launching(cli, workspace):
    statuses = {"shop": dg.DagsterRunStatus.STARTING, "wiki": dg.DagsterRunStatus.STARTED}
    with open_instance(workspace) as instance:
        for source, status in statuses.items():
            tags = sync_tags(source) | {PARTITION_TAG: source}
            instance.add_run(dg.DagsterRun("sync_repo", tags=tags, status=status))
        cancel_half_launched_runs(instance)
        shop, wiki = (history_of(instance, "sync_repo", source) for source in statuses)
        assert instance.run_monitoring_enabled
    assert (shop.busy, shop.cut_short, wiki.busy) == (False, True, True)


def test_the_code_server_ends_with_the_thread_that_notices_dead_workers(monkeypatch):
    assert f'"{processes._CLEANUP_THREAD}"' in inspect.getsource(server)
    exits = []
    monkeypatch.setattr(os, "_exit", exits.append)
    monkeypatch.setattr(threading, "excepthook", processes._exit_without_cleanup_thread)
    for name in ("another", processes._CLEANUP_THREAD):
        (thread := threading.Thread(target=lambda: 1 / 0, name=name)).start()
        thread.join()
    assert exits == [1]
