"""`[review]`."""

from typing import Annotated, Literal

from msgspec import Meta

from warehouse.settings.section import Section


class ReviewSettings(Section, frozen=True):
    """The [review](review.md) of a change."""

    fail_on: Literal["high", "medium", "low"] = "high"
    """The least priority that fails `--check`."""
    guards: tuple[str, ...] = ()
    """Access checks whose names do not say so."""
    public_routes: tuple[str, ...] = ()
    """Routes that need no guard, as patterns such as `"GET /status"` or `"/embed/*"`."""
    verify_seconds: Annotated[float, Meta(ge=0, le=3_600)] = 20
    """The time for all verdicts together. 0 gives none."""
    model: bool = True
    """Whether `[model]`, if there is one, reads the diff."""
    model_requests: Annotated[int, Meta(ge=1, le=50)] = 4
    """The most for one review. A note says if the diff needed more."""
