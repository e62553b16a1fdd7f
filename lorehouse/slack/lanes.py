"""Work that runs in order within a key, and never waits for another key's."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Hashable

log = logging.getLogger(__name__)


class Lanes:
    """A busy key has a thread of its own, so a job may sleep through a rate limit."""

    def __init__(self) -> None:
        self._waiting: dict[Hashable, deque[Callable[[], None]]] = {}
        self._changed = threading.Condition()

    def add(self, key: Hashable, job: Callable[[], None]) -> None:
        with self._changed:
            if key not in self._waiting:
                threading.Thread(target=self._run, args=[key], name="slack", daemon=True).start()
            self._waiting.setdefault(key, deque()).append(job)

    def is_busy(self, key: Hashable) -> bool:
        with self._changed:
            return key in self._waiting

    def wait(self, seconds: float) -> bool:
        """False if work was still running after `seconds`."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, seconds)

    def _run(self, key: Hashable) -> None:
        while job := self._next(key):
            try:
                job()
            except Exception:
                log.exception("A Slack job failed")

    def _next(self, key: Hashable) -> Callable[[], None] | None:
        with self._changed:
            if self._waiting[key]:
                return self._waiting[key].popleft()
            del self._waiting[key]
            self._changed.notify_all()
            return None
