"""Runs parsers in a process of their own, so that a hostile file costs only itself."""

import logging
import multiprocessing
import resource
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from connectors.documents.limits import MOST_MEMORY_BYTES, UnreadableError
from warehouse.errors import LorehouseError

_WALL_SECONDS_PER_CPU_SECOND = 10  # For a parser that waits instead of spinning.


class _Worker:
    """Kept from file to file, since the parsers take longer to import than to run."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()
        try:
            self.pipe.recv()
        except EOFError:  # No file is to blame, so none may be recorded as skipped.
            raise LorehouseError("the process that reads documents could not start") from None

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


_idle: list[_Worker] = []
_turn = threading.Lock()


def run_isolated(work: Callable[[], str], cpu_seconds: float) -> str:
    with _turn:
        worker = _idle.pop() if _idle and _idle[-1].process.is_alive() else _Worker()
        try:
            outcome = _ask(worker, work, cpu_seconds)
        except BaseException:
            worker.stop()
            raise
        _idle[:] = [worker]
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _ask(worker: _Worker, work: Callable[[], str], cpu_seconds: float) -> str | Exception:
    too_slow = UnreadableError(f"took more than {cpu_seconds:g} seconds to read")
    try:
        worker.pipe.send((work, cpu_seconds))
        if not worker.pipe.poll(max(60, cpu_seconds * _WALL_SECONDS_PER_CPU_SECOND)):
            raise too_slow
        outcome: str | Exception = worker.pipe.recv()
    except (EOFError, OSError):
        worker.process.join()
        if worker.process.exitcode == -signal.SIGPROF:
            raise too_slow from None
        if worker.process.exitcode in (-signal.SIGTERM, -signal.SIGKILL):
            raise LorehouseError("the process that reads documents was stopped") from None
        raise UnreadableError("crashed its parser") from None
    return outcome


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report.
    logging.disable()  # Parsers complain at length about files that they read well enough.
    warnings.simplefilter("ignore")
    sys.modules.setdefault("numpy", None)  # type: ignore[arg-type]  # Or openpyxl would load it.
    with suppress(ValueError, OSError):  # Not every system lets it be set.
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY_BYTES, MOST_MEMORY_BYTES))
    with suppress(EOFError, OSError):  # The parent has gone.
        pipe.send(None)
        while True:
            pipe.send(_attempt(*pipe.recv()))


def _attempt(work: Callable[[], str], cpu_seconds: float) -> str | Exception:
    # SIGPROF has no handler, so it ends the process even in the middle of C code.
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        return work()
    except Exception as error:
        return error
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
