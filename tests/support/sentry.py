"""A loopback Sentry, with the quirks of the real one. It can also be GlitchTip.

with Sentry() as sentry:
    sentry_sdk.init(dsn=sentry.dsn)  # Or sentry.add(crash(("shop/cart.py", "total", 3))).
    source = sentry_source(workspace, sentry, repo="shop")  # With TOKEN in $TOKEN_ENV.
    source.pull()
"""

import gzip
import json
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import unquote, urlencode

from tests.support.loopback import TOKEN, Answer, Loopback
from tests.support.services import Source

PROJECT_ID = 42
DAY = 86_400
MISSING = Answer(404, {"detail": "The requested resource does not exist"})


@dataclass
class Group:
    id: str
    short_id: str
    event: dict | None  # In the raw shape.
    title: str
    first_seen: float
    last_seen: float
    count: int = 1
    users: int = 0
    status: str = "unresolved"
    first_release: str | None = None
    project: int = PROJECT_ID
    before_window: int = 0  # How many of `count` a search does not see.


def crash(*frames, type="KeyError", value="'price'", **fields):
    """A raw event. A frame is (filename, function, line), and perhaps that line's text."""
    keys = ("filename", "function", "lineno", "context_line")
    stack = [dict(zip(keys, each, strict=False)) | {"in_app": True} for each in frames]
    raised = {"type": type, "value": value, "stacktrace": {"frames": stack}}
    return {"event_id": "e" * 32, "platform": "python", "exception": {"values": [raised]}} | fields


def sentry_source(workspace, server, name="errors", **settings):
    source = Source(workspace, "sentry", server, name)
    source.configure(project_id=PROJECT_ID, **settings)
    return source


class Sentry(Loopback):
    def __init__(self, *, glitchtip=False):
        issue = r"/api/0/issues" if glitchtip else r"/api/0/(?:organizations/acme/)?issues"
        routes = {
            r"/api/0/organizations/acme/": self._organisation,
            r"/api/0/projects/acme/shop/": self._project,
            r"/api/0/organizations/acme/issues/": self._list,
            r"/api/0/organizations/acme/shortids/([^/]+)/": self._short_id,
            r"/api/0/organizations/acme/releases/([^/]+)/commits/": self._commits,
            issue + r"/(\d+)/": self._detail,
            issue + r"/(\d+)/events/latest/": self._event,
        }
        super().__init__(routes=routes)
        self.time.now = float(int(time.time()))  # Commands compare its dates with the real clock.
        self.url, self.region = f"{self.origin}/api/0", self.origin
        self.dsn = f"http://public@127.0.0.1:{self.server_port}/{PROJECT_ID}"
        self.glitchtip, self.page_size, self._made = glitchtip, 100, 0
        self.scopes = {"event:read", "project:read", "org:read"}
        self.issues, self.merged = {}, {}
        self.last_commits, self.release_commits = {}, {}  # By release.

    def add(self, event=None, *, ago=0, **fields):
        """A new issue, whose short id is SHOP-1, SHOP-2 and so on."""
        event, self._made = event or crash(("shop/cart.py", "total", 2)), self._made + 1
        last = (event.get("exception", {}).get("values") or [{}])[-1]
        title = f"{last['type']}: {last.get('value')}" if last else event.get("message", "")
        usual = {"title": title, "first_release": event.get("release"), "event": event}
        usual |= {"first_seen": self.time.now - ago, "last_seen": self.time.now - ago}
        group = Group(str(1000 + self._made), f"SHOP-{self._made}", **(usual | fields))
        self.issues[group.id] = group
        return group

    def ingest(self, envelope):
        """Each event of an SDK's envelope becomes an issue. Returns them."""
        rest = gzip.decompress(envelope) if envelope[:2] == b"\x1f\x8b" else envelope
        rest, made = rest.partition(b"\n")[2], []
        while rest.strip():
            line, _, rest = rest.lstrip(b"\n").partition(b"\n")
            header = json.loads(line)
            length = header.get("length", len(rest.partition(b"\n")[0]))
            payload, rest = rest[:length], rest[length:]
            if header["type"] == "event":
                made.append(self.add(json.loads(payload)))
        return made

    def recur(self, group, event=None):
        self.time.tick()
        group.last_seen, group.count = self.time.now, group.count + 1
        group.event = event or group.event

    def merge(self, group, into):
        into.count += self.issues.pop(group.id).count
        self.merged[group.id] = into.id

    def delete(self, group):
        del self.issues[group.id]

    def answer(self, request):
        if request.path == f"/api/{PROJECT_ID}/envelope/":
            self.ingest(request.body)
            return Answer(200, {})
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Answer(401, {"detail": "Invalid token"})
        scope = "event:read" if "issues" in request.path or "shortids" in request.path else None
        scope = scope or ("org:read" if request.path.endswith("/acme/") else "project:read")
        if scope not in self.scopes:
            return Answer(403, {"detail": "You do not have permission to perform this action."})
        return super().answer(request)

    def _organisation(self, request):
        return Answer(200, {"slug": "acme", "links": {"regionUrl": self.region}})

    def _project(self, request):
        return Answer(200, {"id": str(PROJECT_ID), "slug": "shop"})

    def _list(self, request):
        projects = request.query.get("project", ["-1"])
        if self.glitchtip and (request.get("sort") == "date" or request.get("project") == "-1"):
            return Answer(422, {"detail": "invalid"})
        search = request.get("query", "" if self.glitchtip else "is:unresolved")
        ids = () if self.glitchtip else request.query.get("group", ())
        start = 0 if self.glitchtip else self.time.now - 90 * DAY
        found = [
            each
            for each in self.issues.values()
            if ("-1" in projects or str(each.project) in projects)
            and not each.status.startswith("pending")
            and (each.id in ids if ids else each.last_seen >= start)
            and (search != "is:unresolved" or each.status == "unresolved")
        ]
        found.sort(key=lambda each: (-each.last_seen, each.id))
        offset = int(request.get("cursor", "0:0:0").split(":")[1])
        end = offset + min(int(request.get("limit", 100)), self.page_size)

        def link(rel, cursor, results):
            query = urlencode(request.query | {"cursor": [cursor]}, doseq=True)
            url = f"{self.origin}{request.path}?{query}"
            return f'<{url}>; rel="{rel}"; results="{str(results).lower()}"; cursor="{cursor}"'

        links = link("previous", "0:0:1", False), link("next", f"0:{end}:0", end < len(found))
        return Answer(200, [*map(self._listed, found[offset:end])], {"Link": ", ".join(links)})

    def _listed(self, group):
        whole = self._group(group)
        if self.glitchtip:
            return whole
        lifetime = {key: whole[key] for key in ("count", "userCount", "firstSeen", "lastSeen")}
        first = _iso(max(group.first_seen, self.time.now - 90 * DAY))
        windowed = {"count": str(group.count - group.before_window), "firstSeen": first}
        return whole | windowed | {"lifetime": lifetime}

    def _group(self, group):
        return {
            "id": group.id,
            "shortId": group.short_id,
            "title": group.title,
            "culprit": (group.event or {}).get("transaction", ""),
            "permalink": f"{self.origin}/organizations/acme/issues/{group.id}/",
            "level": "error",
            "status": group.status,
            "substatus": "ongoing" if group.status == "unresolved" else None,
            "project": {"id": str(group.project), "slug": "shop"},
            "assignedTo": {"type": "user", "email": "assignee@example.com"},
            "count": str(group.count),
            "userCount": group.users,
            "firstSeen": _iso(group.first_seen),
            "lastSeen": _iso(group.last_seen),
        }

    def _find(self, issue_id):
        while issue_id in self.merged:
            issue_id = self.merged[issue_id]
        group = self.issues.get(issue_id)
        return None if not group or group.status.startswith("pending") else group

    def _detail(self, request, issue_id):
        if not (group := self._find(issue_id)):
            return MISSING
        release = group.first_release and {"version": group.first_release}
        return Answer(200, self._group(group) | {"firstRelease": release})

    def _short_id(self, request, short_id):
        for each in self.issues.values():
            if each.short_id == short_id.upper():
                found = {"groupId": each.id, "group": self._group(each), "projectSlug": "shop"}
                return Answer(200, found)
        return MISSING

    def _commits(self, request, release):
        commits = self.release_commits.get(unquote(release))
        return MISSING if commits is None else Answer(200, [{"id": each} for each in commits])

    def _event(self, request, issue_id):
        if not (group := self._find(issue_id)) or not group.event:
            return MISSING
        event = as_rest(group.event, self.last_commits.get(group.event.get("release")))
        own = {"groupID": group.id, "title": group.title, "dateCreated": _iso(group.last_seen)}
        return Answer(200, event | own)


