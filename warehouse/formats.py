"""Refusing what a later release has stored, which this one could misread or overwrite."""

import re
from pathlib import Path

from warehouse.errors import LorehouseError


class NewerFormatError(LorehouseError):
    """Not damage, so nothing may repair or rebuild it."""


def require_format(what: object, found: int, known: int, *, otherwise: str = "") -> None:
    if found > known:
        raise NewerFormatError(
            f"{what} has format {found}, and this lorehouse reads up to {known}: "
            f"upgrade lorehouse{otherwise and f', or {otherwise}'}"
        )


def require_layout(folder: Path, known: int) -> None:
    """For what is derived, and kept in a subfolder that is named after its version, such as v2."""
    for path in folder.glob("v*"):
        if re.fullmatch("v[0-9]+", path.name):
            rebuild = "delete that folder to have it made again"
            require_format(path, int(path.name[1:]), known, otherwise=rebuild)
