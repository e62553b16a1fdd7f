"""The `lorehouse` command, in this process for speed or in its own where that matters."""

import gc
import io
import json
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from lorehouse.cli.app import main

ROOT = Path(__file__).parents[2]
HANG_SECONDS = 300  # Only ends a test that would otherwise wait for ever.


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str

    @property
    def error(self):
        """The one line that a failure must come down to."""
        assert "Traceback" not in self.err, self.err
        [line] = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert self.err.endswith(f"{line}\n"), self.err
        return line


@dataclass(frozen=True)
class Cli:
    home: Path
    cwd: Path

    def run(self, *words, cwd=None):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with (
            mock.patch.dict(os.environ, LOREHOUSE_HOME=str(self.home)),
            mock.patch.object(sys, "argv", ["lorehouse", *map(str, words)]),
            chdir(cwd or self.cwd),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            code = _exit_code_of_main()
        return Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def ok(self, *words, cwd=None):
        result = self.run(*words, cwd=cwd)
        assert result.code == 0, result.out + result.err
        return result

    def json(self, *words, cwd=None):
        return json.loads(self.ok(*words, "--json", cwd=cwd).out)

    def rows(self, query):
        return [tuple(row.values()) for row in self.json("sql", query)]

    def found(self, text, *options):
        return [hit["path"] for hit in self.json("search", text, *options)["results"]]

    def index(self, location, *options):
        self.ok("add", "repo", location, *options)
        self.ok("sync")

    def start(self, *words, python=("-m", "lorehouse"), cwd=None):
        """A process of its own. `python` is what the interpreter is given before `words`."""
        return subprocess.Popen(
            [sys.executable, *map(str, (*python, *words))],
            cwd=cwd or self.cwd,
            env=os.environ | {"LOREHOUSE_HOME": str(self.home)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


def finish(process):
    """Wait for a process, and for every child of it, since they share its pipes."""
    try:
        out, err = process.communicate(timeout=HANG_SECONDS)
    finally:
        process.kill()
    return Result(process.returncode, out, err)


def _exit_code_of_main():
    threshold = gc.get_threshold()
    try:
        main()
    except SystemExit as stop:
        return stop.code or 0
    finally:
        gc.unfreeze()
        gc.set_threshold(*threshold)
    return 0
