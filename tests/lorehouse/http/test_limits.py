"""Through the web server that `serve` runs, since some limits come before the application."""

import gzip
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorehouse.http import allowances, builds, sizes, traffic
from lorehouse.http.allowances import Allowances
from lorehouse.http.app import build_app
from lorehouse.http.backend import Backend
from lorehouse.service.connections import web_server
from tests.support.api import bearer
from tests.support.cli import HANG_SECONDS
from warehouse.settings.serve import ServeSettings
from warehouse.tokens import create_token, revoke_token

ASK = b"POST /v1/ask HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


@pytest.fixture
def start(workspace, monkeypatch):
    monkeypatch.setattr(traffic, "time", SimpleNamespace(monotonic=float))  # No allowance refills.

    def start(**limits):
        limits = ServeSettings(**limits)
        backend = Backend(workspace, False, print, dict, lambda *_: (200, {}, ""), settings=limits)
        server = web_server(build_app(backend), limits)
        listener = running.enter_context(socket.create_server(("127.0.0.1", 0)))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        running.callback(thread.join, HANG_SECONDS)
        running.callback(setattr, server, "should_exit", True)
        return running.enter_context(
            httpx.Client(base_url=url, timeout=HANG_SECONDS, trust_env=False)
        )

    with ExitStack() as running:
        yield start


def reply_to(api, sent):
    with socket.create_connection(("127.0.0.1", api.base_url.port), HANG_SECONDS) as connection:
        connection.sendall(sent)
        return connection.recv(1000).decode()


def test_what_is_too_large_is_refused_before_it_is_sent(start):
    api = start()
    assert " 413 " in reply_to(api, ASK + b"Content-Length: 1000001\r\n\r\n")
    assert " 414 " in reply_to(api, b"GET /ask?q=%s HTTP/1.1\r\nHost: x\r\n\r\n" % (b"x" * 70_000))
    assert " 431 " in reply_to(api, ASK + b"Cookie: %s\r\n\r\n" % (b"x" * 70_000))
    assert " 431 " in reply_to(api, (ASK + b"Cookie: ").ljust(2**17 + 1, b"x"))
    endless = ASK + b"Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + b" " * 1_000_001
    assert " 413 " in reply_to(api, endless)

    for door in ("/v1/select", "/v1/review", "/v1/webhooks/github", "/mcp"):
        assert api.post(door, content=b" " * 2_000_000).status_code != 413
        head = f"POST {door} HTTP/1.1\r\nHost: x\r\nContent-Length: 25000001\r\n\r\n"
        assert " 413 " in reply_to(api, head.encode())
    own_page = {"Origin": str(api.base_url).rstrip("/"), "Accept": "text/html"}
    page = api.post("/sign-in", data={"token": "x" * 2_000_000}, headers=own_page)
    assert (page.status_code, "<h1>" in page.text) == (413, True)
    packed = api.post("/v1/ask", content=gzip.compress(b"{}"), headers={"Content-Encoding": "gzip"})
    assert (packed.status_code, "uncompressed" in packed.text) == (415, True)


def test_many_or_packed_bodies_cannot_fill_the_memory(start, workspace, monkeypatch):
    with workspace.editing_settings() as document:
        document["sources"] = {"shop": {"kind": "repo", "location": "/nowhere"}}
    monkeypatch.setattr(builds, "MOST_UNPACKED_BYTES", 2_500_000)
    monkeypatch.setattr(sizes, "MOST_HELD_BYTES", 1_500_000)
    api, bomb = start(), ("junit", ("junit.xml.gz", gzip.compress(b" " * 1_000_000)))
    assert api.post("/v1/record", data={"commit": "a" * 40}, files=[bomb] * 3).status_code == 413
    full = api.post("/v1/select", content=b" " * 2_000_000)
    assert (full.status_code, full.headers["Retry-After"]) == (503, "5")
    assert api.post("/v1/select", content=b" " * 1_400_000).status_code == 400


