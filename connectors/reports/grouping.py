"""Packs "which contexts ran this line" into groups, since neighbouring lines mostly agree."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from connectors.reports.errors import UnreadableError
from warehouse.builds.records import LineGroup, Measured

ContextsByLine = Mapping[int, Iterable[str]]
MOST_LINES = 1_000_000  # In one file.


def grouped(files: Iterable[tuple[str, ContextsByLine]]) -> Measured:
    positions: dict[str, int] = {}
    found = {}
    for path, contexts_by_line in files:
        lines = defaultdict(list)
        for line, contexts in sorted(contexts_by_line.items()):
            if 0 < line <= MOST_LINES:  # An empty module is reported as having run line 0.
                lines[frozenset(contexts)].append(line)
        found[path] = [
            LineGroup(own, [positions.setdefault(x, len(positions)) for x in sorted(contexts)])
            for contexts, own in lines.items()
        ]
    if not found:
        raise UnreadableError("it measured no file")
    return Measured(list(positions), found)
