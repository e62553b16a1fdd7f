"""`[review]`."""

from warehouse.settings.section import Section


class ReviewSettings(Section, frozen=True):
    pass
