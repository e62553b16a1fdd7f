"""What the sources that run builds have in common."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.sources import ServiceSettings

Positive = Annotated[int, Meta(ge=1)]
Slug = Annotated[str, Meta(pattern=r"^(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+\Z")]


class CiSettings(ServiceSettings, frozen=True):
    location: Slug
    backfill_builds: Positive = 200  # How many of the newest the first sync fetches.
    artifacts: tuple[str, ...] = ()  # Globs; none takes those that are named like reports.
    artifact_megabytes: Positive = 200  # Of one artifact, packed or unpacked.
    logs_per_build: Annotated[int, Meta(ge=0)] = 20  # Each costs a request.
    wait_seconds: Annotated[int, Meta(ge=0)] = 120  # The longest wait for a rate limit.
    webhook_secret_env: str | None = None  # None is that of [serve].
