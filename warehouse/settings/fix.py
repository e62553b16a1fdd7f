"""`[fix]`: who writes a fix, and how it is tested."""

from warehouse.settings.section import Section


class FixSettings(Section, frozen=True):
    agent: str | None = None
