"""A loopback server that speaks OpenAI's protocol and Anthropic's, and says what it is told to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "key-for-tests"
DRIP = object()  # A reply that never ends, though it never pauses for long.


class FakeModel(ThreadingHTTPServer):
    """A reply is a text, DRIP, or (status, body). The last one repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests, self.headers = [], [], []
        self.stopped = threading.Event()

    def prompt(self, number=-1):
        return self.requests[number]["messages"][-1]["content"]

    def system(self, number=-1):
        request = self.requests[number]
        return request.get("system") or request["messages"][0]["content"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        replies = self.server.replies
        reply = self._refusal(request) or (replies.pop(0) if len(replies) > 1 else replies[0])
        if reply is DRIP:
            return self._drip()
        status, body = reply if isinstance(reply, tuple) else (200, self._said(reply))
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After", "0")
        self.end_headers()
        return self.wfile.write(content)

    def _refusal(self, request):
        if self.path == "/v1/messages":
            key = self.headers["x-api-key"]
            roles = {message["role"] for message in request["messages"]}
            if "system" in roles or not self.headers["anthropic-version"]:
                return 400, {"type": "error", "error": {"type": "invalid_request_error"}}
        elif self.path == "/v1/chat/completions":
            key = (self.headers["Authorization"] or "").removeprefix("Bearer ")
        else:
            return 404, {}
        return None if key == KEY else (401, {"error": {"message": f"Incorrect key: {key}"}})

    def _said(self, text):
        if self.path == "/v1/messages":
            blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
            return {"type": "message", "content": blocks, "stop_reason": "end_turn"}
        message = {"role": "assistant", "content": text}
        return {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}

    def _drip(self):
        self.send_response(200)
        self.end_headers()
        with suppress(OSError):
            while not self.server.stopped.wait(0.02):
                self.wfile.write(b" ")

    def log_message(self, *_):
        pass


@contextmanager
def fake_model():
    with FakeModel() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.stopped.set()
            server.shutdown()


def use_model(workspace, url, **settings):
    with workspace.editing_settings() as document:
        document["model"] = {"name": "m", "url": url, "api_key_env": "MODEL_KEY"} | settings
