"""Reads pull requests, with their reviews, comments and changed files."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile

from msgspec import Struct

from connectors.feeds import Entry, Feed
from connectors.github.client import GitHub
from connectors.http.errors import RefusedError
from warehouse.pulls.records import ChangedFile, Comment, Pull
from warehouse.pulls.store import replace_pulls
from warehouse.settings.github import GitHubSettings

_MOST_FILES = 3000  # GitHub lists no more, and does not say so.
_OVERLAP = timedelta(minutes=10)


class _User(Struct):
    login: str


class _Repository(Struct):
    full_name: str


class _Branch(Struct):
    ref: str
    sha: str
    repo: _Repository | None = None


class _Label(Struct):
    name: str


class _Pull(Struct):
    number: int
    title: str
    state: str
    head: _Branch
    base: _Branch
    html_url: str
    created_at: datetime
    updated_at: datetime
    body: str | None = None
    user: _User | None = None
    draft: bool = False
    labels: tuple[_Label, ...] = ()
    closed_at: datetime | None = None
    merged_at: datetime | None = None
    merge_commit_sha: str | None = None


class _File(Struct):
    filename: str
    status: str
    additions: int = 0
    deletions: int = 0
    previous_filename: str | None = None


class _Remark(Struct):
    """A review, a comment on the diff or a comment in the conversation."""

    id: int
    body: str | None = None
    user: _User | None = None
    author_association: str | None = None
    html_url: str | None = None
    created_at: datetime | None = None
    submitted_at: datetime | None = None
    state: str | None = None
    path: str | None = None
    line: int | None = None  # None once later commits have changed that line.
    commit_id: str | None = None
    original_line: int | None = None
    original_commit_id: str | None = None
    in_reply_to_id: int | None = None


def pull_feed(github: GitHub, settings: GitHubSettings) -> Feed[_Pull, Pull]:
    return Feed(
        "pull requests",
        settings.backfill_pulls,
        _OVERLAP,
        newest=partial(_newest, github),
        since=lambda start, _: takewhile(lambda each: each.listed_at >= start, _newest(github)),
        fetch=partial(_fetch, github),
        store=replace_pulls,
    )


def _newest(github: GitHub) -> Iterator[Entry[_Pull]]:
    query = {"state": "all", "sort": "updated", "direction": "desc"}
    for each in github.items(f"{github.repo}/pulls", list[_Pull], query):
        # Times are in whole seconds, so two changes can share one.
        stamp = f"{each.updated_at.isoformat()} {each.state} {each.head.sha}"
        yield Entry(each, str(each.number), stamp, each.updated_at, each.updated_at)


def _fetch(github: GitHub, pull: _Pull) -> Pull:
    path = f"{github.repo}/pulls/{pull.number}"
    files, are_capped = _files(github, path)
    lists = (f"{path}/reviews", f"{path}/comments", f"{github.repo}/issues/{pull.number}/comments")
    remarks = [each for url in lists for each in github.items(url, list[_Remark])]
    return Pull(
        number=pull.number,
        title=pull.title,
        body=pull.body or "",
        author=pull.user.login if pull.user else None,
        state="merged" if pull.merged_at else "open" if pull.state == "open" else "closed",
        draft=pull.draft,
        head_repo=pull.head.repo.full_name if pull.head.repo else None,
        head_ref=pull.head.ref,
        head_commit=pull.head.sha,
        base_ref=pull.base.ref,
        base_commit=pull.base.sha,
        merge_commit=pull.merge_commit_sha if pull.merged_at else None,  # Else a trial merge.
        labels=tuple(each.name for each in pull.labels),
        url=pull.html_url,
        created_at=pull.created_at,
        updated_at=pull.updated_at,
        closed_at=pull.closed_at,
        merged_at=pull.merged_at,
        files=files,
        files_capped=are_capped,
        comments=tuple(sorted(_comments(remarks), key=lambda each: each.created_at)),
    )


def _files(github: GitHub, path: str) -> tuple[tuple[ChangedFile, ...], bool]:
    try:
        listed = list(github.items(f"{path}/files", list[_File]))
    except RefusedError as error:
        if error.status != 422:  # The diff is too large for GitHub, or its commits are gone.
            raise
        return (), True
    files = (
        ChangedFile(x.filename, x.previous_filename, x.status, x.additions, x.deletions)
        for x in listed
    )
    return tuple(files), len(listed) >= _MOST_FILES


def _comments(remarks: list[_Remark]) -> Iterator[Comment]:
    for each in remarks:
        created_at = each.submitted_at or each.created_at
        if not created_at or each.state == "PENDING":  # A draft, which only its author sees.
            continue
        yield Comment(
            id=each.id,
            kind="review" if each.state else "comment",
            author=each.user.login if each.user else None,
            association=each.author_association,
            body=each.body or "",
            verdict=each.state.lower() if each.state else None,
            path=each.path,
            line=each.line or each.original_line,
            commit=each.commit_id if each.line else each.original_commit_id or each.commit_id,
            reply_to=each.in_reply_to_id,
            url=each.html_url,
            created_at=created_at,
        )
