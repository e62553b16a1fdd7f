"""`[findings]`."""

from warehouse.settings.section import Section


class FindingsSettings(Section, frozen=True):
    pass
