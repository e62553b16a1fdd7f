"""Follows lines that are no definition: top-level code, settings and prose."""

from bisect import bisect_left
from difflib import SequenceMatcher

from warehouse.graph.fingerprints import digest
from warehouse.memory import prints
from warehouse.memory.facts import Anchor
from warehouse.memory.parsed import SHAPE, Parsed

Lines = tuple[int, int]

_NEIGHBOURS = 3  # Lines on each side, which tell repeated lines apart.
_LEAST_LIKENESS = 0.6
_MOST_LINES_COMPARED = 2000
_VERBATIM = "verbatim "  # Marks the fingerprint of lines that hold only comments.


def passage_prints(file: Parsed, lines: Lines) -> dict[str, str]:
    span = file.on_lines(*lines)
    if span:
        found = {prints.CODE: file.fingerprint(span), prints.SIZE: str(len(span))}
    else:
        code = _VERBATIM + _verbatim(file, lines)
        found = {prints.CODE: code, prints.SIZE: str(lines[1] - lines[0] + 1)}
    found[prints.WORDS] = " ".join(file.words(span))
    copies = _copies(file, found[prints.CODE], int(found[prints.SIZE]))
    if len(copies) > 1:
        own = min(copies, key=lambda each: abs(each[0] - lines[0]))
        around = _neighbours(file, own)
        rival = max(_agreement(_neighbours(file, x), around) for x in copies if x != own)
        found[prints.AROUND] = " ".join([*around, str(rival), str(len(copies))])
    return found


def same_passage(file: Parsed, anchor: Anchor) -> Lines | None:
    """Where the anchor's lines are in `file`, unless what is there is only their twin."""
    copies = _copies(file, anchor.prints[prints.CODE], prints.size_of(anchor))
    was = anchor.lines[0] if anchor.lines else 1
    copies.sort(key=lambda each: abs(each[0] - was))
    match anchor.prints.get(prints.AROUND, "").split():
        case [*around, rival, count] if copies and rival.isdecimal() and count.isdecimal():
            best = max(copies, key=lambda each: _agreement(_neighbours(file, each), around))
            is_own = _agreement(_neighbours(file, best), around) > int(rival)
            return best if is_own or len(copies) >= int(count) else None
    return copies[0] if copies else None


def changed_passage(old: list[str], within: Lines, new: list[str]) -> Lines | None:
    """What took the place of some of the `old` lines, which may be an excerpt. None if nothing."""
    start, stop = within[0] - 1, within[1]
    found: list[int] = []
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _MOST_LINES_COMPARED)
    for tag, first, end, new_first, new_end in matcher.get_opcodes():
        shared = range(max(first, start), min(end, stop))
        if tag == "equal":
            found += (new_first + n - first for n in shared if old[n].strip())
        elif tag == "replace" and len(shared) == end - first and first > 0 and end < len(old):
            found += (n for n in range(new_first, new_end) if new[n].strip())
        elif tag == "replace":
            among = range(new_first, new_end)[:_MOST_LINES_COMPARED]
            alike = [x for n in shared[:50] if (x := _likest(old[n], new, among)) is not None]
            in_step = end - first == len(among)
            found += alike or [new_first + n - first for n in shared if in_step]
    return (min(found) + 1, max(found) + 1) if found else None


def _likest(line: str, lines: list[str], among: range) -> int | None:
    matcher = SequenceMatcher(None, "", line.strip()[:200])
    best, found = _LEAST_LIKENESS, None
    for n in among if line.strip() else ():
        matcher.set_seq1(lines[n].strip()[:200])
        if matcher.quick_ratio() > best and (ratio := matcher.ratio()) > best:
            best, found = ratio, n
    return found


def _copies(file: Parsed, code: str, size: int) -> list[Lines]:
    if code.startswith(_VERBATIM):
        windows = ((first, first + size - 1) for first in range(1, len(file.lines) - size + 2))
        return [each for each in windows if _VERBATIM + _verbatim(file, each) == code]
    lines = file.token_lines
    real = [n for n, token in enumerate(file.tokens) if token not in SHAPE]
    found = []
    for position, start in enumerate(real if size else ()):
        end = bisect_left(real, start + size - 1)
        if end == len(real) or real[end] != start + size - 1:
            continue
        # Otherwise `x = 1` would be found in `x = 1 + y`.
        starts_line = position == 0 or lines[real[position - 1]] < lines[start]
        ends_line = end + 1 == len(real) or lines[real[end + 1]] > lines[real[end]]
        is_whole = file.flows or (starts_line and ends_line)
        if is_whole and file.fingerprint(range(start, start + size)) == code:
            found.append((lines[start], lines[real[end]]))
    return found


def _verbatim(file: Parsed, lines: Lines) -> str:
    return digest([line.strip().encode() for line in file.excerpt(lines)])


def _neighbours(file: Parsed, lines: Lines) -> list[str]:
    before = [x.strip() for x in file.lines[: lines[0] - 1] if x.strip()][::-1]
    after = [x.strip() for x in file.lines[lines[1] :] if x.strip()]
    sides = ([*side, *[""] * _NEIGHBOURS][:_NEIGHBOURS] for side in (before, after))
    return [digest([line.encode()])[:4] for side in sides for line in side]


def _agreement(one: list[str], other: list[str]) -> int:
    return sum(a == b for a, b in zip(one, other, strict=False))
