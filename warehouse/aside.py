"""What a repair takes out of use, but could not make again, stays on the disk under `damaged/`."""

import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from warehouse.workspace import Workspace


def new_aside(workspace: Workspace, label: str) -> Path:
    """An empty folder."""
    _folder(workspace).mkdir(exist_ok=True)
    prefix = f"{label}-{datetime.now(UTC):%Y%m%d-%H%M%S}-"
    return Path(tempfile.mkdtemp(prefix=prefix, dir=_folder(workspace)))


def move_aside(workspace: Workspace, label: str, path: Path) -> Path:
    """Returns where the file or folder is now."""
    aside = new_aside(workspace, label)
    if path.is_dir():
        return path.replace(aside)
    return Path(shutil.move(path, aside))


def kept_aside(workspace: Workspace) -> list[Path]:
    return sorted(_folder(workspace).glob("*"))


def _folder(workspace: Workspace) -> Path:
    return workspace.home / "damaged"
