"""What is known to be affected. A change gives the first leads, and each lead gives further ones.

`how` completes a sentence about the lead's subject, as in "calls it" or "changed".
"""

from typing import NamedTuple

import msgspec


class FileChange(NamedTuple):
    path: str
    old: str | None  # None if there is no such file.
    new: str | None
    is_text: bool = True  # If not, `old` and `new` say only whether the file exists.
    is_tracked: bool = True


class Runs(msgspec.Struct, frozen=True):
    """These lines of the old text may do something else."""

    path: str
    first: int
    last: int
    how: str
    key: str | None = None  # Of the definition that they are in; found by line if None.


class Used(msgspec.Struct, frozen=True):
    """Whatever uses this definition may do something else."""

    path: str
    key: str
    how: str
    only_calls: bool = False  # Merely holding it, as a table of functions does, is not affected.


class Loads(msgspec.Struct, frozen=True):
    """Loading this file may fail, or leave something else behind."""

    path: str
    how: str


class Tests(msgspec.Struct, frozen=True):
    """These must run: a folder, a file, or names within a file."""

    id: str
    how: str


class Everything(msgspec.Struct, frozen=True):
    reason: str


Lead = Runs | Used | Loads | Tests | Everything
