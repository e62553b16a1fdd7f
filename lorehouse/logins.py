"""Where users' logins are kept: private files in the workspace, apart from the settings."""

import os
from pathlib import Path

from warehouse.settings.drive import DriveSettings
from warehouse.workspace import Workspace


def new_login_file(workspace: Workspace) -> Path:
    workspace.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return workspace.home / "logins" / f"drive-{os.urandom(8).hex()}.json"


def drive_sources(workspace: Workspace) -> list[DriveSettings]:
    sources = workspace.settings().sources.values()
    return [each for each in sources if isinstance(each, DriveSettings)]


def forget_unused_logins(workspace: Workspace) -> None:
    used = {Path(each.login_file).name for each in drive_sources(workspace) if each.login_file}
    for path in (workspace.home / "logins").glob("drive-*.json"):
        if path.name not in used:
            path.unlink(missing_ok=True)
