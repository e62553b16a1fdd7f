"""Slack's Web API, with its failures sorted and its rate limits waited out."""

import logging
import ssl
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

from warehouse.errors import LorehouseError

Json = dict[str, Any]

_TIMEOUT_SECONDS = 15
_PASSING = {"fatal_error", "internal_error", "request_timeout", "service_unavailable"}
_BAD_MESSAGE = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"}
_BAD_TOKEN = {"account_inactive", "invalid_auth", "not_authed", "token_expired", "token_revoked"}

# Below this level, Slack's libraries log whole messages.
library_log = logging.getLogger("lorehouse.slack.library")
library_log.setLevel(logging.ERROR)


class SlackError(LorehouseError):
    def __init__(self, code: str, *, passing: bool = False) -> None:
        super().__init__(f"Slack failed ({code})" if passing else f"Slack refused ({code})")
        self.code = code
        self.passing = passing  # The call may work later, and may even have worked this time.
        self.bad_token = code in _BAD_TOKEN
        self.bad_message = code in _BAD_MESSAGE


class StoppedError(Exception):
    """The bot stopped during a wait. Its next start takes the work up again."""


class _LimitedError(Exception):
    def __init__(self, seconds: float) -> None:
        self.until = time.monotonic() + seconds


@dataclass(frozen=True, slots=True)
class Identity:
    user: str
    team: str
    enterprise: str | None


class Api:
    def __init__(self, token: str, url: str) -> None:
        self.client = WebClient(
            token,
            base_url=url.rstrip("/") + "/",
            timeout=_TIMEOUT_SECONDS,
            ssl=ssl.create_default_context(),  # Else each call loads the certificates again.
            logger=library_log,
            retry_handlers=[],  # They would post twice after a lost response, and delay a stop.
        )
        self.stopping = threading.Event()
        self._queues: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def identity(self) -> Identity:
        found = self._call("auth.test", self.client.auth_test)
        return Identity(found["user_id"], found["team_id"], found.get("enterprise_id"))

    def socket_url(self, app_token: str) -> str:
        opened = self._call("socket", self.client.apps_connections_open, app_token=app_token)
        return str(opened["url"])

    def channel(self, channel: str) -> Json:
        found = self._call("channel", self.client.conversations_info, channel=channel)
        return dict(found["channel"])

    def user(self, user: str) -> Json:
        return dict(self._call("user", self.client.users_info, user=user)["user"])

    def replies(self, channel: str, thread: str, *, since: str) -> Iterator[Json]:
        where = {"channel": channel, "ts": thread, "oldest": since}
        return self._pages("replies", self.client.conversations_replies, "messages", **where)

    def history(self, channel: str, *, since: str) -> Iterator[Json]:
        where = {"channel": channel, "oldest": since}
        return self._pages("history", self.client.conversations_history, "messages", **where)

    def joined(self) -> Iterator[Json]:
        """The channels that the bot is in."""
        which = {"types": "public_channel,private_channel", "exclude_archived": True, "limit": 200}
        return self._pages("joined", self.client.users_conversations, "channels", **which)

    def post(self, channel: str, thread: str | None, text: str, blocks: list[Json]) -> str:
        """Returns the message's timestamp."""
        # An unfurl would fetch whatever address a model or a document wrote.
        quiet = {"unfurl_links": False, "unfurl_media": False}
        message = {"channel": channel, "thread_ts": thread, "text": text, "blocks": blocks}
        return str(self._call(channel, self.client.chat_postMessage, **message, **quiet)["ts"])

    def update(self, channel: str, ts: str, text: str, blocks: list[Json]) -> None:
        message = {"channel": channel, "ts": ts, "text": text, "blocks": blocks}
        self._call("update", self.client.chat_update, **message)

    def open_form(self, trigger: str, view: Json) -> None:
        self._call("form", self.client.views_open, trigger_id=trigger, view=view)

    def whisper(self, channel: str, thread: str | None, user: str, text: str) -> None:
        """A message that only `user` sees."""
        message = {"channel": channel, "thread_ts": thread, "user": user, "text": text}
        self._call("whisper", self.client.chat_postEphemeral, **message)

    def pause(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise StoppedError

    def _pages(
        self, kind: str, method: Callable[..., SlackResponse], key: str, /, **arguments: Any
    ) -> Iterator[Json]:
        cursor = None
        while True:
            page = self._call(kind, method, **arguments, cursor=cursor)
            yield from page[key]
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return

    def _call(
        self, limit: str, method: Callable[..., SlackResponse], /, **arguments: Any
    ) -> SlackResponse:
        """Calls that have hit the same `limit` retry one at a time. No other call waits."""
        try:
            return _once(method, arguments)
        except _LimitedError as limited:
            until = limited.until
        with self._queues[limit]:
            while True:
                self.pause(until - time.monotonic())
                try:
                    return _once(method, arguments)
                except _LimitedError as limited:
                    until = limited.until


def _once(method: Callable[..., SlackResponse], arguments: Json) -> SlackResponse:
    """The library's errors are dropped, since they quote what was sent."""
    try:
        return method(**arguments)
    except SlackApiError as error:
        raise _sorted(error.response) from None
    except (OSError, HTTPException, SlackClientError) as error:
        raise SlackError(type(error).__name__, passing=True) from None


def _sorted(response: object) -> Exception:
    if not isinstance(response, SlackResponse):
        return SlackError("an unreadable response", passing=True)
    if response.status_code == 429:
        after = {name.lower(): value for name, value in response.headers.items()}.get("retry-after")
        return _LimitedError(int(after) if str(after).isdecimal() and after else 1)
    code = str(response.get("error")) if isinstance(response.data, dict) else ""
    if response.status_code != 200 or not code.isidentifier():
        return SlackError(f"HTTP {response.status_code}", passing=True)
    return SlackError(code, passing=code in _PASSING)