def as_rest(raw, last_commit=None):
    """The REST API's shape of a raw event."""
    entries = [
        {"type": kind, "data": {"values": [*map(_rest_holder, raw[kind]["values"])]}}
        for kind in ("exception", "threads")
        if kind in raw
    ]
    entries += [{"type": x, "data": raw[x]} for x in ("request", "breadcrumbs") if x in raw]
    tags = raw.get("tags", {}) | {x: raw[x] for x in ("environment", "transaction") if x in raw}
    release = {"version": raw.get("release"), "lastCommit": last_commit and {"id": last_commit}}
    return {
        "eventID": raw.get("event_id"),
        "dateCreated": raw.get("timestamp"),
        "platform": raw.get("platform"),
        "message": raw.get("message", ""),
        "user": raw.get("user"),
        "entries": entries,
        "tags": [{"key": key, "value": value} for key, value in tags.items()],
        "release": release if raw.get("release") else None,
    }


def _rest_holder(holder):
    frames = (holder.get("stacktrace") or {}).get("frames")
    return holder | {"stacktrace": frames and {"frames": [*map(_rest_frame, frames)]}}


def _rest_frame(frame):
    names = {"absPath": "abs_path", "lineNo": "lineno", "colNo": "colno", "inApp": "in_app"}
    names |= {same: same for same in ("filename", "function", "module", "vars")}
    before, context = frame.get("pre_context", []), []
    if frame.get("context_line") is not None:
        lines = [*before, frame["context_line"], *frame.get("post_context", [])]
        context = [*enumerate(lines, frame["lineno"] - len(before))]
    rest = {name: frame.get(raw) for name, raw in names.items()}
    return rest | {"context": [list(each) for each in context]}


def _iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
