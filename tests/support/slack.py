"""Slack on loopback: the Web API with its limits and errors, Socket Mode, and signed requests.

with FakeSlack() as slack:
    slack.configure(workspace, channels={"eng": ["app"]})
    ...  # Start the bot with `slack.environment()` among its variables.
    asked = slack.mention("who calls charge_card?")
    asked.wait_for_ack()
    assert "billing.py" in asked.wait_for_reply().shown
"""

import hmac
import itertools
import json
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-loopback", "xapp-loopback", "loopback-secret"
TEAM, BOT, CHANNEL, DIRECT, USER = "T0HOME", "U0BOT", "C0ENG", "D0DEV", "U0DEV"
HANG_SECONDS = 60  # Only ends a wait that would otherwise last for ever.


@dataclass(frozen=True)
class Posted:
    """A message from the bot. `at` is on the clock of `time.monotonic`."""

    arguments: dict
    ts: str
    at: float

    @property
    def blocks(self):
        return self.arguments.get("blocks") or []

    @property
    def shown(self):
        """All the text that a reader sees, links included."""
        return "\n".join(_texts(self.blocks)) or self.arguments["text"]


@dataclass
class Delivery:
    """One event or press on its way to the bot. Times are on the clock of `time.monotonic`."""

    slack: "FakeSlack"
    payload: dict
    sent_at: float
    earlier_replies: int = 0
    acked_at: float | None = None
    ack: str = ""  # Its body, over HTTP.

    @property
    def channel(self):
        return self.payload["event"]["channel"]

    @property
    def ts(self):
        return self.payload["event"]["ts"]

    @property
    def thread(self):
        return self.payload["event"].get("thread_ts", self.ts)

    def replies(self):
        return self.slack.thread(self.channel, self.thread)[self.earlier_replies :]

    def wait_for_ack(self, seconds=HANG_SECONDS):
        """How many seconds the ack took."""
        return self.slack.wait_for(lambda: self.acked_at, seconds) - self.sent_at

    def wait_for_reply(self, seconds=HANG_SECONDS):
        return self.slack.wait_for(self.replies, seconds)[0]


