"""`[memory]`: where each repository's notes are kept."""

from warehouse.settings.section import Section


class MemorySettings(Section, frozen=True):
    pass
