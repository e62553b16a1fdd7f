"""What the fakes of web services share: a loopback server, a clock and signed storage."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

from connectors.http.client import Clock

TOKEN = "token-for-tests"
HANG_UP = object()  # An answer: the connection closes with nothing said.


class Time:
    """Passes only when someone sleeps."""

    def __init__(self):
        self.now, self.sleeps = 1_790_000_000.0, []
        self.clock = Clock(lambda: self.now, self.sleep)

    def sleep(self, seconds):
        self.sleeps.append(seconds)
        self.now += seconds

    def tick(self, seconds=60):
        """Moves on, and says what time it is."""
        self.now += seconds
        return datetime.fromtimestamp(int(self.now), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes

    def get(self, name, default=None):
        return self.query.get(name, [default])[0]


@dataclass
class Answer:
    status: int = 200
    body: object = b""  # Bytes, or JSON.
    headers: dict = field(default_factory=dict)


class Loopback(ThreadingHTTPServer):
    """`routes` maps a path's pattern to a function of the request and the pattern's groups.

    `before(request)` may change the world, or answer in the route's place.
    """

    def __init__(self, time=None, routes=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.time, self.routes, self.requests = time or Time(), routes or {}, []
        self.before = lambda request: None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, request):
        for pattern, route in self.routes.items():
            if found := re.fullmatch(pattern, request.path):
                return route(request, *found.groups())
        return Answer(404, {"message": "Not Found"})

    def paths(self, pattern=""):
        return [each.path for each in self.requests if re.search(pattern, each.path)]

    def paged(self, request, items, wrap=lambda page: page):
        size, number = min(int(request.get("per_page", 30)), 100), int(request.get("page", 1))
        query = urlencode(request.query | {"page": [number + 1]}, doseq=True)
        link = {"Link": f'<{self.origin}{request.path}?{query}>; rel="next"'}
        page = items[(number - 1) * size : number * size]
        return Answer(200, wrap(page), link if len(items) > number * size else {})


class Storage(Loopback):
    """Like S3, it refuses a request that carries a token as well as a signature."""

    def __init__(self, time):
        super().__init__(time)
        self._signed = []

    def redirect(self, content):
        self._signed.append((content, self.time.now + 60))
        url = f"{self.origin}/{len(self._signed) - 1}?signature=signed-for-tests"
        return Answer(302, {"url": url}, {"Location": url})

    def answer(self, request):
        content, expiry = self._signed[int(request.path[1:])]
        if "Authorization" in request.headers:
            return Answer(400, b"Only one auth mechanism allowed")
        if content is None or self.time.now > expiry or not request.get("signature"):
            return Answer(403, b"AccessDenied")
        return Answer(200, content)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = parse_qs(url.query, keep_blank_values=True)
        request = Request(self.command, url.path, query, self.headers, body)
        server.requests.append(request)
        answer = server.before(request) or server.answer(request)
        if answer is HANG_UP:
            return
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        usual = {"Content-Length": len(body), "Date": formatdate(server.time.now, usegmt=True)}
        with suppress(OSError):  # A client may stop reading.
            self.send_response_only(answer.status)
            for name, value in (usual | answer.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
