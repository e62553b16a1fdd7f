"""Google Drive v3 and Google's token endpoint, with the traps that the real ones have."""

import hashlib
import io
import json
import re
from dataclasses import dataclass
from functools import cache
from urllib.parse import parse_qs

from connectors.drive import source as connector
from tests.support.loopback import TOKEN, Answer, Loopback
from tests.support.services import Source
from warehouse.progress import unwatched
from warehouse.store.source import SourceStore

KEY_ENV = "DRIVE_KEY_FOR_TESTS"
ROBOT, PERSON = "reader@project.example.com", "dev@example.com"
REFRESH_TOKEN = "refresh-token-for-tests"
NATIVE = "application/vnd.google-apps."
FOLDER, SHORTCUT, DOC, SHEET, SLIDES = (
    NATIVE + kind for kind in ("folder", "shortcut", "document", "spreadsheet", "presentation")
)
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"


def refusal(status, reason, headers=None):
    errors = [{"domain": "global", "reason": reason, "message": reason}]
    body = {"error": {"code": status, "message": reason, "errors": errors}}
    return Answer(status, body, headers or {})


def is_content(request):
    return request.path.endswith("/export") or request.get("alt") == "media"


@dataclass
class Entry:
    id: str
    name: str
    type: str
    parent: str | None
    created: str
    modified: str
    content: object = None  # Bytes; or for a native file, bytes or an Answer by media type.
    target: str | None = None
    trashed: bool = False
    shared: bool | None = None  # None inherits.
    can_download: bool = True
    key: str | None = None
    version: int = 1
    is_drive: bool = False


