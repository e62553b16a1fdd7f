"""Adding a Drive folder, from whatever the user pasted."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from msgspec.structs import replace

from connectors.drive.accounts import log_in
from connectors.drive.source import folder_name
from lorehouse.logins import drive_sources, forget_unused_logins, new_login_file
from lorehouse.sources import add_service, check_variables
from warehouse.errors import InputError, LorehouseError
from warehouse.settings import check_name
from warehouse.settings.drive import DriveSettings
from warehouse.workspace import Workspace

_ID = re.compile(r"[A-Za-z0-9_-]+")


@dataclass(frozen=True, slots=True)
class Options:
    name: str | None = None
    repo: str | None = None
    key_env: str | None = None
    login: Path | None = None  # An OAuth client's file.
    login_port: int = 0
    api_url: str | None = None


@dataclass(frozen=True, slots=True)
class Added:
    name: str
    folder: str


def add_drive(workspace: Workspace, pasted: str, options: Options) -> Added:
    """Adding a folder again keeps its login, unless it is given a key or a new login."""
    settings = _settings(workspace, pasted, options)
    try:
        if options.login:
            login_file = new_login_file(workspace)
            log_in(options.login, login_file, options.login_port)
            settings = replace(settings, login_file=str(login_file))
        folder = folder_name(settings)
        default = re.sub(r"[^a-z0-9]+", "-", f"{folder[:80]} drive".lower()).strip("-")
        name = add_service(workspace, settings, name=options.name, default_name=default)
    except LorehouseError as error:
        raise InputError(str(error)) from None
    finally:
        forget_unused_logins(workspace)
    return Added(name, folder)


def _settings(workspace: Workspace, pasted: str, options: Options) -> DriveSettings:
    """All that can be checked before the user is sent to a browser."""
    if options.login and options.key_env:
        raise InputError("give --login or --key-env, not both")
    if options.name is not None:
        check_name(options.name)
    if options.repo:
        workspace.settings().repo(options.repo)
    folder, resource_key = _parsed(pasted)
    settings = DriveSettings(folder, options.repo, resource_key)
    if options.api_url:
        settings = replace(settings, api_url=options.api_url)
    if options.key_env:
        settings = replace(settings, key_env=options.key_env)
        check_variables(settings)  # Before a message can repeat a key that was given as a name.
        return settings
    logins = (each.login_file for each in drive_sources(workspace) if each.location == folder)
    return replace(settings, login_file=next(logins, None))


def _parsed(pasted: str) -> tuple[str, str | None]:
    """A folder's id, and its resource key."""
    if _ID.fullmatch(pasted := pasted.strip()):
        return pasted, None
    wrong = InputError("give a folder's link, like https://drive.google.com/drive/folders/ID")
    try:
        url = urlsplit(pasted if "://" in pasted else f"https://{pasted}")
    except ValueError:
        raise wrong from None
    query = {key: values[0] for key, values in parse_qs(url.query).items()}
    in_path = re.search(r"/folders/([^/]+)/?$", url.path)
    folder, key = in_path[1] if in_path else query.get("id", ""), query.get("resourcekey")
    if url.hostname != "drive.google.com" or not _ID.fullmatch(folder):
        raise wrong
    if key and not _ID.fullmatch(key):
        raise wrong
    return folder, key
