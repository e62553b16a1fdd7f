"""A Google Drive source: one folder, with all below it."""

from warehouse.settings.sources import ServiceSettings


class DriveSettings(ServiceSettings, frozen=True, tag="drive"):
    pass
