"""Two workers and two `serve` replicas, on real Postgres and Redis."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

from pipelines.cluster.worker import WORKER_TAG
from tests.peers.programs import free_port
from tests.peers.servers import postgres, redis
from tests.support.cli import HANG_SECONDS, Cli
from tests.support.contents import results_of, tables_of
from tests.support.serving import living_processes, serving
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

SECRET = "tiramisu"  # In both passwords, whether or not they are percent-encoded.
SEARCHES = ("declined payment", "refunds", "holidays")


def test_a_cluster_that_loses_a_worker_and_its_leader_stores_what_one_process_does(
    workspace, new_cli, shop, tmp_path, monkeypatch
):
    (tmp_path / "handbook").mkdir()
    (tmp_path / "handbook" / "leave.md").write_text("# Leave\n\nHolidays are 30 days.\n")
    cli, alone = Cli(workspace.home, tmp_path), new_cli()
    for each in (cli, alone):
        each.ok("add", "repo", shop.path)
        each.ok("add", "docs", tmp_path / "handbook")
    alone.ok("sync")
    with workspace.editing_settings() as document:
        document["cluster"] = {}
        document["embeddings"] = {"enabled": False}
        document["serve"] = {"sync_niceness": 0}

    with ExitStack() as stack:
        database, dump = stack.enter_context(postgres(f"p@{SECRET}/1"))
        broker = stack.enter_context(redis(f"r@{SECRET}/2", tmp_path, free_port()))
        monkeypatch.setenv("LOREHOUSE_POSTGRES_URL", database)
        monkeypatch.setenv("LOREHOUSE_REDIS_URL", broker)
        logs = [tmp_path / f"worker-{number}.log" for number in (1, 2)]
        workers = {each.pid: each for each in (stack.enter_context(worker(x)) for x in logs)}

        # Each sync stores its rows and then waits for this lock, so it cannot end before we say.
        with workspace.lock("search"):
            first = stack.enter_context(serving(workspace.home, tmp_path))
            second = stack.enter_context(serving(workspace.home, tmp_path))
            first.until(lambda: all("is ready" in log.read_text() for log in logs))
            first.until(lambda: all(is_stored(workspace, x) for x in ("shop", "handbook")))
            [doomed], [spared] = (started(first, x) for x in ("shop", "handbook"))
            assert {pid_of(doomed), pid_of(spared)} == workers.keys()
            assert not [words for _, words in living_processes().values() if SECRET in words]

            first.process.kill()
            second.until(lambda: "now leads" in second.printed())
            second.wait_until_leading()
            assert started(second, "shop") == [doomed]

            workers[pid_of(doomed)].kill()
            second.until(lambda: doomed | {"status": "FAILURE"} in second.syncs())
            assert started(second, "handbook") == [spared]

        second.until(lambda: spared | {"status": "SUCCESS"} in second.syncs())
        [retried] = second.until(lambda: runs_of(second, "shop", "SUCCESS"))
        assert pid_of(retried) == pid_of(spared)
        assert tables_of(workspace) == tables_of(Workspace(alone.home))
        assert results_of(workspace, SEARCHES) == results_of(Workspace(alone.home), SEARCHES)
        assert second.commit_of("shop") == shop.git("rev-parse", "HEAD")
        assert second.api.get("/health").json()["parts"]["workers"]["state"] == "ok"

        survivor = workers[pid_of(spared)]
        checks = {each["name"]: each for each in cli.json("doctor")["checks"]}
        assert checks["workers"]["detail"] == spared["tags"][WORKER_TAG]
        shown = second.ui.post("/graphql", json={"query": "{ instance { info } }"}).text
        assert "WorkerRunLauncher" in shown
        assert second.stop() == 0
        survivor.terminate()
        assert survivor.wait(HANG_SECONDS) == 0

        rows = dump()
        assert "Its worker ended before the run did" in rows
        printed = [first.printed(), second.printed(), *(log.read_text() for log in logs)]
        assert not [text for text in printed if "Traceback" in text]
        assert not [text for text in (rows, shown, *printed) if SECRET in text]
        files = [file for file in workspace.home.rglob("*") if file.is_file()]
        assert not [file for file in files if SECRET.encode() in file.read_bytes()]
        assert not workspace.dagster_dir.exists()


@contextmanager
def worker(log):
    command = [sys.executable, "-m", "lorehouse", "worker", "--runs", "1"]
    with log.open("w") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        print(log.read_text())  # Shown if the test fails.


def is_stored(workspace, source):
    manifest = SourceStore(workspace, source).published()
    return manifest and manifest.row_count("chunks")


def started(service, source):
    return runs_of(service, source, "STARTED")


def runs_of(service, source, status):
    runs = service.syncs()
    return [x for x in runs if (x["tags"]["dagster/partition"], x["status"]) == (source, status)]


def pid_of(run):
    return int(run["tags"][WORKER_TAG].partition("@")[0])