def test_a_request_that_stalls_is_ended(start, monkeypatch):
    api = start()
    assert api.get("/ready").status_code == 200
    monkeypatch.setattr(sizes, "PATIENCE_SECONDS", 2.0)
    stalled = [ASK, ASK + b"Content-Length: 100\r\n\r\n{", b""]
    with ThreadPoolExecutor() as pool:
        replies = [*pool.map(lambda sent: reply_to(api, sent)[9:12], stalled)]
    assert replies == ["408", "408", ""]


def test_each_holder_has_an_allowance_and_invented_tokens_share_one(start, workspace):
    ada, bob = (bearer(create_token(workspace, name, None)) for name in ("ada", "bob"))
    api = start(requests_per_minute=3)
    assert [api.get("/v1/status", headers=ada).status_code for _ in range(4)] == [200] * 3 + [429]
    assert api.post("/mcp", headers=ada).status_code == 429
    page = api.get("/", headers=ada | {"Accept": "text/html"})
    assert "Too many requests" in page.text
    assert page.headers["Retry-After"] == "20"

    assert api.get("/v1/status", headers=bob).status_code == 200
    guesses = [bearer(n) | {"X-Forwarded-For": f"192.0.2.{n}"} for n in range(2)]
    assert [api.get("/v1/status", headers=each).status_code for each in guesses] == [401, 429]
    assert api.get("/v1/status", headers=bob).status_code == 200
    revoke_token(workspace, "bob")
    assert [api.get("/v1/status", headers=bob).status_code for _ in range(2)] == [401, 429]

    assert [api.post("/v1/webhooks/gitea").status_code for _ in range(4)] == [403] * 3 + [429]
    for _ in range(4):
        assert api.get("/health").is_success and api.post("/slack/events").is_success


def test_a_listed_proxy_names_its_clients(start):
    api = start(requests_per_minute=1, trusted_proxies=("127.0.0.0/8",))
    relayed = [{"X-Forwarded-For": f"192.0.2.{n}"} for n in (1, 2, 1)]
    assert [api.get("/sign-in", headers=each).status_code for each in relayed] == [200, 200, 429]


def test_overload_is_refused_at_once_and_leaves_health_and_slack_open(
    start, workspace, monkeypatch
):
    ada, bob = (bearer(create_token(workspace, name, None)) for name in ("ada", "bob"))
    began, release = threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(
        "lorehouse.searching.search", lambda *_, **__: began.release() or release.wait(HANG_SECONDS)
    )
    api = start(requests_at_once=4)
    assert api.get("/v1/status", headers=ada).is_success
    with ThreadPoolExecutor(4) as pool:

        def hold(headers):
            slow = pool.submit(api.get, "/v1/search?text=x", headers=headers)
            assert began.acquire(timeout=HANG_SECONDS)
            return slow

        held = [hold(ada) for _ in range(3)]
        assert api.get("/v1/status", headers=ada).status_code == 429
        held.append(hold(bob))
        full = api.get("/v1/status", headers=bob)
        assert (full.status_code, full.headers["Retry-After"]) == (503, "1")
        assert api.get("/health").is_success and api.post("/slack/events").is_success
        release.set()
    assert all(each.result().is_success for each in held)
    assert api.get("/v1/status", headers=ada).is_success


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(1, 20), st.lists(st.floats(0, 10), max_size=60))
def test_an_allowance_keeps_its_rate_and_its_word(per_minute, pauses):
    allowance, now = Allowances(per_minute), 0.0
    for taken, pause in enumerate(pauses):
        now += pause
        if wait := allowance.take("ada", now):
            assert taken >= per_minute
            now += wait + 1e-6
            assert not allowance.take("ada", now)
        assert taken + 1 <= per_minute * (1 + now / 60) + 1e-6


def test_a_crowd_neither_grows_the_memory_nor_frees_a_flooder():
    allowance = Allowances(1)
    allowance.take("flooder", 0)
    for client in range(3 * allowances.MOST_CLIENTS):
        allowance.take(client, 0)
        assert client % 1000 or allowance.take("flooder", 0)
    assert len(allowance.buckets) == allowances.MOST_CLIENTS