class FakeSlack:
    """`post_interval=1` enforces Slack's one post a second in a channel."""

    def __init__(self, *, post_interval=0.0, latency=0.0):
        self.post_interval, self.latency = post_interval, latency
        self.channels, self.users = {}, {}
        self.calls, self.posted, self.ephemeral = [], [], []
        self.updated, self.forms = {}, []  # The latest of each changed message, by its `ts`.
        self.errors = []  # (method, error) for every call that was refused, 429s included.
        self.http = None  # Set to `(body, headers) -> (status, ...)` to deliver by HTTP.
        self.connections = 0
        self._faults, self._triggers = defaultdict(deque), set()
        self._sockets, self._unacked, self._last_post = [], {}, {}
        self._born, self._numbers = time.time_ns() // 10_000, itertools.count(1)
        self._changed = threading.Condition()
        self.add_channel(CHANNEL, "eng")
        self.add_channel(DIRECT, None, is_im=True)
        self.add_user(USER)

    def __enter__(self):
        self._web = _WebServer(("127.0.0.1", 0), _WebApi)
        self._web.slack = self
        self._socket_server = serve(self._hold_socket, "127.0.0.1", 0, close_timeout=0.1)
        threading.Thread(target=self._web.serve_forever, args=[0.01], daemon=True).start()
        threading.Thread(target=self._socket_server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{self._web.server_port}/api/"
        return self

    def __exit__(self, *_):
        self.drop_connections()
        self._socket_server.shutdown()
        self._web.shutdown()
        self._web.server_close()

    # Setting the scene

    def environment(self, *, socket_mode=True, http=True):
        return {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN * socket_mode,
            "SLACK_SIGNING_SECRET": SIGNING_SECRET * http,
        }

    def configure(self, workspace, **settings):
        """Write `[slack]`, pointing it here."""
        with workspace.editing_settings() as document:
            document["slack"] = {"api_url": self.url, **settings}

    def add_channel(self, channel, name, **flags):
        usual = {"id": channel, "is_member": True, "is_ext_shared": False}
        self.channels[channel] = usual | ({"name": name} if name else {}) | flags
        return channel

    def add_user(self, user, **flags):
        usual = {"is_restricted": False, "is_ultra_restricted": False, "is_bot": False}
        self.users[user] = {"id": user, "team_id": TEAM} | usual | flags
        return user

    def fail(self, method, *faults):
        """The next calls fail: with an error's name, an HTTP status, or "lost" once carried out."""
        self._faults[method].extend(faults)

    # What people do

    def mention(self, text, *, channel=CHANNEL, user=USER, thread=None, **fields):
        event = {"type": "app_mention", "text": f"<@{BOT}> {text}", **fields}
        return self.event(event, channel=channel, user=user, thread=thread)

    def direct_message(self, text, *, channel=DIRECT, user=USER, thread=None, **fields):
        event = {"type": "message", "channel_type": "im", "text": text, **fields}
        return self.event(event, channel=channel, user=user, thread=thread)

    def event(self, event, *, channel=CHANNEL, user=USER, thread=None):
        where = {"channel": channel, "user": user, "ts": self._new_ts()}
        event = where | ({"thread_ts": thread} if thread else {}) | event
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "event_id": f"Ev{next(self._numbers)}",
            "is_ext_shared_channel": self.channels.get(channel, {}).get("is_ext_shared", False),
            "event": event,
        }
        return self.deliver(payload, earlier_replies=len(self.thread(channel, thread or "")))

    def retry(self, delivery, attempt=1):
        return self.deliver(delivery.payload, attempt, delivery.earlier_replies)

    def edit(self, delivery, text):
        """The mention fires again, as a new event."""
        edited = {"text": f"<@{BOT}> {text}", "edited": {"user": USER, "ts": self._new_ts()}}
        return self.event(delivery.payload["event"] | edited, channel=delivery.channel)

    def press(self, posted, label, *, user=USER):
        rows = (block["elements"] for block in posted.blocks if block["type"] == "actions")
        [button] = [each for row in rows for each in row if each["text"]["text"] == label]
        return self.deliver(
            {
                "type": "block_actions",
                "team": {"id": TEAM},
                "user": {"id": user, "team_id": TEAM},
                "channel": {"id": posted.arguments["channel"]},
                "message": self._as_message(posted),
                "trigger_id": self._new_trigger(),
                "actions": [button | {"block_id": "b", "action_ts": self._new_ts()}],
            }
        )

    def submit(self, form, *, user=USER, **typed):
        """A field that is left empty arrives as null."""
        values = {}
        for block in form["blocks"]:
            name, element = block["block_id"], block["element"]
            value = typed.get(name, element.get("initial_value")) or None
            values[name] = {element["action_id"]: {"type": element["type"], "value": value}}
        return self.deliver(
            {
                "type": "view_submission",
                "team": {"id": TEAM},
                "user": {"id": user, "team_id": TEAM},
                "view": form | {"id": "V0FORM", "state": {"values": values}},
            }
        )

    def current(self, posted):
        return self.updated.get(posted.ts, posted)

    # Delivery

    def deliver(self, payload, attempt=0, earlier_replies=0):
        is_event = payload["type"] == "event_callback"
        socket = None if self.http else self.wait_for_connection()
        delivery = Delivery(self, payload, time.monotonic(), earlier_replies)
        if socket is None:
            text = json.dumps(payload)
            body = (text if is_event else urlencode({"payload": text})).encode()
            kind = "application/json" if is_event else "application/x-www-form-urlencoded"
            retried = {"X-Slack-Retry-Num": str(attempt)} if attempt else {}
            response = self.http(body, signed(body) | {"Content-Type": kind} | retried)
            if response[0] == 200:
                delivery.acked_at, delivery.ack = time.monotonic(), response[-1]
            return delivery
        envelope_id = f"envelope-{next(self._numbers)}"
        self._unacked[envelope_id] = delivery
        envelope = {"envelope_id": envelope_id, "type": "interactive", "payload": payload}
        if is_event:
            reason = "timeout" if attempt else ""
            envelope |= {"type": "events_api", "retry_attempt": attempt, "retry_reason": reason}
        socket.send(json.dumps(envelope))
        return delivery

    def recycle_connection(self):
        """Ask the bot to move to a new connection, and wait until it has."""
        before = self.connections
        self.wait_for_connection().send('{"type": "disconnect", "reason": "refresh_requested"}')
        self.wait_for(lambda: self.connections > before)

    def drop_connections(self):
        for socket in list(self._sockets):
            socket.close()

    def wait_for_connection(self, seconds=HANG_SECONDS):
        return self.wait_for(lambda: self._sockets[-1:], seconds)[0]

    def wait_for(self, condition, seconds=HANG_SECONDS):
        with self._changed:
            found = self._changed.wait_for(condition, seconds)
        assert found, f"Slack waited in vain; it refused {self.errors}"
        return found

    def thread(self, channel, ts):
        return [
            each
            for each in self.posted
            if (each.arguments["channel"], each.arguments.get("thread_ts")) == (channel, ts)
        ]

    def _hold_socket(self, socket):
        with suppress(ConnectionClosed):
            socket.send('{"type": "hello"}')
        with self._changed:
            self._sockets.append(socket)
            self.connections += 1
            self._changed.notify_all()
        with suppress(ConnectionClosed):
            for frame in socket:
                with self._changed:
                    self._unacked.pop(json.loads(frame)["envelope_id"]).acked_at = time.monotonic()
                    self._changed.notify_all()
        with self._changed:
            self._sockets.remove(socket)
            self._changed.notify_all()

    def _new_trigger(self):
        self._triggers.add(trigger := f"trigger-{next(self._numbers)}")
        return trigger

    def _new_ts(self):
        """Never one that an earlier Slack gave out. As a float it would lose its last 0."""
        microseconds = (self._born + next(self._numbers)) * 10
        return f"{microseconds // 10**6}.{microseconds % 10**6:06}"

    # The Web API

    def call(self, method, token, arguments):
        """The status and the body, or None for a response that is lost."""
        time.sleep(self.latency)
        with self._changed:
            self._changed.notify_all()
            self.calls.append((method, arguments))
            fault = self._faults[method].popleft() if self._faults[method] else None
            if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
                fault = "invalid_auth"
            handler = getattr(self, "_" + method.replace(".", "_").lower(), None)
            outcome = fault
            if fault in (None, "lost"):
                outcome = handler(arguments) if handler else "unknown_method"
            if fault == "lost":
                return None
            if isinstance(outcome, dict):
                return 200, {"ok": True} | outcome
            self.errors.append((method, outcome))
            if isinstance(outcome, int):
                error = "ratelimited" if outcome == 429 else "internal_error"
                return outcome, {"ok": False, "error": error}
            return 200, {"ok": False, "error": outcome}

    def _auth_test(self, _):
        return {"team_id": TEAM, "user_id": BOT, "bot_id": "B0BOT", "user": "lorehouse"}

    def _apps_connections_open(self, _):
        return {"url": f"ws://127.0.0.1:{self._socket_server.socket.getsockname()[1]}/link?t=1"}

    def _conversations_info(self, arguments):
        channel = self.channels.get(arguments["channel"])
        return {"channel": channel} if channel else "channel_not_found"

    def _users_info(self, arguments):
        user = self.users.get(arguments["user"])
        return {"user": user} if user else "user_not_found"

    def _conversations_replies(self, arguments):
        thread = self.thread(arguments["channel"], arguments["ts"])
        later = [self._as_message(each) for each in thread if each.ts > arguments.get("oldest", "")]
        start = int(arguments.get("cursor") or 0)
        more = len(later) > start + 15
        cursor = {"next_cursor": str(start + 15) if more else ""}
        return {"messages": later[start:][:15], "has_more": more, "response_metadata": cursor}

    def _conversations_history(self, arguments):
        unthreaded = self.thread(arguments["channel"], None)
        later = [each for each in unthreaded if float(each.ts) > float(arguments.get("oldest", 0))]
        return {"messages": [self._as_message(each) for each in reversed(later)], "has_more": False}

    def _users_conversations(self, _):
        joined = (each for each in self.channels.values() if each["is_member"])
        return {"channels": [each for each in joined if not each.get("is_im")]}

    def _chat_update(self, arguments):
        where = arguments["channel"], arguments["ts"]
        if where not in [(each.arguments["channel"], each.ts) for each in self.posted]:
            return "message_not_found"
        if error := "msg_too_long" * (len(arguments["text"]) > 4_000) or self._unpostable(
            arguments
        ):
            return error
        self.updated[arguments["ts"]] = Posted(arguments, arguments["ts"], time.monotonic())
        return {"channel": arguments["channel"], "ts": arguments["ts"]}

    def _views_open(self, arguments):
        if arguments["trigger_id"] not in self._triggers:
            return "invalid_trigger_id"
        self._triggers.remove(arguments["trigger_id"])
        try:
            View(**arguments["view"]).to_dict()
        except SlackObjectFormationError:
            return "invalid_arguments"
        self.forms.append(arguments["view"])
        return {"view": arguments["view"] | {"id": "V0FORM"}}

    def _chat_postmessage(self, arguments):
        channel, now = arguments["channel"], time.monotonic()
        if error := self._unpostable(arguments):
            return error
        if channel in self._last_post and now - self._last_post[channel] < self.post_interval:
            return 429
        self._last_post[channel] = now
        self.posted.append(Posted(arguments, self._new_ts(), now))
        return {"channel": channel, "ts": self.posted[-1].ts}

    def _chat_postephemeral(self, arguments):
        if error := self._unpostable(arguments):
            return error
        self.ephemeral.append(Posted(arguments, self._new_ts(), time.monotonic()))
        return {"message_ts": self.ephemeral[-1].ts}

    def _unpostable(self, arguments):
        channel = self.channels.get(arguments["channel"])
        if not channel and arguments["channel"] not in self.users:
            return "channel_not_found"
        if channel and not channel["is_member"]:
            return "not_in_channel"
        if not isinstance(arguments.get("thread_ts", ""), str):
            return "invalid_thread_ts"
        if not (arguments.get("text") or arguments.get("blocks")):
            return "no_text"
        return block_error(arguments.get("blocks") or [])

    def _as_message(self, posted):
        kept = {key: posted.arguments.get(key) for key in ("text", "blocks", "thread_ts")}
        return {"type": "message", "user": BOT, "bot_id": "B0BOT", "ts": posted.ts} | kept


