"""Gitea: an independent git server, which checks tokens."""

import os
import tempfile
from contextlib import contextmanager
from getpass import getuser
from pathlib import Path

from tests.peers.programs import conda, free_port, run, running

_NOBODY = 65534
_SETTINGS = """\
RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[webhook]
ALLOWED_HOST_LIST = loopback
"""


@contextmanager
def gitea(*logins):
    """Yields its address, and a token of each user."""
    is_root, port = os.getuid() == 0, free_port()
    # It refuses to run as root, and another user cannot get into pytest's folders or our cache.
    with tempfile.TemporaryDirectory(prefix="gitea-") as name:
        folder, user = Path(name), "nobody" if is_root else getuser()
        run("cp", conda("gitea=1.25.5") / "gitea", folder)
        (folder / "app.ini").write_text(_SETTINGS.format(user=user, folder=folder, port=port))
        options = {"cwd": folder, "env": {"HOME": name, "USER": user, "PATH": os.defpath}}
        if is_root:
            run("chown", "-R", f"{_NOBODY}:{_NOBODY}", folder)
            options |= {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
        program = (folder / "gitea", "-c", folder / "app.ini")
        run(*program, "migrate", **options)
        admin, tokens = (*program, "admin", "user"), []
        for login in logins:
            account = ("--username", login, "--email", f"{login}@example.com", "--random-password")
            run(*admin, "create", *account, "--must-change-password=false", **options)
            making = ("generate-access-token", "-u", login, "--scopes", "all", "--raw")
            tokens.append(run(*admin, *making, **options).split()[-1])
        with running((*program, "web"), port, folder / "gitea.log", **options):
            yield f"http://127.0.0.1:{port}", *tokens
