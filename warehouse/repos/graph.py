"""The second step of a sync: derive chunks and the graph from the files that changed."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import starmap
from typing import Any

from warehouse.progress import Progress
from warehouse.repos.analysis import CPU_SECONDS_PER_FILE, Job, analyse, analyse_as_text
from warehouse.repos.links import update_links
from warehouse.repos.routes import update_routes
from warehouse.repos.stored import parse_id
from warehouse.store.draft import Draft
from warehouse.workers import map_isolated

BATCH_FILES = 200  # Bounds the rows held in memory at once.
# Parses of blobs that are gone are kept in case a revert brings them back, up to a share of those
# in use. So the store's size follows the repository's, and not the length of its history.
SPARE_PARSES_SHARE, LEAST_SPARE_PARSES = 0.2, 10
_DERIVED = ("chunks", "symbols", "modules", "partial_files")


def update_graph(draft: Draft, before: dict[str, str], progress: Progress) -> int:
    """Bring derived tables from the blobs `before` to the draft's. Returns the files parsed."""
    blobs: dict[str, str] = dict(draft.rows("files", ["path", "blob"]))
    changed = sorted(path for path, blob in blobs.items() if before.get(path) != blob)
    outdated = [path for path, blob in before.items() if blobs.get(path) != blob]
    parse_ids = {path: id_ for path, blob in blobs.items() if (id_ := parse_id(path, blob))}
    old_packages = dict(draft.rows("modules", ["path", "package"]))
    parsed = _analyse_files(draft, changed, outdated, parse_ids, progress)
    update_links(draft, before, blobs, old_packages, progress)
    update_routes(draft)
    _forget_spare_parses(draft, set(parse_ids.values()), before)
    return parsed


def _analyse_files(
    draft: Draft, paths: list[str], outdated: list[str], ids: dict[str, str], progress: Progress
) -> int:
    jobs = _jobs(draft, paths, ids)
    results = map_isolated(
        analyse, jobs, cpu_seconds=CPU_SECONDS_PER_FILE, fallback=analyse_as_text
    )
    parsed: set[str] = set()
    rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    with ExitStack() as stack:
        adders = {each: stack.enter_context(draft.replacing(each, outdated)) for each in _DERIVED}
        adders["parses"] = stack.enter_context(draft.replacing("parses", ()))
        for done, (path, result) in enumerate(zip(paths, results, strict=True), 1):
            if result.new_facts and path in ids and ids[path] not in parsed:
                parsed.add(ids[path])
                rows["parses"].append((ids[path], result.new_facts))
            for table, new_rows in result.rows.items():
                rows[table] += new_rows
            if done % BATCH_FILES == 0 or done == len(paths):
                for table, add in adders.items():
                    add(rows.pop(table, []))
            progress("parsing", done, len(paths))
    return len(parsed)


def _jobs(draft: Draft, paths: list[str], ids: dict[str, str]) -> Iterator[Job]:
    known, texts = draft.cells("parses", "facts"), draft.cells("files", "text")
    for path in paths:
        yield Job(path, texts[path], known[ids[path]] if ids.get(path) in known else None)


def _forget_spare_parses(draft: Draft, in_use: set[str], before: dict[str, str]) -> None:
    """Those of the version before always stay, however large the change was."""
    spare = {id_ for (id_,) in draft.rows("parses", ["id"])} - in_use
    spare -= set(starmap(parse_id, before.items()))
    if len(spare) > max(LEAST_SPARE_PARSES, SPARE_PARSES_SHARE * len(in_use)):
        draft.replace("parses", spare)
