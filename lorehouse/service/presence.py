"""The locks by which long-running processes know of each other."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from warehouse.workspace import Workspace


@contextmanager
def present(workspace: Workspace) -> Iterator[None]:
    """Shows a restore that the workspace is in use. Any number of processes may be present."""
    with open_lock(workspace, "replicas") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def open_lock(workspace: Workspace, name: str) -> BinaryIO:
    workspace.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = workspace.home / "locks"
    folder.mkdir(exist_ok=True)
    return (folder / f"{name}.lock").open("a+b")
