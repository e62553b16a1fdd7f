"""Work spread over every core, where one item that hangs or crashes costs only itself."""

import atexit
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from warehouse.batching import batched

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCH_ITEMS = 40
BATCHES_AHEAD = 6  # For each worker. Enough that one slow batch leaves no other idle.
MOST_WORKERS = 8


def core_count() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MOST_WORKERS)


def start_pool(size: int) -> ProcessPoolExecutor:
    # Forking would copy our locks, and Dagster's and Arrow's threads mid-step.
    return ProcessPoolExecutor(size, multiprocessing.get_context("spawn"), _become_worker)


@contextmanager
def in_background(work: Callable[[Item], object], item: Item) -> Iterator[None]:
    """For work that is safe to kill, as it will be if it outlasts the block."""
    process = multiprocessing.get_context("spawn").Process(target=_work_alone, args=(work, item))
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def _work_alone(work: Callable[[Item], object], item: Item) -> None:
    _become_worker()
    work(item)


def map_isolated(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    cpu_seconds: float,
    fallback: Callable[[Item], Result],
    batch_items: int = BATCH_ITEMS,
) -> Iterator[Result]:
    """Yield `work(item)` in order, or `fallback(item)` if that ran out of time or crashed."""
    unsent = batched(items, batch_items)
    window = BATCHES_AHEAD * core_count()
    batches = deque(islice(unsent, window))
    while batches:
        pool = start_pool(min(core_count(), len(batches)))
        futures: deque[Future[list[Result]]] = deque()
        try:
            while batches:
                for batch in islice(batches, len(futures), None):
                    futures.append(pool.submit(_run_batch, work, batch, cpu_seconds))
                yield from futures.popleft().result()
                batches.popleft()
                batches.extend(islice(unsent, 1))
        except BrokenProcessPool:
            yield from _one_by_one(work, batches.popleft(), cpu_seconds, fallback)
            batches.extend(islice(unsent, 1))
        finally:
            pool.shutdown(cancel_futures=True)


def _one_by_one(
    work: Callable[[Item], Result],
    items: list[Item],
    cpu_seconds: float,
    fallback: Callable[[Item], Result],
) -> Iterator[Result]:
    while items:
        with start_pool(1) as pool:
            # If a worker cannot even start, no item is to blame: let that be raised.
            pool.submit(_run_batch, work, [], cpu_seconds).result()
            try:
                while items:
                    yield from pool.submit(_run_batch, work, items[:1], cpu_seconds).result()
                    del items[0]
            except BrokenProcessPool:
                yield fallback(items.pop(0))


def _run_batch(
    work: Callable[[Item], Result], batch: Sequence[Item], cpu_seconds: float
) -> list[Result]:
    results = []
    try:
        for item in batch:
            # SIGPROF has no handler, so it ends the worker even in the middle of C code.
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
            results.append(work(item))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return results


def _become_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report.
    atexit.register(os._exit, 0)  # Freeing millions of objects one by one would take a second.
    gc.set_threshold(200_000, 50, 100)  # The work makes many small objects and few cycles.
    sys.modules.setdefault("numpy", None)  # type: ignore[arg-type]  # Or pyarrow would load it.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
