"""`[review]`."""

from typing import Annotated, Literal

from msgspec import Meta

from warehouse.settings.section import Section


class ReviewSettings(Section, frozen=True):
    fail_on: Literal["high", "medium", "low"] = "high"  # The least priority that fails `--check`.
    guards: tuple[str, ...] = ()  # Names of access checks that would not be recognised as such.
    public_routes: tuple[str, ...] = ()  # Patterns, as in rules, of routes that need no guard.
    verify_seconds: Annotated[float, Meta(ge=0, le=3_600)] = 20  # For all verdicts; 0 gives none.
    model: bool = True  # Whether `[model]`, if there is one, reads the diff.
    model_requests: Annotated[int, Meta(ge=1, le=50)] = 4  # For one review.
