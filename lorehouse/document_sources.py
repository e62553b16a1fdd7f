"""Adding a local folder of documents."""

import os
import re
from pathlib import Path

from connectors.git.urls import has_credentials
from lorehouse.sources import add_service
from warehouse.errors import InputError
from warehouse.settings.docs import DocsSettings
from warehouse.workspace import Workspace


def add_docs(
    workspace: Workspace,
    folder: str,
    *,
    name: str | None = None,
    repo: str | None = None,
    web_url: str | None = None,
) -> str:
    """Returns the source's name."""
    if not folder or "://" in folder:
        raise InputError("give a local folder; for one in Google Drive, use `lorehouse add drive`")
    if web_url and (not re.fullmatch(r"https?://[^\s?#]+", web_url) or has_credentials(web_url)):
        raise InputError("--url takes an http or https address, with no password or query")
    path = Path(os.path.realpath(Path(folder).expanduser()))
    settings = DocsSettings(str(path), repo, web_url.rstrip("/") if web_url else None)
    default = path.name if re.search("[A-Za-z0-9]", path.name) else "docs"
    return add_service(workspace, settings, name=name, default_name=default)
