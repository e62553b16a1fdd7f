"""LCOV tracefiles and Go's cover profiles."""

import re
from collections import defaultdict
from itertools import chain

from connectors.reports.errors import UnreadableError
from connectors.reports.grouping import grouped
from warehouse.builds.records import Measured

_LCOV_LINE = re.compile(r"(\d{1,9}),(-?\d[\d.e+]*)(,.*)?")
_GO_BLOCK = re.compile(r"(.+):(\d{1,9})\.\d+,(\d{1,9})\.\d+\s+\d+\s+(\d+)")
_MOST_BLOCK_LINES = 50_000
_LINES_BEYOND_SIZE = 200_000  # A real profile has far fewer lines in its blocks than it has bytes.


def read_lcov(text: str) -> Measured:
    """A file may come again under another test's name. Most tools name no test."""
    files: dict[str, dict[int, set[str]]] = {}
    test, current, last = "", None, ""
    for number, line in enumerate(text.splitlines(), 1):
        field, _, value = line.strip().partition(":")
        last = field or last
        if field == "TN":
            test = value.strip()
        elif field == "SF":
            if current is not None:
                raise UnreadableError(f"it is cut short: no end_of_record is before line {number}")
            current = files.setdefault(value.strip(), defaultdict(set))
        elif field == "end_of_record":
            current = None
        elif field == "DA":
            if current is None or not (hit := _LCOV_LINE.fullmatch(value.replace(" ", ""))):
                raise UnreadableError(f"line {number} is not LCOV")
            if hit[2].strip("0."):
                current[int(hit[1])].add(test)
    if current is not None or (files and last in ("T", "TN", "S", "SF")):
        raise UnreadableError("it is cut short: its last record has no end_of_record")
    return grouped(files.items())


def read_go_profile(text: str) -> Measured:
    """It names files by import path, and no tests. Profiles may have been put end to end."""
    files: dict[str, set[range]] = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("mode:"):
            continue
        block = _GO_BLOCK.fullmatch(line)
        if not block or int(block[3]) - int(block[2]) > _MOST_BLOCK_LINES:
            raise UnreadableError(f"line {number} is not a block of a Go profile")
        ran = files.setdefault(block[1], set())
        if block[4].strip("0"):
            ran.add(range(int(block[2]), int(block[3]) + 1))
    if sum(map(len, chain.from_iterable(files.values()))) > len(text) + _LINES_BEYOND_SIZE:
        raise UnreadableError("its blocks span more lines than a real profile's")
    return grouped(
        (path, dict.fromkeys(chain.from_iterable(ran), ("",))) for path, ran in files.items()
    )