class FakeDrive(Loopback):
    """The account sees what is shared with it. `top` is such a folder, and `other` is one more."""

    request_queue_size = 64

    def __init__(self, time=None, page_size=3):
        routes = {
            "/drive/v3/about": lambda _: Answer(200, {"user": {"emailAddress": PERSON}}),
            "/drive/v3/files": self._list,
            "/drive/v3/files/([^/]+)": self._get,
            "/drive/v3/files/([^/]+)/export": self._export,
            "/drive/v3/changes/startPageToken": self._start,
            "/drive/v3/changes": self._changes,
        }
        super().__init__(time, routes)
        self.url, self.page_size, self.token = f"{self.origin}/drive/v3/", page_size, TOKEN
        self.entries, self._feeds, self._position, self._made = {}, {}, 0, 0
        self.top = self.add("Handbook", FOLDER, None, shared=True)
        self.other = self.add("Other", FOLDER, None, shared=True)

    def add(self, name, type, parent, content=None, **more):
        self._made += 1
        id, now = f"id{self._made}", self.time.tick(1)
        self.entries[id] = Entry(id, name, type, parent, now, now, content, **more)
        self._report(id, None)
        return id

    def folder(self, name, parent=None):
        return self.add(name, FOLDER, parent or self.top)

    def shared_drive(self, name, member=True):
        return self.add(name, FOLDER, None, shared=member, is_drive=True)

    def doc(self, name, text, parent=None):
        return self.add(name, DOC, parent or self.top, {"text/markdown": text.encode()})

    def upload(self, name, content, parent=None, type="text/plain"):
        return self.add(name, type, parent or self.top, content)

    def shortcut(self, name, target, parent=None):
        return self.add(name, SHORTCUT, parent or self.top, target=target)

    def write(self, id, text):
        if self.entries[id].type == DOC:
            self.change(id, content={"text/markdown": text.encode()}, modified=self.time.tick(1))
        else:
            self.change(id, content=text.encode())  # An upload keeps its old local time.

    def change(self, id, **values):
        """Only this entry is reported, whatever is below it. With no values, it was viewed."""
        before = self._feed_of(id)
        vars(self.entries[id]).update(values, version=self.entries[id].version + 1)
        self._report(id, before)

    def delete(self, id):
        before = self._feed_of(id)
        for each in [each for each in self.entries if id in [e.id for e in self.line(each)]]:
            del self.entries[each]
        self._report(id, before)

    def line(self, id):
        """An entry, then its ancestors."""
        while id in self.entries:
            yield self.entries[id]
            id = self.entries[id].parent

    def is_visible(self, id):
        return next((each.shared for each in self.line(id) if each.shared is not None), False)

    def is_trashed(self, id):
        return any(each.trashed for each in self.line(id))

    def downloads(self):
        return [each.path.split("/")[4] for each in self.requests if is_content(each)]

    def listed(self):
        lists = [each for each in self.requests if each.path == "/drive/v3/files"]
        return {each.get("q").split("'")[1] for each in lists}

    def key(self):
        return json.dumps(
            {
                "type": "service_account",
                "client_email": ROBOT,
                "private_key": _private_key(),
                "token_uri": f"{self.origin}/token",
            }
        )

    def oauth_client(self):
        uris = {"auth_uri": f"{self.origin}/auth", "token_uri": f"{self.origin}/token"}
        return json.dumps({"installed": {"client_id": "client", "client_secret": "s"} | uris})

    def answer(self, request):
        if request.path == "/token":
            return self._token(request)
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return refusal(401, "authError")
        return super().answer(request)

    def _token(self, request):
        form = {key: value for key, [value] in parse_qs(request.body.decode()).items()}
        granted = {"access_token": self.token, "expires_in": 3600, "token_type": "Bearer"}
        if form.get("code") == "consented" and form.get("code_verifier"):
            return Answer(200, granted | {"refresh_token": REFRESH_TOKEN})
        if form.get("assertion") or form.get("refresh_token") == REFRESH_TOKEN:
            return Answer(200, granted)
        return Answer(400, {"error": "invalid_grant"})

    def _drive_of(self, id):
        return next((each.id for each in self.line(id) if each.is_drive), None)

    def _feed_of(self, id):
        """A member hears of a drive's items in the drive's feed only."""
        if not self.is_visible(id):
            return None
        drive = self._drive_of(id)
        return drive if drive and drive != id and self.is_visible(drive) else "own"

    def _report(self, id, before):
        self._position += 1
        for name in {before, self._feed_of(id)} - {None}:
            feed = self._feeds.setdefault(name, {})
            feed.pop(id, None)
            feed[id] = self._position  # Drive keeps only a file's latest change.

    def _may_see(self, request, id, flags=("supportsAllDrives",)):
        keys = request.headers.get("X-Goog-Drive-Resource-Keys", "")
        if not self.is_visible(id) or (self.entries[id].key and self.entries[id].key not in keys):
            return False
        return not self._drive_of(id) or all(request.get(flag) == "true" for flag in flags)

    def _described(self, entry):
        file = {
            "kind": "drive#file",
            "id": entry.id,
            "name": entry.name,
            "mimeType": entry.type,
            "parents": [entry.parent] if self.is_visible(entry.parent) else None,
            "driveId": self._drive_of(entry.id),
            "resourceKey": entry.key,
            "trashed": self.is_trashed(entry.id),
            "explicitlyTrashed": entry.trashed,
            "createdTime": entry.created,
            "modifiedTime": entry.modified,
            "version": str(entry.version),
            "webViewLink": f"https://drive.example.com/{entry.id}/view",
            "capabilities": {"canDownload": entry.can_download},
        }
        if isinstance(entry.content, bytes):
            file["md5Checksum"] = hashlib.md5(entry.content).hexdigest()
            file["size"] = str(len(entry.content))
        if entry.target:
            key = getattr(self.entries.get(entry.target), "key", None)
            details = {"targetId": entry.target} | ({"targetResourceKey": key} if key else {})
            file["shortcutDetails"] = details
        return {name: value for name, value in file.items() if value is not None}

    def _outsider(self, request):
        drive = request.get("driveId")
        if drive and not self.is_visible(drive):
            return refusal(403, "teamDriveMembershipRequired")
        return None

    def _list(self, request):
        found = re.fullmatch(r"'([\w-]+)' in parents( and trashed=false)?", request.get("q"))
        if not found:
            return refusal(400, "invalid")
        flags = ("supportsAllDrives", "includeItemsFromAllDrives")
        children = [
            each
            for each in list(self.entries.values())
            if each.parent == found[1]
            and self._may_see(request, found[1], flags)
            and self.is_visible(each.id)
            and not (found[2] and self.is_trashed(each.id))
        ]
        start = int(request.get("pageToken", 0))
        end = start + min(self.page_size, int(request.get("pageSize", 100)))
        body = {"files": [self._described(each) for each in children[start:end]]}
        body |= {"nextPageToken": str(end)} if end < len(children) else {}
        default = "nextPageToken,files(kind,id,name,mimeType)"
        return self._outsider(request) or _answer(request, body, default)

    def _get(self, request, id):
        if not self._may_see(request, id):
            return refusal(404, "notFound")
        entry = self.entries[id]
        if request.get("alt") != "media":
            return _answer(request, self._described(entry), "kind,id,name,mimeType")
        if not isinstance(entry.content, bytes):
            return refusal(403, "fileNotDownloadable")
        return Answer(200, entry.content)

    def _export(self, request, id):
        if not self._may_see(request, id, flags=()):
            return refusal(404, "notFound")
        if not isinstance(exports := self.entries[id].content, dict):
            return refusal(403, "fileNotExportable")
        export = exports.get(request.get("mimeType"), refusal(400, "badRequest"))
        return Answer(200, export) if isinstance(export, bytes) else export

    def _start(self, request):
        return self._outsider(request) or Answer(200, {"startPageToken": str(self._position)})

    def _changes(self, request):
        name, since = request.get("driveId", "own"), int(request.get("pageToken"))
        pending = [(id, at) for id, at in self._feeds.get(name, {}).items() if at > since]
        page = pending[: min(self.page_size, int(request.get("pageSize", 100)))]
        body = {"changes": [self._change(name, id) for id, _ in page]}
        if len(page) < len(pending):
            body["nextPageToken"] = str(page[-1][1])
        else:
            body["newStartPageToken"] = str(self._position)
        return self._outsider(request) or _answer(request, body, "")

    def _change(self, feed, id):
        if id in self.entries and self.entries[id].is_drive:
            return {"changeType": "drive", "driveId": id, "removed": not self.is_visible(id)}
        change = {"changeType": "file", "fileId": id, "removed": self._feed_of(id) != feed}
        return change if change["removed"] else change | {"file": self._described(self.entries[id])}


