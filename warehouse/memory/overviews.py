"""Whether a folder's overview still describes it, and which of its symbols matter most."""

import posixpath
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from warehouse.graph.languages import language_of
from warehouse.memory.code import Code
from warehouse.memory.facts import Anchor, Overview
from warehouse.memory.freshness import AnchorState, Judge, State, reason_of
from warehouse.store.snapshot import Snapshot, literals

MOST_HOT_PATHS = 5
_MOST_NAMES_SHOWN = 5


class JudgedOverview(msgspec.Struct, frozen=True):
    overview: Overview
    state: State
    reason: str | None
    hot_paths: tuple[AnchorState, ...]


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def names_in(code: Code, folder: str) -> tuple[str, ...]:
    """Of its files, and of its folders with a slash."""
    start = len(folder) + bool(folder)
    inside = (path[start:] for path in code.entries if path != folder and is_within(path, folder))
    return tuple(sorted({"".join(path.partition("/")[:2]) for path in inside}))


def judge_overview(judge: Judge, overview: Overview) -> JudgedOverview:
    code, folder, commit = judge.code, overview.folder, overview.commit
    names = names_in(code, folder)
    if not names:
        return JudgedOverview(overview, "invalid", f"there is no folder {folder or '.'}/", ())
    then = code.past.at(commit) if commit else None
    if not overview.files and not then:
        reason = f"it was verified at {commit[:7]}, which is not in this clone" if commit else None
        return JudgedOverview(overview, "stale", reason or "it has never been verified", ())
    anchors = [x if x.commit or x.prints else replace(x, commit=commit) for x in overview.hot_paths]
    before = overview.files or (names_in(then, folder) if then else ())
    if then and not anchors and not overview.files:  # Written by hand, so all its code is hot.
        paths = (posixpath.join(folder, name) for name in before if language_of(name))
        anchors = [Anchor(x, commit=commit) for x in paths if then.blob(x) != code.blob(x)]
    states = tuple(map(judge.anchor, anchors))
    reasons = [reason_of(states), *_moves(code, then, folder, set(before), set(names))]
    reasons += (
        f"its hot path moved to {each.where}"
        for each in states
        if each.path != each.anchor.path and not is_within(each.path, folder)
    )
    reason = "; ".join(filter(None, reasons)) or None
    return JudgedOverview(overview, "stale" if reason else "fresh", reason, states)


def most_used(snapshot: Snapshot, repo: str, folder: str) -> list[tuple[str, str]]:
    """The functions that most files outside the folder call, then those most called inside."""
    prefix = literals([f"{folder}/" if folder else ""])
    return snapshot.rows(
        f"""select s.path, s.key from stored_symbols s
            join stored_files f on f.source = s.source and f.path = s.path and f.role = 'source'
            left join stored_refs r on r.source = s.source and r.target_path = s.path
                and r.target_key = s.key and r.resolved and r.kind in ('call', 'implicit')
            where s.source = {literals([repo])} and starts_with(s.path, {prefix})
                and s.kind in ('function', 'method', 'constructor')
            group by s.path, s.key
            order by count(distinct r.path) filter (not starts_with(r.path, {prefix})) desc,
                count(r.path) desc, max(s.end_line - s.start_line) desc, s.path, s.key
            limit {2 * MOST_HOT_PATHS}"""
    )


def longest(code: Code, folder: str) -> list[tuple[str, str]]:
    """Stands in for `most_used` while the graph knows nothing of the folder."""
    paths = (posixpath.join(folder, name) for name in names_in(code, folder) if language_of(name))
    ranked = sorted(
        (each.start_line - each.end_line, file.path, each.key)
        for file in filter(None, map(code.parsed, paths))
        for each in file.definitions.values()
        if each.kind in ("function", "method")
    )
    return [(path, key) for _, path, key in ranked[:MOST_HOT_PATHS]]


def _moves(
    code: Code, then: Code | None, folder: str, before: set[str], now: set[str]
) -> Iterator[str]:
    """A file that is simply new makes nothing that was said untrue."""
    known = {name.rstrip("/") for name in now}
    if gone := {name for name in before if name.rstrip("/") not in known}:
        yield f"{_listed(gone)} moved or went away"
    if then and (added := now - before) and not gone:
        left = [each for path, each in then.entries.items() if path not in code.entries]
        names = {posixpath.basename(each.path) for each in left}
        blobs = {each.blob for each in left if each.size}
        arrived = {x for x in added if x in names or code.blob(posixpath.join(folder, x)) in blobs}
        if arrived:
            yield f"{_listed(arrived)} moved in"


def _listed(names: set[str]) -> str:
    more = len(names) - _MOST_NAMES_SHOWN
    return ", ".join(sorted(names)[:_MOST_NAMES_SHOWN]) + f" and {more} more" * (more > 0)
