"""Opens the git repository that a source's settings describe."""

import os
from pathlib import Path

from connectors.git.origin import Origin, has_credentials, is_url
from warehouse.errors import InputError
from warehouse.permalinks import web_url
from warehouse.settings import RepoSettings
from warehouse.workspace import Workspace


def origin_of(workspace: Workspace, name: str, settings: RepoSettings) -> Origin:
    token = os.environ.get(settings.token_env, "").strip() if settings.token_env else None
    if token == "":
        raise InputError(f"${settings.token_env} should hold the token for {name}, but is not set")
    # `add repo` sees to both of these, but people also edit the settings by hand.
    if has_credentials(settings.location):
        raise InputError(f"the location of {name} holds a password or token: use token_env")
    if not is_url(settings.location) and not Path(settings.location).is_absolute():
        raise InputError(f"the location of {name} must be a URL or an absolute path")
    return Origin(settings.location, workspace.mirror_dir(name), settings.branch, token)


def web_url_of(origin: Origin) -> str | None:
    remote = origin.repository.remote_url()
    return web_url(remote) if remote else None
