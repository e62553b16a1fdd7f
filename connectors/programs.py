"""Runs someone else's program, such as a coding agent or a test runner, within a time limit."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from warehouse.errors import InputError

_TAIL_BYTES = 64 << 10
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# We hold the other end of standard input, so the group dies even if we are killed outright.
_TETHER = """
exec 3<&0 <"$1"
shift
{ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 &
"$@" 3<&-
"""


class Ended(NamedTuple):
    status: int | None  # None if it ran out of time.
    seconds: float
    output: str  # The end of it.


def check_program(word: str, variables: Mapping[str, str], folder: Path) -> None:
    name = str(folder / word) if os.sep in word else word
    if not shutil.which(name, path=variables.get("PATH")):
        raise InputError(f"cannot run {word}: there is no such program")


def run_program(
    words: Sequence[str],
    *,
    folder: Path,
    variables: Mapping[str, str],
    seconds: float,
    log: Path,
    stdin: Path = Path(os.devnull),
) -> Ended:
    """It gets only `variables`. However it ends, nothing is left of its process group."""
    started = time.monotonic()
    with (
        log.open("w+b") as output,
        subprocess.Popen(
            ["/bin/sh", "-c", _TETHER, "sh", str(stdin), *words],
            cwd=folder,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(max(output.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        tail = output.read(_TAIL_BYTES).decode(errors="replace")
    return Ended(status, time.monotonic() - started, _COLOURS.sub("", tail))
