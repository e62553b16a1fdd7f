"""`[serve]`: the long-running service."""

from warehouse.settings.section import Section


class ServeSettings(Section, frozen=True):
    host: str = "127.0.0.1"
    port: int = 8470
