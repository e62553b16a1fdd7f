import gzip
import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import dagster as dg
import pytest

from connectors.error_reports import open_reporter
from pipelines.failures import recording_failure
from tests.support.api import api_client
from warehouse.errors import InputError
from warehouse.store.source import SourceStore

PRIVATE = "acquisition"


@pytest.fixture
def envelopes(monkeypatch):
    received = []

    class Ingest(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append(gzip.decompress(body).decode())
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Ingest) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("LOREHOUSE_SENTRY_DSN", f"http://key@127.0.0.1:{server.server_port}/1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield received
        server.shutdown()


def break_on(workspace, text, **_):
    try:
        int(text)
    except ValueError as error:
        raise KeyError(text) from error


def exceptions_in(envelope):
    assert PRIVATE not in envelope
    return json.loads(envelope.splitlines()[2])["exception"]["values"]


def test_a_failed_request_is_reported_without_its_text(workspace, envelopes, monkeypatch):
    monkeypatch.setattr("lorehouse.searching.search", break_on)
    reporter = open_reporter(workspace)
    monkeypatch.setattr(logging.getLogger("lorehouse"), "handlers", [reporter])
    assert api_client(workspace).get(f"/v1/search?text={PRIVATE}").status_code == 500
    reporter.flush()
    [envelope] = envelopes
    cause, error = exceptions_in(envelope)[-2:]
    assert (cause["type"], error["type"]) == ("ValueError", "KeyError")
    assert error["stacktrace"]["frames"][-1]["function"] == "break_on"


def test_only_a_syncs_unexpected_errors_are_reported(workspace, envelopes):
    for error in (InputError(PRIVATE), RuntimeError(PRIVATE)):
        with pytest.raises(dg.Failure), recording_failure(SourceStore(workspace, "app")):
            raise error
    assert [exceptions_in(each)[0]["type"] for each in envelopes] == ["RuntimeError"]


def test_the_dsn_is_optional_and_checked(workspace, monkeypatch):
    monkeypatch.delenv("LOREHOUSE_SENTRY_DSN", raising=False)
    assert open_reporter(workspace) is None
    monkeypatch.setenv("LOREHOUSE_SENTRY_DSN", "nonsense")
    with pytest.raises(InputError, match="LOREHOUSE_SENTRY_DSN"):
        open_reporter(workspace)
