"""Whether a run's process is alive, seen from any machine.

Celery says that a task is running long after its worker was killed, and a heartbeat would take a
slow worker for a dead one. A lock is freed exactly when the run's locks on its source are.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from warehouse.workspace import Workspace


@contextmanager
def showing_life(workspace: Workspace, run_id: str) -> Iterator[None]:
    with _open_lock(workspace, run_id) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            Path(lock.name).unlink(missing_ok=True)


def is_alive(workspace: Workspace, run_id: str) -> bool:
    with _open_lock(workspace, run_id) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        Path(lock.name).unlink(missing_ok=True)
        return False


def _open_lock(workspace: Workspace, run_id: str) -> BinaryIO:
    folder = workspace.home / "locks" / "runs"
    folder.mkdir(parents=True, exist_ok=True)
    return (folder / f"{run_id}.lock").open("a+b")
