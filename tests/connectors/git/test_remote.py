"""Private access and faults, against a real git server on the loopback interface."""

import base64
import os
import random
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from connectors.git.command import GitError
from connectors.git.origin import Origin
from tests.support.git import git
from warehouse.errors import InputError

TOKEN = "open $esame'\\n%s"
FETCH = """
import sys, pathlib
from connectors.git.origin import Origin
print(flush=True)
Origin(sys.argv[1], pathlib.Path(sys.argv[2])).fetch()
"""


class GitHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        login = base64.b64decode(self.headers.get("Authorization", "")[6:]).decode()
        self.server.logins.add(login)
        if self.server.password and login.partition(":")[2] != self.server.password:
            self.reply(401, 'WWW-Authenticate: Basic realm="git"')
        elif self.server.moved_to:
            self.reply(301, f"Location: {self.server.moved_to}{self.path.removeprefix('/repo')}")
        elif self.server.stalls and b"want" in body:
            self.server.stalled.set()
            self.rfile.read()
            self.server.hung_up.set()
        else:
            self.run_backend(body)

    do_POST = do_GET

    def run_backend(self, body):
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | variables, capture_output=True
        )
        headers, _, content = done.stdout.partition(b"\r\n\r\n")
        self.reply(404 if b"Status: 404" in headers else 200, headers.decode(), content)

    def reply(self, status, headers, content=b""):
        self.wfile.write(f"HTTP/1.0 {status} -\r\n{headers}\r\n\r\n".encode() + content)


class GitServer(ThreadingHTTPServer):
    def __init__(self, root, password=None, moved_to=None):
        super().__init__(("127.0.0.1", 0), GitHandler)
        self.root, self.password, self.moved_to = root, password, moved_to
        self.url = f"http://127.0.0.1:{self.server_port}/repo"
        self.logins = set()
        self.stalls, self.stalled, self.hung_up = False, threading.Event(), threading.Event()


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(**options):
        servers.append(GitServer(tmp_path, **options))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01]).start()
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def start_fetch(url, mirror):
    project = Path(__file__).parents[3]
    return subprocess.Popen(
        [sys.executable, "-c", FETCH, url, mirror], cwd=project, stdout=subprocess.PIPE
    )


def test_a_token_opens_a_private_repository_and_is_never_saved(
    repo, serve, mirror, tmp_path, git_settings
):
    git_settings.write_text(
        f"[credential]\nhelper = store\n[trace2]\nnormalTarget = {tmp_path}/commands\n"
    )
    commit, server = repo.commit(), serve(password=TOKEN)
    assert Origin(server.url, mirror, token=TOKEN + "\n").fetch().commit == commit
    assert server.logins == {"", f"x-access-token:{TOKEN}"}
    assert "ls-remote" in (tmp_path / "commands").read_text()
    assert not any(b"esame" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_user_named_in_the_url_goes_with_the_token(repo, serve, mirror):
    repo.commit()
    server = serve(password=TOKEN)
    Origin(server.url.replace("://", "://deploy@"), mirror, token=TOKEN).head()
    assert f"deploy:{TOKEN}" in server.logins


def test_without_a_token_gits_own_credentials_apply(repo, serve, mirror, git_settings, script):
    helper = script("echo username=ada; echo password=own")
    git_settings.write_text(f"[credential]\nhelper = {helper}\n")
    commit = repo.commit()
    assert Origin(serve(password="own").url, mirror).fetch().commit == commit


def test_missing_credentials_are_explained_and_never_asked_for(serve, mirror, script, monkeypatch):
    asker = script('touch "$0.ran"')
    monkeypatch.setenv("GIT_ASKPASS", str(asker))
    monkeypatch.setenv("SSH_ASKPASS", str(asker))
    with pytest.raises(GitError, match="private or does not exist"):
        Origin(serve(password=TOKEN).url, mirror).fetch()
    assert not asker.with_suffix(".ran").exists()


def test_a_wrong_token_is_reported_without_being_shown(serve, mirror):
    with pytest.raises(GitError, match="Authentication failed") as failure:
        Origin(serve(password="other").url, mirror, token=TOKEN).fetch()
    assert "esame" not in str(failure.value)


@pytest.mark.parametrize("first_password", [None, TOKEN])
def test_a_token_does_not_follow_a_redirect_to_another_origin(repo, serve, mirror, first_password):
    repo.commit()
    elsewhere = serve(password=TOKEN)
    moved = serve(password=first_password, moved_to=elsewhere.url)
    with pytest.raises(GitError):
        Origin(moved.url, mirror, token=TOKEN).fetch()
    assert elsewhere.logins == {""}


def test_a_wrong_or_unreachable_url_gets_one_line(serve, mirror):
    with pytest.raises(GitError, match=r"^Cannot fetch http.* not found$"):
        Origin(serve().url + "-typo", mirror).fetch()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(GitError, match=r"^Cannot fetch http://127.*connect.*$"):
            Origin(f"http://ada:pass@127.0.0.1:{closed.getsockname()[1]}/a", mirror).fetch()
    assert not mirror.exists()


@pytest.mark.parametrize("url", ["ext::touch {}", "--upload-pack=touch% {};:a", "fd::0", "x://a"])
def test_a_url_cannot_run_a_command(url, mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        Origin(url.format("ran"), mirror).fetch()
    assert not (tmp_path / "ran").exists()


def test_ssh_runs_in_batch_mode_unless_the_user_has_their_own_command(
    mirror, script, monkeypatch, git_settings
):
    ssh = script('echo "called with $*" >&2; exit 255')
    ssh = ssh.rename(ssh.with_name("ssh"))
    monkeypatch.setenv("PATH", str(ssh.parent), prepend=os.pathsep)
    origin = Origin("git@git.test:shop.git", mirror)
    with pytest.raises(GitError, match="called with -o BatchMode=yes"):
        origin.head()
    git_settings.write_text(f"[core]\nsshCommand = {ssh} -i own-key\n")
    with pytest.raises(GitError, match="called with -i own-key"):
        origin.head()


def test_the_current_checkouts_settings_do_not_redirect_a_fetch(repo, mirror, monkeypatch):
    commit = repo.commit()
    repo.git("config", "url.file:///absent.insteadOf", repo.path.as_uri())
    monkeypatch.chdir(repo.path)
    assert Origin(repo.path.as_uri(), mirror).fetch().commit == commit


def test_git_does_not_outlive_a_killed_fetch(repo, serve, mirror):
    commit, server = repo.commit(), serve()
    server.stalls = True
    with start_fetch(server.url, mirror) as fetch:
        has_stalled = server.stalled.wait(60)
        fetch.kill()
    assert has_stalled
    assert server.hung_up.wait(60)
    server.stalls = False
    assert Origin(server.url, mirror).fetch().commit == commit
    assert list(mirror.parent.iterdir()) == [mirror]


def test_a_fetch_recovers_from_a_kill_at_any_point(repo, tmp_path):
    chance = random.Random(0)
    for step in range(12):
        mirror = tmp_path / f"mirror-{step // 2}"
        commit = repo.commit({f"{step}/{name}": chance.randbytes(9000) for name in range(20)})
        with start_fetch(repo.path.as_uri(), mirror) as fetch:
            fetch.stdout.readline()
            threading.Event().wait(chance.uniform(0, 0.12))
            fetch.kill()
        assert Origin(repo.path.as_uri(), mirror).fetch().commit == commit
        git(mirror, "fsck", "--connectivity-only")
