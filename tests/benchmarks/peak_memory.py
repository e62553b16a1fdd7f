#!/usr/bin/env python3
"""Measure the memory of a cold sync of Django, summed over all its processes. Linux only."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from harness import DJANGO, PRODUCT, conclude, workspace

MOST_BYTES = 10**9
SAMPLE_SECONDS = 0.02


def resident_bytes(pid: str, parents_size: int = 0) -> int:
    """Of a process and all below it. Pages that they share count once for each."""
    with suppress(FileNotFoundError, ProcessLookupError):
        size, pages = map(int, Path(f"/proc/{pid}/statm").read_text().split()[:2])
        if size == parents_size:
            return 0  # Between vfork and exec, it reports its parent's memory as its own.
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [child for each in lists for child in each.read_text().split()]
        return pages * os.sysconf("SC_PAGE_SIZE") + sum(resident_bytes(x, size) for x in children)
    return 0


def main() -> None:
    with workspace(DJANGO) as space:
        space.text("add", "repo", space.repo)
        env = os.environ | {"LOREHOUSE_HOME": str(space.home)}
        peak = 0
        with subprocess.Popen([*PRODUCT, "sync"], env=env) as sync:
            while sync.poll() is None:
                peak = max(peak, resident_bytes(str(sync.pid)))
                time.sleep(SAMPLE_SECONDS)
    conclude(f"peak {peak / 10**6:.0f} MB", sync.returncode == 0 and 0 < peak < MOST_BYTES)


if __name__ == "__main__":
    main()
