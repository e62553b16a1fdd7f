"""Failures that a user can act on. Each message is one line, shown without a traceback."""

import errno
from collections.abc import Callable

from warehouse.scrubbing import scrub

DISK_FULL = "the disk is full: free some space and try again. What was stored before is intact"


class LorehouseError(Exception):
    """The request was sound, but could not be carried out."""

    def __str__(self) -> str:
        return scrub(super().__str__())  # Here, so that no door can forget to.


class InputError(LorehouseError):
    """The request itself, or the settings, must change."""


class NotIndexedError(LorehouseError):
    """What the request needs has not been built yet, so an empty result would mislead."""


class DamagedError(LorehouseError):
    """Something that the workspace stored cannot be read."""


def finds_damage(probe: Callable[[], object]) -> bool:
    try:
        probe()
    except DamagedError:
        return True
    return False


def is_disk_full(error: BaseException) -> bool:
    """Or over its quota."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"


def one_line(error: BaseException) -> str:
    """Our own errors speak for themselves; any other is named by its type."""
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, LorehouseError):
        return " ".join(str(error).split())
    return f"{type(error).__name__}: {' '.join(scrub(str(error)).split())}"