def signed(body, *, secret=SIGNING_SECRET, age=0):
    timestamp = str(int(time.time() - age))
    digest = hmac.new(secret.encode(), b"v0:%s:%s" % (timestamp.encode(), body), "sha256")
    return {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={digest.hexdigest()}"}


def block_error(blocks):
    """What Slack would say of these blocks, judged by slack-sdk's validators and its limits."""
    try:
        for block in blocks:
            Block.parse(block).to_dict()
    except (SlackObjectFormationError, AttributeError):
        return "invalid_blocks"
    lengths = [len(text) for text in _texts(blocks)]
    if len(blocks) > 50 or not all(0 < length <= 3_000 for length in lengths):
        return "invalid_blocks"
    return "msg_blocks_too_long" if sum(lengths) > 12_000 else None


def _texts(value):
    if isinstance(value, dict) and isinstance(value.get("text"), str):
        yield value["text"]
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)


class _WebServer(ThreadingHTTPServer):
    request_queue_size = 128


class _WebApi(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        is_json = "json" in self.headers.get("Content-Type", "")
        arguments = json.loads(body) if is_json and body else dict(parse_qsl(body))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        response = self.server.slack.call(self.path.removeprefix("/api/"), token, arguments)
        if response is None:
            return
        content = json.dumps(response[1]).encode()
        with suppress(ConnectionError):  # The bot may have been killed.
            self.send_response(response[0])
            self.send_header("Content-Type", "application/json; charset=utf-8")
            self.send_header("Content-Length", str(len(content)))
            if response[0] == 429:
                self.send_header("Retry-After", "1")
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
