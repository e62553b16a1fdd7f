"""What Drive says of a file, and the part of it that is kept."""

from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct

from warehouse.documents.store import cleaned

NATIVE = "application/vnd.google-apps."
FOLDER = f"{NATIVE}folder"
SHORTCUT = f"{NATIVE}shortcut"
FILE_FIELDS = (
    "id,name,mimeType,parents,driveId,resourceKey,trashed,createdTime,modifiedTime,md5Checksum,"
    "size,webViewLink,capabilities(canDownload),shortcutDetails(targetId,targetResourceKey)"
)

_EPOCH = datetime.fromtimestamp(0, UTC)


class Item(NamedTuple):
    """A row of `drive_items`."""

    id: str
    parent: str
    name: str
    media_type: str
    drive: str  # Empty outside shared drives.
    resource_key: str
    target: str  # Of a shortcut.
    target_key: str
    created: int
    modified: int
    revision: str  # Differs when the content does.
    size: int
    can_download: bool
    url: str
    path: str = ""

    @property
    def is_folder(self) -> bool:
        return self.media_type == FOLDER


class _Shortcut(Struct, frozen=True, rename="camel"):
    target_id: str = ""
    target_resource_key: str = ""


class _Capabilities(Struct, frozen=True, rename="camel"):
    can_download: bool = True


class File(Struct, frozen=True, rename="camel"):
    id: str
    name: str
    mime_type: str
    parents: tuple[str, ...] = ()
    drive_id: str = ""
    resource_key: str = ""
    trashed: bool = False
    created_time: datetime = _EPOCH
    modified_time: datetime = _EPOCH
    md5_checksum: str = ""
    size: int = 0
    web_view_link: str = ""
    capabilities: _Capabilities = _Capabilities()
    shortcut_details: _Shortcut = _Shortcut()

    def item(self) -> Item:
        return Item(
            id=self.id,
            parent=self.parents[0] if self.parents else "",
            name=cleaned(self.name),
            media_type=self.mime_type,
            drive=self.drive_id,
            resource_key=self.resource_key,
            target=self.shortcut_details.target_id,
            target_key=self.shortcut_details.target_resource_key,
            created=int(self.created_time.timestamp()),
            modified=int(self.modified_time.timestamp()),
            # Not `version`, which rises when a file is only viewed or shared.
            revision=self.md5_checksum or self.modified_time.isoformat(),
            size=self.size,
            can_download=self.capabilities.can_download,
            url=self.web_view_link or f"https://drive.google.com/open?id={self.id}",
        )


class Change(Struct, frozen=True, rename="camel"):
    change_type: str = "file"  # Or "drive".
    file_id: str = ""
    drive_id: str = ""
    file: File | None = None  # None if it was deleted, or access to it was lost.
