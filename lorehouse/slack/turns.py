"""Lets one replica at a time work on a thread or a fix. A turn dies with its process."""

import fcntl
import os
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, Self

from warehouse.workspace import Workspace


class Turn:
    """A locked file, which is removed only if the work ends well."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self.was_cut_short = os.fstat(file.fileno()).st_size > 0  # The turn before this one.
        file.truncate(1)  # Takes no room, so it works on a full disk.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._file:
            if not failure:
                self._path.unlink(missing_ok=True)


def take_turn(workspace: Workspace, *subject: str) -> Turn | None:
    """None while another has it."""
    path = workspace.home / "locks" / "slack" / sha256(ascii(subject).encode()).hexdigest()[:32]
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as opened, suppress(FileNotFoundError):
            file = opened.enter_context(path.open("ab", buffering=0))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return None
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):  # Or it was just removed.
                turn = Turn(path, file)
                opened.pop_all()
                return turn
