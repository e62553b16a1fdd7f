"""Postgres and Redis on loopback, each behind a password."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from tests.peers.programs import START_SECONDS, conda, conda_install, free_port, run, running

_NOBODY = 65534


@contextmanager
def postgres(password):
    """Yields the URL of an empty database, and a function that gives all its rows as text."""
    port = free_port()
    url = f"postgresql://lore:{quote(password, safe='')}@127.0.0.1:{port}/postgres"
    # It refuses to run as root, another user cannot get into our cache, and it cannot be moved.
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        folder, options = Path(name), {"cwd": name, "env": {"PATH": os.defpath}}
        conda_install("postgresql=18", folder / "installed")
        programs = folder / "installed" / "bin"
        (folder / "password").write_text(password)
        if os.getuid() == 0:
            shutil.chown(folder, _NOBODY, _NOBODY)
            options |= {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
        login = ("--username=lore", "--pwfile=password", "--auth=scram-sha-256")
        cheap = ("--no-sync", "--set=fsync=off")
        run(programs / "initdb", "data", "--encoding=UTF8", *login, *cheap, **options)
        server = (programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "")
        with running(server, port, folder / "postgres.log", **options) as process:
            try:
                deadline = time.monotonic() + START_SECONDS
                while subprocess.run([programs / "pg_isready", "--quiet", "-d", url]).returncode:
                    assert time.monotonic() < deadline, (folder / "postgres.log").read_text()
                    time.sleep(0.2)
                yield url, lambda: run(programs / "pg_dump", "--data-only", url)
            finally:
                process.send_signal(signal.SIGQUIT)  # Killed, it would leave its shared memory.
                process.wait()


@contextmanager
def redis(password, folder, port):
    """Yields its URL. It keeps nothing on the disk."""
    settings = folder / "redis.conf"
    settings.write_text(f'bind 127.0.0.1\nport {port}\nrequirepass "{password}"\nsave ""\n')
    server = (conda("redis-server=8") / "redis-server", settings)
    with running(server, port, folder / "redis.log", cwd=folder):
        yield f"redis://:{quote(password, safe='')}@127.0.0.1:{port}/0"
