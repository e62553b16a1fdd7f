"""The HTTP API in this process, with no Dagster behind it."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from starlette.testclient import TestClient

from lorehouse.http.app import build_app
from lorehouse.http.backend import Backend
from tests.support.cli import HANG_SECONDS


def api_client(workspace, token=None, *, needs_tokens=False, parts=None, slack_events=None):
    """Its `synced` lists the sources that a sync was requested for."""
    synced = []
    backend = Backend(workspace, needs_tokens, synced.append, lambda: parts or {}, slack_events)
    headers = bearer(token) if token else {}
    client = TestClient(build_app(backend), "http://127.0.0.1:8470", headers=headers)
    client.synced = synced
    return client


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@contextmanager
def listening(app):
    """On a loopback port. Yields its URL."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(HANG_SECONDS)
