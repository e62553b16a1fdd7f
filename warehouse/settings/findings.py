"""`[findings]`: when something that stands in the code is reported."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.section import Section


class FindingsSettings(Section, frozen=True):
    """When [findings](findings.md) are reported."""

    dead_after_days: Annotated[int, Meta(ge=0, le=36_500)] = 14
    """How long a symbol must be unreferenced before it is reported as dead."""
    ignore_documents: tuple[str, ...] = ()
    """Documents of any source that may name code which is gone, in `.gitignore` syntax."""
