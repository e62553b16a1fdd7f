"""Each service's way of stating its rate limits, as data."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

_UNSTATED_SECONDS = 60
_MARGIN_SECONDS = 1  # Resets are rounded to whole seconds.


@dataclass(frozen=True, slots=True)
class Quota:
    remaining: str  # The names of two headers.
    reset: str
    is_epoch: bool  # Otherwise the reset is in seconds from now.


@dataclass(frozen=True, slots=True)
class RateLimits:
    quotas: tuple[Quota, ...]
    # A 403 is a rate limit if it states a wait or holds this. None: a 403 never is.
    forbidden_words: bytes | None = None

    def pause(self, headers: Mapping[str, str], now: float) -> float | None:
        """Seconds until every used-up quota is reset. None if all have room."""
        now = _moment(headers.get("date")) or now  # Our clock may differ from theirs.
        waits = [
            max(reset - now if quota.is_epoch else reset, 0) + _MARGIN_SECONDS
            for quota in self.quotas
            if _number(headers.get(quota.remaining)) == 0
            and (reset := _number(headers.get(quota.reset))) is not None
        ]
        return max(waits, default=None)

    def refusal(
        self, status: int, headers: Mapping[str, str], body: bytes, now: float, earlier: int
    ) -> float | None:
        """Seconds to wait if this reply is a rate limit, after `earlier` others in a row."""
        words = self.forbidden_words
        if status != 429 and (status != 403 or words is None):
            return None
        if (stated := _number(headers.get("retry-after"))) is not None:
            return max(stated, _MARGIN_SECONDS)
        if (stated := self.pause(headers, now)) is not None:
            return stated
        if status == 429 or (words and words in body.lower()):
            return _UNSTATED_SECONDS * 2.0**earlier
        return None


def _number(text: str | None) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(text or "")):
            return number
    return None


def _moment(text: str | None) -> float | None:
    with suppress(ValueError):
        return parsedate_to_datetime(text or "").timestamp()
    return None
