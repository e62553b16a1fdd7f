"""Opens the git repository that a source's settings describe."""

import os

from connectors.git.origin import Origin
from warehouse.errors import InputError
from warehouse.settings import RepoSettings
from warehouse.workspace import Workspace


def origin_of(workspace: Workspace, name: str, settings: RepoSettings) -> Origin:
    token = os.environ.get(settings.token_env, "").strip() if settings.token_env else None
    if token == "":
        raise InputError(f"${settings.token_env} should hold the token for {name}, but is not set")
    return Origin(settings.location, workspace.mirror_dir(name), settings.branch, token)
