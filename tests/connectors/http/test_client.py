import gzip
import logging

import pytest

from connectors.buildkite.client import BUILDKITE
from connectors.github.client import GITHUB
from connectors.http.client import ATTEMPTS, Client
from connectors.http.errors import (
    RateLimitedError,
    RefusedError,
    ServiceError,
    TooLargeError,
    UnavailableError,
)
from connectors.http.paging import pages
from tests.support.loopback import HANG_UP, TOKEN, Answer, Loopback, Storage
from warehouse.errors import InputError

OK = Answer(200, [1])


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("KEY", TOKEN)
    with Loopback() as server:
        yield server


@pytest.fixture
def storage(server):
    with Storage(server.time) as storage:
        yield storage


def answering(server, *answers, service=GITHUB, patience=300):
    """A client of a server that gives these answers, and then repeats the last."""
    left = list(answers)
    server.before = lambda request: left.pop(0) if len(left) > 1 else left[0]
    return Client(service, server.origin, "KEY", patience=patience, clock=server.time.clock)


def test_passing_trouble_is_retried_ever_more_slowly(server):
    half = Answer(200, b"[", {"Content-Length": 9})
    assert answering(server, Answer(502), HANG_UP, half, OK).get("x", list) == [1]
    assert server.time.sleeps == sorted(server.time.sleeps) and len(server.time.sleeps) == 3


def test_lasting_trouble_ends_in_one_line(server):
    with pytest.raises(UnavailableError, match=r"^GitHub answered HTTP 500 for /x$"):
        answering(server, Answer(500, b"<html>\n")).get("x", list)
    assert len(server.requests) == ATTEMPTS


def test_a_write_is_repeated_only_if_it_was_not_carried_out(server):
    client = answering(server, Answer(429, headers={"Retry-After": 2}), Answer(502), OK)
    with pytest.raises(UnavailableError):
        client.request("POST", "x", json={"a": 1})
    assert [each.body for each in server.requests] == [b'{"a":1}'] * 2


def test_each_service_states_its_wait_in_its_own_way(server):
    def used_up(seconds):
        return {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(server.time.now) + seconds}

    secondary = Answer(403, {"message": "You have exceeded a secondary rate limit."})
    by_user = {"RateLimit-Remaining": 90, "RateLimit-Reset": 55, "RateLimit-User-Remaining": 0}
    by_organisation = {"RateLimit-Remaining": 0, "RateLimit-Reset": 20}
    for service, refusals, waits in [
        (GITHUB, lambda: [Answer(403, headers=used_up(40))], [41]),
        (GITHUB, lambda: [Answer(429, headers=used_up(40) | {"Retry-After": 7})], [7]),
        (GITHUB, lambda: [secondary] * 3, [60, 120, 240]),
        (BUILDKITE, lambda: [Answer(429, headers=by_user | {"RateLimit-User-Reset": 12})], [13]),
        (BUILDKITE, lambda: [Answer(429, headers=by_organisation)], [21]),
        (BUILDKITE, lambda: [Answer(429, headers={"Retry-After": "nan"})], [60]),
    ]:
        server.time.sleeps.clear()
        assert answering(server, *refusals(), OK, service=service).get("x", list) == [1]
        assert server.time.sleeps == waits


def test_a_reset_is_read_by_the_servers_clock(server):
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1_000_000_030}
    dated = headers | {"Date": "Sun, 09 Sep 2001 01:46:40 GMT"}
    answering(server, Answer(403, headers=dated), OK).get("x", list)
    assert server.time.sleeps == [31]


def test_too_long_a_wait_and_endless_refusals_both_end(server):
    with pytest.raises(RateLimitedError, match="used up for 50 minutes"):
        answering(server, Answer(429, headers={"Retry-After": 3000})).get("x", list)
    assert server.time.sleeps == []
    with pytest.raises(RateLimitedError):
        answering(server, Answer(429, headers={"Retry-After": 0})).get("x", list)


