"""Installs and starts independent servers. They are kept in $PEERS_CACHE between runs."""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

CACHE = Path(os.environ.get("PEERS_CACHE", Path.home() / ".cache" / "lorehouse-peers"))
START_SECONDS = 180


def cached(name, make):
    """The folder that `make(folder)` fills, once."""
    folder = CACHE / re.sub(r"[^\w.-]+", "-", name)
    done = folder.with_name(f"{folder.name}.done")
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            done.touch()
    return folder


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}: {done.stdout[-2000:]}{done.stderr[-2000:]}"
    return done.stdout


def conda(package):
    """The `bin` folder of a conda-forge package."""
    return cached(package, lambda folder: conda_install(package, folder)) / "bin"


def conda_install(package, folder):
    assert shutil.which("micromamba"), "the peer tests need micromamba on the PATH"
    create = ("micromamba", "create", "--yes", "--override-channels", "--channel", "conda-forge")
    run(*create, "--prefix", folder, package)


def with_node():
    """An environment whose Node.js is new enough for every peer."""
    return os.environ | {"PATH": f"{conda('nodejs>=24')}{os.pathsep}{os.environ['PATH']}"}


def npm(*packages):
    """The `node_modules` folder that holds these packages."""

    def install(folder):
        folder.mkdir()
        options = ("--ignore-scripts", "--save-exact", "--no-audit", "--no-fund")
        run("npm", "install", *options, "--prefix", folder, *packages, env=with_node())

    return cached("+".join(packages), install) / "node_modules"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(command, port, log, **options):
    """Runs a server, and all its children, from the moment that it listens on `port`."""
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _listens(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
