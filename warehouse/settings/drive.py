"""A Google Drive source: one folder, with all below it."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.sources import ServiceSettings

DriveId = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+\Z")]


class DriveSettings(ServiceSettings, frozen=True, tag="drive"):
    location: DriveId  # Of a folder or a shared drive.
    resource_key: DriveId | None = None  # Part of the link to some folders.
    # Holds a service account's key, or the path of its file.
    key_env: str = "GOOGLE_APPLICATION_CREDENTIALS"
    login_file: str | None = None  # A user's login, which is then used instead of a key.
    api_url: str = "https://www.googleapis.com/drive/v3/"
    reconcile_hours: Annotated[int, Meta(ge=0)] = 24  # Between full listings.
    wait_seconds: Annotated[int, Meta(ge=0)] = 120  # The longest wait for a rate limit.
