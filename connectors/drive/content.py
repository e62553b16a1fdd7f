"""One file's text: an export of Google's own kinds, or a download of any other."""

from posixpath import splitext
from typing import NamedTuple

from connectors.documents import MOST_BYTES, TOO_LARGE, UnreadableError, is_readable, read_document
from connectors.drive.client import DeniedError, Drive
from connectors.drive.items import NATIVE, Item
from connectors.drive.markdown import cleaned_export
from connectors.http.errors import UnavailableError

_VERSION = 1  # Raise it when the same file would give different text.
_MARKDOWN = "text/markdown"
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_SLIDES = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
# Best first. Pictures can take an export over Drive's limit, and plain text has none.
_EXPORTS = {
    f"{NATIVE}document": (_MARKDOWN, "text/plain"),
    f"{NATIVE}spreadsheet": (_WORKBOOK,),  # CSV would be the first tab only.
    f"{NATIVE}presentation": (_SLIDES, "text/plain"),  # Plain text does not mark the slides.
}


class Content(NamedTuple):
    data: bytes
    media_type: str


class Missing(NamedTuple):
    reason: str
    is_settled: bool = True  # It will stay so until the file changes.
    is_outage: bool = False  # It says nothing about the file.


def is_document(item: Item) -> bool:
    if item.media_type.startswith(NATIVE):
        return item.media_type in _EXPORTS
    return is_readable(item.name, item.media_type)


def stamp_of(item: Item) -> str:
    """The same for as long as the text is."""
    suffix = "" if item.media_type in _EXPORTS else splitext(item.name)[1].lower()
    return f"{_VERSION} {item.revision} {item.media_type} {suffix} {item.can_download}"


def fetch(drive: Drive, item: Item) -> Content | Missing:
    if not item.can_download:
        return Missing("its owner does not let viewers download it")
    try:
        if item.media_type in _EXPORTS:
            return _export(drive, item)
        if item.size > MOST_BYTES:
            return Missing(TOO_LARGE)
        return Content(drive.download(item), item.media_type)
    except DeniedError as error:
        if error.reason == "exportSizeLimitExceeded":
            return Missing("larger than the 10 MB that Drive exports")
        return Missing(str(error), is_settled=False)
    except UnavailableError as error:
        return Missing(str(error), is_settled=False, is_outage=True)


def text_of(item: Item, content: Content) -> str | Missing:
    is_export = item.media_type in _EXPORTS
    data = content.data
    if is_export and content.media_type == _MARKDOWN:  # First, or images would count as text.
        data = cleaned_export(data.decode("utf-8-sig", errors="replace")).encode()
    try:
        return read_document("export" if is_export else item.name, data, content.media_type)
    except UnreadableError as error:
        return Missing(error.reason)


def _export(drive: Drive, item: Item) -> Content:
    *better, plainest = _EXPORTS[item.media_type]
    for media_type in better:
        try:
            return Content(drive.export(item, media_type), media_type)
        except DeniedError as error:
            if error.reason != "exportSizeLimitExceeded":
                raise
        except UnavailableError:
            pass  # An export that is too large can also end in HTTP 500.
    return Content(drive.export(item, plainest), plainest)
