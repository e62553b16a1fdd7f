"""Services that echo what they are sent, then a search of the whole workspace for the secret."""

import logging
from base64 import b64decode, b64encode

import pytest

from tests.support.api import api_client
from tests.support.loopback import Answer, Loopback

# No pattern would know it for a secret, and no variable's name gives it away.
SECRET = "marmaladesandwiches"
BASIC = b64encode(f"x-access-token:{SECRET}".encode()).decode()


def echo(request):
    if not (shown := request.headers.get("Authorization")):
        return Answer(401, headers={"WWW-Authenticate": 'Basic realm="git"'})
    if shown.startswith("Basic"):
        said = f"unknown: {shown[6:]} or {b64decode(shown[6:]).decode()}\n"
        return Answer(403, said.encode(), {"Content-Type": "text/plain"})
    token = shown.split()[-1]
    if "/redirect/" in request.path:
        return Answer(302, headers={"Location": f"/{token}/login?with={token}"})
    if "/junk/" in request.path:
        return Answer(200, {token: token}, {"Link": f'<{token}://>; rel="next"'})
    return Answer(403, {"message": f"{'no ' * 63}{token}"}, {"X-Sent": shown})  # Where it is cut.


@pytest.fixture
def echoing():
    with Loopback() as server:
        server.before = echo
        yield server


def assert_nowhere(workspace, *texts):
    files = [x for x in workspace.home.rglob("*") if x.is_file()]
    places = {str(file): file.read_bytes() for file in files} | {x: x.encode() for x in texts}
    for trace in (SECRET[:9], SECRET[9:], BASIC[24:36]):
        assert not [name for name, content in places.items() if trace.encode() in content]


def test_what_services_echo_is_kept_nowhere(cli, workspace, echoing, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "httpcore")  # Which logs each reply's headers.
    monkeypatch.setenv("PLAIN", SECRET)
    monkeypatch.setenv("BROKEN", f"{SECRET[:9]}\né{SECRET[9:]}")
    url = echoing.origin

    def service(kind, path, variable="PLAIN"):
        return {"kind": kind, "location": "a/b", "api_url": url + path, "token_env": variable}

    with workspace.editing_settings() as document:
        document["sources"] = {
            "body": service("github", "/body"),
            "redirect": service("buildkite", "/redirect"),
            "junk": service("sentry", "/junk"),
            "broken": service("github", "/body", "BROKEN"),
            "git": {"kind": "repo", "location": f"{url}/shop.git", "token_env": "PLAIN"},
        }
    synced, status = cli.run("sync"), cli.run("status")
    reasons = api_client(workspace).get("/v1/status").json()["sources"]
    assert synced.code == 1 and all(each["last_error"] for each in reasons)
    assert any(BASIC in str(each.headers) for each in echoing.requests)
    assert "X-Sent" in caplog.text and any(workspace.dagster_dir.rglob("*.db"))

    with_password = url.replace("//", f"//ada:{SECRET[::-1]}@") + "/shop.git"
    added = cli.run("add", "repo", with_password)
    assert added.code and SECRET[::-1] not in added.out + added.err
    assert_nowhere(workspace, synced.out, synced.err, status.out, str(reasons), caplog.text)


def test_a_password_written_into_the_settings_is_not_shown(cli, workspace):
    with workspace.editing_settings() as document:
        url = f"http://ada:{SECRET}@127.0.0.1:9/shop.git"
        document["sources"] = {"shop": {"kind": "repo", "location": url}}
    assert "http://ada:[REDACTED]@" in cli.run("status").out
    assert SECRET not in api_client(workspace).get("/v1/status").text


def test_an_unexpected_error_that_quotes_a_token_is_scrubbed_with_its_causes(
    cli, workspace, shop, monkeypatch, caplog
):
    token = f"{SECRET[:9]}\né{SECRET[9:]}"

    def send(*_, **__):
        from http.client import HTTPConnection

        try:
            connection = HTTPConnection("127.0.0.1")
            connection.putrequest("GET", "/")
            connection.putheader("X-Key", token)  # Raises before it connects.
        except ValueError as error:
            raise RuntimeError(f"could not send {token}") from error

    monkeypatch.setenv("BROKEN", token)
    cli.ok("add", "repo", shop.path)
    with workspace.editing_settings() as document:
        document["serve"] = {"webhook_secret_env": "BROKEN"}
    monkeypatch.setattr("pipelines.assets.stage_repo", send)
    monkeypatch.setattr("lorehouse.searching.search", send)
    synced = cli.run("sync")
    assert "RuntimeError: could not send [REDACTED]" in cli.run("status").out
    stored = b"".join(file.read_bytes() for file in workspace.dagster_dir.rglob("*.db*"))
    assert b"Invalid header value" in stored
    reply = api_client(workspace).get("/v1/search?text=x")
    assert "Invalid header value" in caplog.text
    assert_nowhere(workspace, synced.out, synced.err, reply.text, caplog.text)


def test_a_crash_prints_a_scrubbed_traceback(cli, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    crash = (
        "import os, lorehouse.cli.app as app\n"
        "app.build_app = lambda *_: {}[os.environ['SHOP_TOKEN']]\n"
        "app.main()"
    )
    _, printed = cli.start(python=("-c", crash)).communicate()
    assert printed.endswith("KeyError: '[REDACTED]'\n")
