"""A Google Drive source: one folder, with all below it."""

from typing import Annotated

from msgspec import Meta

from warehouse.settings.sources import ServiceSettings

DriveId = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+\Z")]


class DriveSettings(ServiceSettings, frozen=True, tag="drive"):
    """A [Google Drive](drive.md) folder, with all below it."""

    location: DriveId
    """The id of a folder or a shared drive. `add` takes it from the link."""
    resource_key: DriveId | None = None
    """The key that the links to some folders carry."""
    key_env: str = "GOOGLE_APPLICATION_CREDENTIALS"
    """The variable that holds a service account's key, or the path of its file."""
    login_file: str | None = None
    """A user's login, which is then used instead of a key."""
    api_url: str = "https://www.googleapis.com/drive/v3/"
    """The API's address. It must end in `/drive/v3/`."""
    reconcile_hours: Annotated[int, Meta(ge=0)] = 24
    """The time between full listings. 0 lists at every sync."""
    wait_seconds: Annotated[int, Meta(ge=0)] = 120
    """The longest wait for a rate limit."""
