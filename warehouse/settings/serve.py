"""`[serve]`: the long-running service."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.section import Section

Port = Annotated[int, Meta(ge=0, le=65_535)]  # 0 takes any free one.
Positive = Annotated[int, Meta(ge=1)]


class ServeSettings(Section, frozen=True):
    """The [service](serving.md). Restart `serve` after changing these."""

    host: str = "127.0.0.1"
    """The API's address; also `--host`."""
    port: Port = 8470
    """The API's port; also `--port`. 0 takes a free one."""
    ui_port: Port = 8471
    """The port of Dagster's UI; also `--ui-port`."""
    require_tokens: bool = False
    """Require tokens on loopback too. Any other address always does."""
    poll_seconds: Positive = 60
    """How often each source is checked for changes."""
    parallel_syncs: Positive = 2
    """How many sources sync at once."""
    sync_niceness: Annotated[int, Meta(ge=0, le=19)] = 10
    """The CPU priority of syncs: 0 is normal, and 19 the lowest."""
    sql_seconds: Positive = 10
    """The time limit of `/v1/sql`."""
    requests_per_minute: Annotated[int, Meta(ge=0)] = 3000
    """How many requests one [client](limits.md#clients) may send to a replica. 0 is no limit."""
    requests_at_once: Positive = 256
    """How many requests a replica has under way before it refuses more."""
    trusted_proxies: tuple[str, ...] = ()
    """The addresses or networks of proxies whose `X-Forwarded-For` names the client."""
    webhook_secret_env: str = "LOREHOUSE_WEBHOOK_SECRET"
    """The variable that holds the secret of webhooks."""
    sentry_dsn_env: str = "LOREHOUSE_SENTRY_DSN"
    """The variable that holds a Sentry DSN, to which lorehouse reports its own errors."""
