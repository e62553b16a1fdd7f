"""Which failures someone may hear of, if they may see only some of the sources."""

import logging

from warehouse.errors import InputError, LorehouseError, NotIndexedError
from warehouse.scrubbing import scrub
from warehouse.workspace import Workspace

_log = logging.getLogger(__name__)


def withheld(error: LorehouseError, workspace: Workspace) -> str | None:
    """What to say instead, if the error could name any source. It then goes to the log."""
    is_about_request = isinstance(error, InputError | NotIndexedError)
    # Settings that are broken, or that changed under us.
    openings = scrub(str(workspace.settings_file)), scrub("no source is named")
    is_about_settings = str(error).startswith(openings)
    if is_about_request and not is_about_settings:
        return None
    _log.warning("%s", error)
    return "the service cannot answer now: its log says why"