def test_a_refusal_gives_the_reason_and_not_the_token(server):
    said = {"message": f"No access\nfor {TOKEN}", "errors": ["plain", {"message": "nested"}]}
    with pytest.raises(RefusedError) as caught:
        answering(server, Answer(403, said)).get("x", list)
    assert str(caught.value) == (
        "GitHub answered HTTP 403 for /x (No access for [token]; plain; nested): "
        "the token in $KEY lacks a permission for this"
    )
    assert len(server.requests) == 1 and not caught.value.is_gone


def test_storage_gets_no_token_and_its_address_is_kept_secret(server, storage, caplog):
    caplog.set_level(logging.INFO)
    moved = Answer(301, headers={"Location": "/renamed", "Set-Cookie": "session=1"})
    client = answering(server, moved, storage.redirect(b"log"), storage.redirect(None))
    assert client.download("x", 10) == b"log"
    assert server.requests[1].headers["Authorization"] == f"Bearer {TOKEN}"
    assert "Cookie" not in storage.requests[0].headers
    with pytest.raises(RefusedError) as caught:
        client.download("x", 10)
    assert caught.value.is_gone and "signed" not in str(caught.value) + caplog.text


def test_a_retried_download_asks_for_a_new_signature(server, storage):
    client = answering(server, storage.redirect(b"old"), storage.redirect(b"new"))
    storage.before = lambda request: Answer(503) if request.path == "/0" else None
    assert client.download("x", 10) == b"new"


@pytest.mark.parametrize("location", ["/x", "file:///x", "http://["])
def test_bad_redirects_are_errors(server, location):
    with pytest.raises(ServiceError):
        answering(server, Answer(302, headers={"Location": location})).get("x", list)


def test_downloads_are_bounded_once_unpacked(server):
    packed = Answer(200, gzip.compress(b"x" * 300_000 + b"end"), {"Content-Encoding": "gzip"})
    client = answering(server, packed)
    with pytest.raises(TooLargeError):
        client.download("x", 100_000)
    tail = client.tail("x", 5)
    assert (tail.body, tail.is_cut) == (b"xxend", True)


def test_a_next_link_is_followed_as_given_to_its_end(server):
    def page(items, cursor, more):
        link = f'<{server.origin}/x?cursor={cursor}>; rel="next"; results="{more}"'
        return Answer(200, items, {"Link": f'<{server.origin}/x>; rel="previous", {link}'})

    client = answering(server, page([], "0:1", "true"), page([2], "0:2", "false"))
    assert list(pages(client, "x", list, {"query": ""})) == [[], [2]]
    assert [each.query for each in server.requests] == [{"query": [""]}, {"cursor": ["0:1"]}]


def test_a_next_link_elsewhere_or_in_a_circle_is_an_error(server, storage):
    for origin, message in ((storage.origin, "another host"), (server.origin, "circle")):
        client = answering(server, Answer(200, [], {"Link": f'<{origin}/0>; rel="next"'}))
        with pytest.raises(ServiceError, match=message):
            list(pages(client, "x", list))
    assert storage.requests == []


def test_half_a_character_is_mended_and_a_web_page_is_an_error(server):
    cut = Answer(200, rb'["\ud83d\ude00 \\ud83d \ud83d"]')
    client = answering(server, cut, Answer(200, b"<html>"))
    assert client.get("x", list[str]) == ["\U0001f600 \\ud83d \ufffd"]
    with pytest.raises(ServiceError, match="check the API's URL"):
        client.get("x", list)


@pytest.mark.parametrize(
    ("url", "token"),
    [
        ("{}", ""),
        ("{}", "hidden\nx"),
        ("{}?hidden", "k"),
        ("http://a:hidden@127.0.0.1", "k"),
        ("", "k"),
    ],
)
def test_bad_settings_are_refused_without_being_repeated(server, monkeypatch, url, token):
    monkeypatch.setenv("KEY", token)
    with pytest.raises(InputError) as caught:
        Client(GITHUB, url.format(server.origin), "KEY")
    assert "hidden" not in str(caught.value)
