"""Stores pull requests as rows, and as documents for search."""

from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

from warehouse.documents.store import cleaned, replace_documents
from warehouse.pulls.document import document_of, path_of
from warehouse.pulls.records import Comment, Pull
from warehouse.store.draft import Draft
from warehouse.store.schema import stored_seconds


def replace_pulls(draft: Draft, pulls: Iterable[Pull]) -> None:
    """Each replaces all that was stored for its number."""
    given = {path_of(each): each for each in pulls}
    rows: dict[str, list[tuple[Any, ...]]] = {"pulls": [], "pull_files": [], "pull_comments": []}
    for key, pull in given.items():
        rows["pulls"].append((key, pull.number, *_pull_cells(pull)))
        rows["pull_files"] += [(key, pull.number, *astuple(each)) for each in pull.files]
        rows["pull_comments"] += [(key, pull.number, *_comment_cells(c)) for c in pull.comments]
    for table, new in rows.items():
        draft.replace(table, given, new)
    replace_documents(draft, map(document_of, given.values()))


def _pull_cells(pull: Pull) -> tuple[Any, ...]:
    times = (pull.created_at, pull.updated_at, pull.closed_at, pull.merged_at)
    return (
        *(cleaned(pull.title), cleaned(pull.body), pull.author, pull.state, pull.draft),
        *(pull.head_repo, pull.head_ref, pull.head_commit, pull.base_ref, pull.base_commit),
        *(pull.merge_commit, "\n".join(pull.labels), pull.url),
        *map(stored_seconds, times),
        pull.files_capped,
    )


def _comment_cells(each: Comment) -> tuple[Any, ...]:
    return (
        *(each.id, each.kind, each.author, each.association, cleaned(each.body), each.verdict),
        *(
            each.path,
            each.line,
            each.commit,
            each.reply_to,
            each.url,
            stored_seconds(each.created_at),
        ),
    )
