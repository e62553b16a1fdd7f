import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.cli import HANG_SECONDS, ROOT

QUERY = """{
  assetNodes { assetKey { path } partitionKeys assetMaterializations(limit: 1) { runId } }
  runsOrError { ... on Runs { results { runId jobName status } } }
}"""


@contextmanager
def dagster_dev(log):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    scripts = Path(sys.executable).parent
    with log.open("w") as output:
        server = subprocess.Popen(
            [scripts / "dagster", "dev", "--host", "127.0.0.1", "--port", str(port)],
            cwd=ROOT,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield server, f"http://127.0.0.1:{port}/graphql"
    finally:
        server.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            server.wait(60)
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def ask_once_it_listens(server, url):
    body = json.dumps({"query": QUERY}).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(HANG_SECONDS * 5):
        if server.poll() is not None:
            break
        with suppress(OSError), direct.open(request, timeout=HANG_SECONDS) as response:
            return json.load(response)["data"]
        time.sleep(0.2)
    return None


def test_dagster_dev_loads_the_assets_and_shows_the_runs_of_sync(cli, workspace, shop, tmp_path):
    with workspace.editing_settings() as document:
        document["embeddings"] = {"enabled": False}  # Or the daemon would add a run of its own.
    cli.index(shop.path)
    log = tmp_path / "dagster.log"
    with dagster_dev(log) as (server, url):
        shown = ask_once_it_listens(server, url)

    assert shown, log.read_text()
    [run] = [x for x in shown["runsOrError"]["results"] if not x["jobName"].startswith("refresh_")]
    assert (run["jobName"], run["status"]) == ("sync_repo", "SUCCESS")
    assets = {node["assetKey"]["path"][0]: node for node in shown["assetNodes"]}
    for name in ("repo_files", "code_graph", "search_index"):
        assert assets[name]["partitionKeys"] == ["shop"]
        assert assets[name]["assetMaterializations"] == [{"runId": run["runId"]}]
