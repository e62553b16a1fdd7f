"""`[findings]`: when something that stands in the code is reported."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.section import Section


class FindingsSettings(Section, frozen=True):
    dead_after_days: Annotated[int, Meta(ge=0, le=36_500)] = 14
    ignore_documents: tuple[str, ...] = ()  # In .gitignore syntax. They may name code that is gone.
