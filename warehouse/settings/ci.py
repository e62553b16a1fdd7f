"""What the sources that run builds have in common."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.sources import ServiceSettings

Positive = Annotated[int, Meta(ge=1)]
Slug = Annotated[str, Meta(pattern=r"^(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+\Z")]


class CiSettings(ServiceSettings, frozen=True):
    location: Slug
    """`ORGANISATION/PIPELINE` for Buildkite, and `OWNER/NAME` for GitHub."""
    backfill_builds: Positive = 200
    """How many of the newest builds the first sync fetches. Raise it to reach further back."""
    artifacts: tuple[str, ...] = ()
    """Globs of artifact paths or names. Without any, those that are named like reports."""
    artifact_megabytes: Positive = 200
    """The largest artifact, and the most that is unpacked from one."""
    logs_per_build: Annotated[int, Meta(ge=0)] = 20
    """The most log tails fetched for one build, each by a request. Jobs that failed it come
    first."""
    wait_seconds: Annotated[int, Meta(ge=0)] = 120
    """The longest wait for a rate limit."""
    webhook_secret_env: str | None = None
    """The variable that holds this source's [webhook](serving.md#webhooks) secret. Unset, it is
    that of `[serve]`."""
