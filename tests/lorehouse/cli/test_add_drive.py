import json
import stat
import threading
import webbrowser
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from connectors.drive import documents
from connectors.drive.accounts import SCOPE
from tests.support.cli import finish
from tests.support.drive import (
    FOLDER,
    KEY_ENV,
    PERSON,
    REFRESH_TOKEN,
    ROBOT,
    FakeDrive,
    is_content,
)

LINK = "https://drive.google.com/drive/folders/"  # Only ever parsed.


@pytest.fixture
def drive(monkeypatch):
    with FakeDrive(page_size=1000) as server:
        monkeypatch.setenv(KEY_ENV, server.key())
        monkeypatch.delenv("GOOGLE_APPLICATION_CREDENTIALS", raising=False)
        yield server


@pytest.fixture
def add(cli, drive):
    def run(folder, *options):
        options = options or ("--key-env", KEY_ENV)
        return cli.run("add", "drive", folder, "--api-url", drive.url, *options)

    return run


@pytest.fixture
def browser(drive, tmp_path, monkeypatch):
    """A user who gives `reply` on the consent page."""

    def open_page(url, **_):
        asked = {key: value for key, [value] in parse_qs(urlsplit(url).query).items()}
        assert (asked["scope"], asked["access_type"]) == (SCOPE, "offline")
        back = HTTPConnection("127.0.0.1", urlsplit(asked["redirect_uri"]).port)
        back.request("GET", f"/?state={asked['state']}&{user.reply}")
        threading.Thread(target=lambda: back.getresponse().read(), daemon=True).start()

    user = SimpleNamespace(open=open_page, reply="code=consented", client=tmp_path / "client.json")
    user.client.write_text(drive.oauth_client())
    monkeypatch.setattr(webbrowser, "get", lambda *_: user)
    monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "1")  # The fake has no certificate.
    return user


def test_a_killed_sync_resumes_and_its_documents_are_cited_until_deleted(cli, drive, add):
    count = documents.BATCH_FILES + 30
    for number in range(count - 1):
        drive.upload(f"Note {number}.txt", b"Nothing much.")
    page = drive.doc("Runbook", "# Refunds\n\nRetry orders stuck in pending\\_qa by hand.")
    assert add(LINK + drive.top).code == 0

    process = cli.start("sync")
    drive.before = lambda request: is_content(request) and page in request.path and process.kill()
    assert finish(process).code == -9
    drive.before = lambda request: None
    drive.requests.clear()
    cli.ok("sync")

    assert len(drive.downloads()) == count - documents.BATCH_FILES
    assert cli.rows("select count(*), count(distinct path) from documents") == [(count, count)]
    cited = cli.json("ask", "retry orders stuck in pending_qa")["sources"][0]
    assert (cited["source"], cited["path"]) == ("handbook-drive", "Runbook")
    assert cited["url"] == f"https://drive.example.com/{page}/view"

    drive.requests.clear()
    cli.ok("sync")
    assert len(drive.requests) == 3
    drive.delete(page)
    cli.ok("sync")
    assert not cli.found("pending_qa")


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        " https://drive.google.com/drive/u/1/folders/{}?usp=sharing ",
        "drive.google.com/open?id={}",
    ],
)
def test_a_folder_is_found_in_what_people_paste(workspace, drive, add, form):
    assert add(form.format(drive.top)).code == 0
    assert workspace.settings().source("handbook-drive").location == drive.top


def test_a_links_resource_key_is_kept_and_the_key_may_be_a_file(drive, add, tmp_path, monkeypatch):
    drive.entries[drive.top].key = "0-key"
    (tmp_path / "key.json").write_text(drive.key())
    monkeypatch.setenv(KEY_ENV, str(tmp_path / "key.json"))

    assert add(f"{LINK}{drive.top}?resourcekey=0-key").code == 0


def test_what_cannot_be_added_is_refused_in_one_line(workspace, drive, add, monkeypatch):
    def error(*words):
        result = add(*words)
        assert result.code == 2 and "PRIVATE KEY" not in result.err
        return result.error

    assert f"share the folder with {ROBOT}" in error(drive.add("Private", FOLDER, None))
    assert "not a folder" in error(drive.doc("Page", "text"))
    for link in ("https://example.com/folders/x", f"{LINK}x' or 'y", "https://[", ""):
        assert "folder's link" in error(link)
    assert "not the token itself" in error(drive.top, "--key-env", drive.key())
    assert "is not set" in error(drive.top, "--name", "docs")
    assert "Desktop app" in error(drive.top, "--login", "missing.json")
    torn = json.dumps(json.loads(drive.key()) | {"private_key": "PRIVATE KEY"})
    for value in (drive.key()[:-20], drive.key()[1:], torn, "{}"):
        monkeypatch.setenv(KEY_ENV, value)
        assert "service account's JSON key" in error(drive.top)
    for value, reason in [("missing.json", "No such file"), (drive.oauth_client(), "with --login")]:
        monkeypatch.setenv(KEY_ENV, value)
        assert reason in error(drive.top)
    assert not workspace.settings().sources


def test_a_login_is_kept_in_a_private_file_for_as_long_as_it_is_used(
    workspace, drive, add, browser
):
    result = add(drive.top, "--login", browser.client, "--json")

    assert json.loads(result.out) == {"name": "handbook-drive", "folder": "Handbook"}
    [login] = (workspace.home / "logins").iterdir()
    assert stat.S_IMODE(login.stat().st_mode) == 0o600 and REFRESH_TOKEN in login.read_text()
    assert REFRESH_TOKEN not in workspace.settings_file.read_text() + result.err
    assert add(drive.top, "--json").code == 0

    login.write_text(login.read_text().replace(REFRESH_TOKEN, "revoked"))
    assert "again with --login" in add(drive.top, "--json").error
    assert add(drive.top).code == 0
    assert not login.exists()


def test_a_login_that_comes_to_nothing_is_not_kept(workspace, drive, add, browser):
    private = drive.add("Private", FOLDER, None)
    assert f"share the folder with {PERSON}" in add(private, "--login", browser.client).error
    browser.reply = "error=access_denied"
    assert "did not complete" in add(drive.top, "--login", browser.client).error

    assert not list((workspace.home / "logins").iterdir())
