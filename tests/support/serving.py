"""A real `lorehouse serve`, on free loopback ports.

with serving(workspace.home, cwd) as service:
    service.until(lambda: service.commit_of("shop") == head)
"""

import hmac
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.cli import HANG_SECONDS

WEBHOOK_SECRET = "hook-secret"
_RUNS = "{ runsOrError { ... on Runs { results { jobName status tags { key value } } } } }"


class Service:
    def __init__(self, process, home, output):
        self.process, self.home, self._output = process, home, output
        self.until(lambda: "\nRole " in self.printed())
        self.api, self.ui = _client(re.search(r"(http\S+)/docs", self.printed())[1]), _client("")
        self._find_ui()

    def _find_ui(self):
        if found := re.search(r"Dagster (?: |is at )(http\S+)\n", self.printed()):
            self.ui.base_url = found[1]
        return found

    def wait_until_leading(self):
        self.until(self._find_ui)
        self.wait_until_healthy()

    def printed(self):
        return self._output.read_text()

    def until(self, condition):
        for _ in range(HANG_SECONDS * 4):
            if found := condition():
                return found
            if self.process.poll() is not None:
                break
            time.sleep(0.25)
        logs = (f"{log.name}:\n{log.read_text()}" for log in self.home.glob("service/*.log"))
        raise AssertionError("\n".join(["waited in vain", self.printed(), *logs]))

    def wait_until_healthy(self):
        self.until(lambda: self.api.get("/health").status_code == 200)

    def commit_of(self, source):
        """The commit that answers come from, once the source is ready."""
        [found] = self.api.get("/v1/status", params={"source": source}).json()["sources"]
        return found["commit"] if found["state"] == "ready" else None

    def push(self, source, branch="main"):
        body = json.dumps({"ref": f"refs/heads/{branch}"}).encode()
        return self.api.post(
            f"/v1/webhooks/github?source={source}", content=body, headers=signed_by_github(body)
        )

    def syncs(self):
        """Their runs, as Dagster's UI lists them, newest first."""
        found = self.ui.post("/graphql", json={"query": _RUNS}).json()["data"]["runsOrError"]
        return [
            run | {"tags": {tag["key"]: tag["value"] for tag in run["tags"]}}
            for run in found["results"]
            if run["jobName"].startswith("sync_")
        ]

    def descendants(self):
        """Each one's command, by process id."""
        table, family = living_processes(), {self.process.pid}
        while more := {pid for pid, (parent, _) in table.items() if parent in family} - family:
            family |= more
        return {pid: table[pid][1] for pid in family - {self.process.pid}}

    def child(self, role):
        [pid] = (pid for pid, words in self.descendants().items() if f"child {role}" in words)
        return pid

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(HANG_SECONDS)


@contextmanager
def serving(home, cwd, variables=None, command=(sys.executable, "-m", "lorehouse")):
    ours = {"LOREHOUSE_HOME": str(home), "LOREHOUSE_WEBHOOK_SECRET": WEBHOOK_SECRET}
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SLACK_", "LOREHOUSE_SENTRY"))
    }
    with tempfile.NamedTemporaryFile("w") as output:
        process = subprocess.Popen(
            [*command, "serve", "--port", "0", "--ui-port", "0"],
            cwd=cwd,
            env=inherited | ours | (variables or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        try:
            service = Service(process, home, Path(output.name))
            with service.api, service.ui:
                yield service
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
            process.kill()


def _client(url):
    return httpx.Client(base_url=url, timeout=HANG_SECONDS, trust_env=False)


def signed_by_github(body, secret=WEBHOOK_SECRET):
    return {"X-Hub-Signature-256": f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"}


def living_processes():
    """Each one's parent and command, by process id."""
    table = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent = (folder / "stat").read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                words = os.fsdecode((folder / "cmdline").read_bytes()).replace("\0", " ")
                table[int(folder.name)] = (int(parent), words)
    return table


def wait_until_gone(pids):
    for _ in range(600):
        if not (left := living_processes().keys() & set(pids)):
            return
        time.sleep(0.1)
    raise AssertionError(f"still running: {left}")
