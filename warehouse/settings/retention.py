"""`[retention]`: how long things are kept."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta

from warehouse.settings.section import Section

Days = int | str
FOREVER = "forever"
_MOST_DAYS = 36_500


class RetentionSettings(Section, frozen=True):
    """Days are a number, or `"forever"`. See [Retention](retention.md)."""

    build_days: Days = FOREVER
    """Builds, with their jobs, logs, test results and coverage. They cannot be got back."""
    event_days: Days = FOREVER
    """Sentry issues and their events, counted from when each was last seen."""
    question_days: Days = FOREVER
    """Questions asked in Slack, with their answers and votes."""
    selection_days: Days = 30
    """The test time that each selection saved, which the overview page adds up."""
    fix_days: Days = 14
    """The worktree and logs of a fix, counted from their last change. Its branch stays."""
    run_days: Days = 30
    """Dagster's history of runs."""
    successful_runs: Annotated[int, Meta(ge=2)] = 3
    """How many successes of each job and source that history holds. Each takes about 200 KB."""

    def __post_init__(self) -> None:
        for key in (each for each in self.__struct_fields__ if each.endswith("_days")):
            days = getattr(self, key)
            if days != FOREVER and not (isinstance(days, int) and 1 <= days <= _MOST_DAYS):
                raise ValueError(
                    f'`{key}` must be a number of days from 1 to {_MOST_DAYS}, or "{FOREVER}",'
                    f" and not {days!r}"
                )


def horizon(days: Days) -> datetime | None:
    """What is older has expired. It moves at midnight, so files are rewritten once a day."""
    if isinstance(days, str):
        return None
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return today - timedelta(days)
