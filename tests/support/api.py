"""The HTTP API in this process, with no Dagster behind it."""

from starlette.testclient import TestClient

from lorehouse.http.app import build_app
from lorehouse.http.backend import Backend


def api_client(workspace, token=None, *, needs_tokens=False, parts=None, slack_events=None):
    """Its `synced` lists the sources that a sync was requested for."""
    synced = []
    backend = Backend(workspace, needs_tokens, synced.append, lambda: parts or {}, slack_events)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    client = TestClient(build_app(backend), "http://127.0.0.1:8470", headers=headers)
    client.synced = synced
    return client
