"""Keeps child processes running, and lets none of them, or of theirs, outlive us."""

import logging
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lorehouse.http.backend import PartHealth
from warehouse.scrubbing import scrub

READY_VARIABLE = "LOREHOUSE_READY_FILE"  # A child creates this file once it is at work.

_STOP_SECONDS = 3
_LONGEST_PAUSE_SECONDS = 60
_MOST_LOG_BYTES = 10_000_000
# Leads a child's process group. Its input closes when we die, even by SIGKILL.
_GUARD = f"trap '' TERM HUP; read _; kill -TERM 0; sleep {_STOP_SECONDS}; kill -KILL 0"

_log = logging.getLogger(__name__)


class Child:
    def __init__(
        self,
        name: str,
        command: Sequence[str],
        folder: Path,
        variables: Mapping[str, str],
        descriptors: Sequence[int] = (),
        locks: Sequence[int] = (),
    ) -> None:
        """The child inherits `descriptors`. Its guard keeps `locks` open until the group ends."""
        self._locks = locks
        self.name = name
        self.log_file = folder / f"{name}.log"
        self._ready_file = folder / f"{name}.ready"
        self._command, self._folder, self._descriptors = command, folder, descriptors
        self._variables = {**variables, READY_VARIABLE: str(self._ready_file)}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, name=name, daemon=True)
        self._restarts = 0
        self._last_exit: str | None = None

    def start(self) -> None:
        self._ready_file.unlink(missing_ok=True)
        self._thread.start()

    def health(self) -> PartHealth:
        if self._ready_file.exists():
            return PartHealth("ok", self._restarts, self._last_exit)
        return PartHealth("down" if self._restarts else "starting", self._restarts, self._last_exit)

    def _keep_running(self) -> None:
        pause = 1
        while not self._stopping.is_set():
            started = time.monotonic()
            try:
                ending = self._run_once()
            except OSError as error:
                ending = f"could not start ({error.strerror})"
            if self._stopping.is_set():
                return
            self._last_exit = f"{ending}: see {self.log_file}"
            self._restarts += 1
            _log.error("%s %s; restarting it", self.name, self._last_exit)
            if time.monotonic() - started > _LONGEST_PAUSE_SECONDS:
                pause = 1
            self._stopping.wait(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    def _run_once(self) -> str:
        # A group, not a session: Linux weighs niceness only within a session.
        with (
            _scrubbed_into(self.log_file) as log,
            subprocess.Popen(
                ["/bin/sh", "-c", _GUARD],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=self._locks,
                process_group=0,
            ) as guard,
            subprocess.Popen(
                self._command,
                cwd=self._folder,
                env=self._variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=self._descriptors,
                process_group=guard.pid,
            ) as process,
        ):
            try:
                while process.poll() is None and not self._stopping.wait(0.2):
                    pass
                self._ready_file.unlink(missing_ok=True)
            finally:
                _end_group(guard.pid, process)
        code = process.returncode
        return f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"


def stop_children(children: Sequence[Child]) -> None:
    for child in children:
        child._stopping.set()
    for child in children:
        if child._thread.is_alive():
            child._thread.join()


@contextmanager
def _scrubbed_into(log_file: Path) -> Iterator[BinaryIO]:
    """A pipe, so that whatever a child prints is scrubbed before it reaches the disk."""
    with suppress(OSError):
        log_file.touch()
    reading, writing = os.pipe()
    copying = threading.Thread(target=_copy_lines, args=[reading, log_file], daemon=True)
    copying.start()
    with os.fdopen(writing, "wb") as pipe:
        yield pipe
    copying.join(1)  # A process that left the group may still hold the pipe.


def _copy_lines(descriptor: int, log_file: Path) -> None:
    with os.fdopen(descriptor, encoding="utf-8", errors="replace") as pipe:
        while line := pipe.readline(_MOST_LOG_BYTES):
            # On a full disk the line is lost, and the child carries on.
            with suppress(OSError), log_file.open("ab") as log:
                if log.tell() > _MOST_LOG_BYTES:
                    log.truncate(0)
                log.write(scrub(line).encode())


def _end_group(group: int, process: subprocess.Popen[bytes]) -> None:
    """A sync may be killed at any point: the store shows the old version or the new."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
        os.killpg(group, signal.SIGKILL)
