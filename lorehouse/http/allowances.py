"""How often each client may ask, in memory that no number of clients can grow."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")

MOST_CLIENTS = 10_000


class Recent(Generic[Value]):
    """A mapping that forgets what was set longest ago."""

    def __init__(self) -> None:
        self._values: OrderedDict[Hashable, Value] = OrderedDict()

    def __len__(self) -> int:
        return len(self._values)

    def get(self, key: Hashable) -> Value | None:
        return self._values.get(key)

    def set(self, key: Hashable, value: Value) -> None:
        self._values[key] = value
        self._values.move_to_end(key)
        if len(self._values) > MOST_CLIENTS:
            self._values.popitem(last=False)

    def forget(self, key: Hashable) -> None:
        self._values.pop(key, None)


class Allowances:
    """A token bucket for each client. It holds a minute's requests, and refills evenly."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute  # 0 is no limit.
        self.buckets: Recent[tuple[float, float]] = Recent()  # What was left, and when.

    def take(self, client: Hashable, now: float) -> float:
        """0 if the request may go ahead, or else the seconds until one may."""
        if not self.per_minute:
            return 0
        left, then = self.buckets.get(client) or (self.per_minute, now)
        left = min(self.per_minute, left + (now - then) * self.per_minute / 60)
        self.buckets.set(client, (left - 1 if left >= 1 else left, now))
        return max(0, 1 - left) * 60 / self.per_minute
