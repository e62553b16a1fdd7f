"""Socket Mode: events arrive over a WebSocket that we open, so no public address is needed."""

import socket
import time
from contextlib import suppress

from slack_bolt import App
from slack_bolt.adapter.socket_mode.internals import run_bolt_app, send_response
from slack_sdk.socket_mode.builtin import SocketModeClient
from slack_sdk.socket_mode.client import BaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from lorehouse.slack.api import library_log

_AT_ONCE = 32  # Events that are stored together share one wait for the disk.


class Socket(SocketModeClient):
    """The library's client, but prompt to let go of a connection.

    That one closes a connection only after its pending read times out. Slack recycles connections
    routinely, and events on the new one would wait 3 seconds, which is all the time an ack has.
    """

    def __init__(self, app: App, app_token: str) -> None:
        super().__init__(
            app_token, library_log, app.client, concurrency=_AT_ONCE, receive_buffer_size=16_384
        )
        self._app = app
        self.socket_mode_request_listeners.append(self._dispatch)
        self.on_close_listeners.append(self._reconnect)

    def connect(self) -> None:
        self.disconnect()
        super().connect()

    def disconnect(self) -> None:
        self.current_session_state.terminated = True
        if self.current_session and (connection := self.current_session.sock):
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RD)  # Beneath TLS, which stays on.
        super().disconnect()

    def _reconnect(self, code: int, reason: str | None) -> None:
        """The library would notice only at its next ping."""
        if self.auto_reconnect_enabled:
            self.disconnect()
            self.connect_to_new_endpoint()

    def _dispatch(self, client: BaseSocketModeClient, request: SocketModeRequest) -> None:
        began = time.time()
        send_response(client, request, run_bolt_app(self._app, request), began)
