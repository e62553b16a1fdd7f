"""The second step of a sync: derive chunks and the graph from the files that changed."""

from typing import Any

from warehouse.progress import Progress
from warehouse.repos.analysis import CPU_SECONDS_PER_FILE, Job, analyse, analyse_as_text
from warehouse.repos.links import update_links
from warehouse.repos.routes import update_routes
from warehouse.repos.stored import parse_id
from warehouse.store.draft import Draft
from warehouse.workers import map_isolated

BATCH_FILES = 8000  # Bounds the text held in memory at once.
SPARE_PARSES = 1000  # Parses of blobs that are gone, kept in case a revert brings them back.
_DERIVED = ("chunks", "symbols", "modules", "partial_files")


def update_graph(draft: Draft, before: dict[str, str], progress: Progress) -> int:
    """Bring derived tables from the blobs `before` to the draft's. Returns the files parsed."""
    blobs: dict[str, str] = dict(draft.rows("files", ["path", "blob"]))
    changed = sorted(path for path, blob in blobs.items() if before.get(path) != blob)
    outdated = [path for path, blob in before.items() if blobs.get(path) != blob]
    parse_ids = {path: id_ for path, blob in blobs.items() if (id_ := parse_id(path, blob))}
    old_packages = dict(draft.rows("modules", ["path", "package"]))
    for table in _DERIVED:
        draft.replace(table, outdated)
    parsed = 0
    for start in range(0, len(changed), BATCH_FILES):
        paths = changed[start : start + BATCH_FILES]
        wanted = {parse_ids[path] for path in paths if path in parse_ids}
        known = dict(draft.rows("parses", ["id", "facts"], wanted))
        texts = draft.rows("files", ["path", "text"], paths)
        jobs = [Job(path, text, known.get(parse_ids.get(path))) for path, text in texts]
        results = map_isolated(
            analyse, jobs, cpu_seconds=CPU_SECONDS_PER_FILE, fallback=analyse_as_text
        )
        parses: dict[str, bytes] = {}
        rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _DERIVED}
        for done, (job, result) in enumerate(zip(jobs, results, strict=True), start + 1):
            if result.new_facts and job.path in parse_ids:
                parses[parse_ids[job.path]] = result.new_facts
            for table, new_rows in result.rows.items():
                rows[table] += new_rows
            progress("parsing", done, len(changed))
        for table, new_rows in (rows | {"parses": list(parses.items())}).items():
            draft.replace(table, (), new_rows)
        parsed += len(parses)
    update_links(draft, before, blobs, old_packages, progress)
    update_routes(draft)
    _forget_spare_parses(draft, set(parse_ids.values()))
    return parsed


def _forget_spare_parses(draft: Draft, in_use: set[str]) -> None:
    spare = {id_ for (id_,) in draft.rows("parses", ["id"])} - in_use
    if len(spare) > SPARE_PARSES:
        draft.replace("parses", spare)