def _answer(request, body, default_fields):
    return Answer(200, _picked(body, _parsed(request.get("fields", default_fields))))


@cache
def _parsed(fields):
    stack, name = [{}], None
    for word in re.findall(r"\w+|[()]", fields):
        if word == "(":
            stack.append(stack[-1][name])
        elif word == ")":
            stack.pop()
        else:
            stack[-1][name := word] = {}
    return stack[0]


def _picked(value, wanted):
    if isinstance(value, list):
        return [_picked(each, wanted) for each in value]
    if not wanted:
        return value
    return {name: _picked(each, wanted[name]) for name, each in value.items() if name in wanted}


@cache
def _private_key():
    from cryptography.hazmat.primitives import serialization as form
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 1024)  # Small, since each sync checks it.
    return key.private_bytes(
        form.Encoding.PEM, form.PrivateFormat.PKCS8, form.NoEncryption()
    ).decode()


def workbook(**tabs):
    from openpyxl import Workbook

    book, content = Workbook(write_only=True), io.BytesIO()
    for name, rows in tabs.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def deck(*titles):
    from pptx import Presentation

    slides, content = Presentation(), io.BytesIO()
    for title in titles:
        slides.slides.add_slide(slides.slide_layouts[0]).shapes.title.text = title
    slides.save(content)
    return content.getvalue()


class DriveSource(Source):
    """$KEY_ENV must hold `server.key()`."""

    def __init__(self, workspace, server, folder=None, name="drive"):
        self.workspace, self.server, self.store = workspace, server, SourceStore(workspace, name)
        settings = {"kind": "drive", "location": folder or server.top, "api_url": server.url}
        with workspace.editing_settings() as document:
            document.setdefault("sources", {})[name] = settings | {"key_env": KEY_ENV}

    def pull(self, progress=unwatched):
        self.server.requests.clear()
        with self.store.lock():
            return connector.pull(self.store, progress, self.server.time.clock)

    def has_news(self):
        self.server.requests.clear()
        return connector.has_news(self.store, self.server.time.clock)

    def sync(self):
        """As `lorehouse sync` does it: only if there is news."""
        if self.has_news():
            self.pull()
        return self.texts()

    def table(self, name, *columns):
        found = self.store.scan(self.store.published(), name, columns)
        return sorted(zip(*(column.to_pylist() for column in found.columns), strict=True))

    def texts(self):
        return {path: text.strip() for path, text in self.table("files", "path", "text")}

    def skipped(self):
        return dict(self.table("skipped_files", "path", "reason"))

    def tables(self):
        from warehouse.store.tables import TABLES

        names = ("drive_items", "files", "chunks", "documents", "skipped_files", "stamps")
        return {name: self.table(name, *list(TABLES[name].column_types())[:-1]) for name in names}
