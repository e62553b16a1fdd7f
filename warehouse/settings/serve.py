"""`[serve]`: the long-running service."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.section import Section

Port = Annotated[int, Meta(ge=0, le=65_535)]  # 0 takes any free one.
Positive = Annotated[int, Meta(ge=1)]


class ServeSettings(Section, frozen=True):
    host: str = "127.0.0.1"
    port: Port = 8470
    ui_port: Port = 8471
    require_tokens: bool = False  # On loopback too. Any other address always does.
    poll_seconds: Positive = 60
    parallel_syncs: Positive = 2
    sync_niceness: Annotated[int, Meta(ge=0, le=19)] = 10
    sql_seconds: Positive = 10
    webhook_secret_env: str = "LOREHOUSE_WEBHOOK_SECRET"
    sentry_dsn_env: str = "LOREHOUSE_SENTRY_DSN"
