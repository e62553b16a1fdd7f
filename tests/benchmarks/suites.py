"""Real test runners: what fails in a whole suite, and what each one's own selector picks."""

import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from harness import CACHE, Json, run

MOST_CPU_SECONDS = 20  # Per process. A fault may loop for ever.
MOST_SECONDS = 240
GO_ENV = {"CGO_ENABLED": "0", "GOPROXY": "off", "GOFLAGS": "-trimpath -buildvcs=false"}

Results = dict[str, bool]  # Whether each test passed.


def _output(command: list[str], repo: Path, env: dict[str, str]) -> str:
    """Of a command that may fail, hang or eat memory."""
    limited = ["prlimit", f"--cpu={MOST_CPU_SECONDS}", f"--data={2 << 30}", *command]
    with subprocess.Popen(
        limited,
        cwd=repo,
        env=os.environ | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            return process.communicate(timeout=MOST_SECONDS)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            return ""
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Vitest:
    """A test is a file."""

    peer = "vitest related"

    def __init__(self, repo: Path, corpus: Json) -> None:
        self.repo = repo
        tools = CACHE / f"node-{corpus['name']}"
        if not (tools / "package-lock.json").exists():
            tools.mkdir(exist_ok=True)
            run("npm", "install", "--ignore-scripts", "--prefix", tools, *corpus["requirements"])
        # Node looks in the folders above, so the repository stays as it is.
        (repo.parent / "node_modules").symlink_to(tools / "node_modules")
        settings = {"globals": True, "isolate": False, "pool": "threads", "maxWorkers": 1}
        settings |= {"include": corpus["tests"], "testTimeout": 60_000, "cache": False}
        settings["alias"] = {name: str(repo / path) for name, path in corpus["aliases"].items()}
        config = repo.parent / "vitest.config.mjs"
        config.write_text(f"export default {json.dumps({'test': settings})}")
        self.vitest = str(tools / "node_modules" / ".bin" / "vitest")
        self.options = ["--config", str(config), "--root", str(repo)]

    def results(self) -> Results | None:
        """None if the run did not end."""
        with tempfile.TemporaryDirectory() as scratch:
            report = Path(scratch, "report.json")
            written = ["--reporter=json", f"--outputFile={report}"]
            _output([self.vitest, "run", *self.options, *written], self.repo, {"TZ": "UTC"})
            if not report.exists():
                return None
            files = json.loads(report.read_text())["testResults"]
        return {os.path.relpath(x["name"], self.repo): x["status"] == "passed" for x in files}

    def related(self, path: str, tests: list[str]) -> list[str]:
        """`--changed` gives the changed files to the filter of `related`, and can list alone."""
        listing = ("list", "--filesOnly", "--changed", "HEAD")
        listed = run(self.vitest, *listing, *self.options, cwd=self.repo).split()
        return [test for test in tests if test in listed]


@cache
def _go_program() -> str:
    prefix = CACHE / "conda-go"
    if not (prefix / "bin" / "go").exists():
        create = ("micromamba", "create", "--yes", "--override-channels", "--channel")
        run(*create, "conda-forge", "--prefix", prefix, "go-nocgo")
    return str(prefix / "bin" / "go")


class Go:
    """A test is a function."""

    peer = "package graph"

    def __init__(self, repo: Path, corpus: Json) -> None:
        self.repo = repo
        self.go = _go_program()

    def _list(self, template: str, *options: str) -> list[list[str]]:
        listed = run(self.go, "list", *options, "-f", template, "./...", cwd=self.repo, env=GO_ENV)
        return [line.split() for line in listed.splitlines()]

    def results(self) -> Results | None:
        """None if it does not compile, or hangs."""
        files = "{{join .TestGoFiles ` `}} {{join .XTestGoFiles ` `}}"
        packages = {
            package: [Path(folder, name) for name in names]
            for package, folder, *names in self._list("{{.ImportPath}} {{.Dir}} " + files)
            if names
        }
        results: Results = {}
        runs = [list(packages)]
        done: dict[str, set[str]] = {package: set() for package in packages}
        while runs:
            events = self._events(runs.pop())
            if any(map(_is_void, events)):
                return None
            for package in {event["Package"] for event in events}:
                own = [event for event in events if event["Package"] == package]
                verdicts = _verdicts(own)
                if not verdicts and own[-1]["Action"] == "fail" and not done[package]:
                    results[str(packages[package][0].parent.relative_to(self.repo))] = False
                results |= {self._id(packages[package], x): ok for x, ok in verdicts.items()}
                done[package] |= verdicts.keys()
                # A panic ends the package's run, and would hide the failures after it.
                if verdicts and not any(x.get("Output") in ("PASS\n", "FAIL\n") for x in own):
                    runs.append([f"-skip=^({'|'.join(sorted(done[package]))})$", package])
        return results

    def _events(self, arguments: list[str]) -> list[Json]:
        command = [self.go, "test", "-json", "-short", "-vet=off", "-timeout=10s", *arguments]
        lines = _output(command, self.repo, GO_ENV).splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]

    def _id(self, files: list[Path], name: str) -> str:
        file = next(each for each in files if f"func {name}(" in each.read_text())
        return f"{file.relative_to(self.repo)}::{name}"

    def related(self, path: str, tests: list[str]) -> list[str]:
        """The tests of each package whose test program is built from the changed package."""
        rows = self._list("{{.Dir}} {{.ImportPath}} {{join .Deps ` `}}", "-test")
        changed = next(row[1] for row in rows if Path(row[0]) == (self.repo / path).parent)
        folders = {Path(row[0]) for row in rows if changed in row[1:]}
        return [test for test in tests if (self.repo / test).parent in folders]


def _is_void(event: Json) -> bool:
    endless = ("panic: test timed out", "fatal error: out of memory", "runtime: out of memory")
    return event["Action"] == "build-fail" or event.get("Output", "").startswith(endless)


def _verdicts(events: list[Json]) -> Results:
    """Of the top-level tests. One that started and never ended has failed."""
    return {
        event["Test"]: event["Action"] in ("pass", "skip")
        for event in events
        if "/" not in event.get("Test", "/") and event["Action"] in ("run", "pass", "skip", "fail")
    }


RUNNERS = {"vitest": Vitest, "go": Go}
