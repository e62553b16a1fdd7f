"""A pull request as it is now, what is said on it, and who may say it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote

from msgspec import Struct

from connectors.github.client import GitHub
from connectors.http.errors import RefusedError

_MOST_RECENT_PAGES = 10


class User(Struct, frozen=True):
    login: str
    type: str = "User"


class _Repository(Struct, frozen=True):
    full_name: str
    clone_url: str = ""
    private: bool = False


class _Branch(Struct, frozen=True):
    ref: str
    sha: str
    repo: _Repository | None = None  # None once a fork is deleted.


class PullRequest(Struct, frozen=True):
    number: int
    title: str
    state: str
    head: _Branch
    base: _Branch
    html_url: str
    updated_at: datetime
    draft: bool = False
    merged_at: datetime | None = None
    merge_commit_sha: str | None = None

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def is_from_fork(self) -> bool:
        head, base = self.head.repo, self.base.repo
        return not head or not base or head.full_name != base.full_name


class Comment(Struct, frozen=True):
    id: int
    created_at: datetime
    updated_at: datetime | None = None
    body: str | None = None
    user: User | None = None  # None once the account is deleted.
    html_url: str = ""
    path: str | None = None  # Only on the diff.
    in_reply_to_id: int | None = None

    @property
    def key(self) -> str:
        """Comments on the diff are numbered apart from those in the conversation."""
        return f"{'diff' if self.path else 'conversation'}-{self.id}"


class Inline(NamedTuple):
    path: str
    line: int
    body: str


class _Permission(Struct):
    permission: str


class Conversation:
    def __init__(self, github: GitHub, number: int) -> None:
        self._github, self._number = github, number
        self._pull = f"{github.repo}/pulls/{number}"
        self._issue = f"{github.repo}/issues/{number}"

    def pull(self) -> PullRequest:
        try:
            return self._github.get(self._pull, PullRequest)
        except RefusedError as error:
            if error.status != 404:
                raise
            message = f"found no pull request #{self._number}: {error}"
            raise RefusedError(message, 404, error.body, by_storage=error.by_storage) from None

    def comments(self) -> list[Comment]:
        return list(self._github.items(f"{self._issue}/comments", list[Comment]))

    def diff_comments(self) -> list[Comment] | None:
        """None if the server does not list them."""
        try:
            return list(self._github.items(f"{self._pull}/comments", list[Comment]))
        except RefusedError as error:
            if error.status != 404:
                raise
            return None

    def say(self, body: str) -> Comment:
        return self._write("POST", f"{self._issue}/comments", body)

    def answer(self, comment: Comment, body: str) -> Comment:
        if not comment.path:
            return self.say(body)
        thread = comment.in_reply_to_id or comment.id  # GitHub takes no reply to a reply.
        return self._write("POST", f"{self._pull}/comments/{thread}/replies", body)

    def rewrite(self, comment: Comment, body: str) -> Comment:
        return self._write("PATCH", f"{self._github.repo}/issues/comments/{comment.id}", body)

    def delete(self, comment: Comment) -> None:
        area = "pulls" if comment.path else "issues"
        self._github.request("DELETE", f"{self._github.repo}/{area}/comments/{comment.id}")

    def annotate(self, commit: str, body: str, comments: Sequence[Inline]) -> list[Inline]:
        """As one review, so that people are notified once. Returns those that GitHub took."""
        placed = [{**each._asdict(), "side": "RIGHT"} for each in comments]
        review = {"commit_id": commit, "body": body, "event": "COMMENT", "comments": placed}
        if self._accepts(f"{self._pull}/reviews", review):
            return list(comments)
        # One line that GitHub's diff lacks refuses them all, though some may have been kept.
        kept = {each.body for each in self.diff_comments() or ()}
        return [
            each
            for each, fields in zip(comments, placed, strict=True)
            if each.body in kept
            or self._accepts(f"{self._pull}/comments", {**fields, "commit_id": commit})
        ]

    def _accepts(self, path: str, fields: object) -> bool:
        try:
            self._github.request("POST", path, json=fields)
        except RefusedError as error:
            if error.status != 422:
                raise
            return False
        return True

    def _write(self, method: str, path: str, body: str) -> Comment:
        return self._github.decode(self._github.request(method, path, json={"body": body}), Comment)


def open_pulls(github: GitHub) -> Iterator[PullRequest]:
    """The most recently updated first."""
    query = {"state": "open", "sort": "updated", "direction": "desc"}
    return github.items(f"{github.repo}/pulls", list[PullRequest], query)


def recent_comments(github: GitHub, since: datetime | None) -> Iterator[Comment]:
    """Of the whole repository: the newest thousand in conversations, and as many on diffs."""
    query = {"sort": "updated", "direction": "desc"}
    if since:
        query["since"] = since.isoformat(timespec="seconds").replace("+00:00", "Z")
    for area in ("issues", "pulls"):
        pages = github.pages(f"{github.repo}/{area}/comments", list[Comment], query)
        try:
            for page in islice(pages, _MOST_RECENT_PAGES):
                yield from page
        except RefusedError as error:
            if error.status != 404:
                raise


def own_login(github: GitHub) -> str | None:
    """None for the token of an App or a workflow, which may not ask."""
    try:
        return github.get("user", User).login
    except RefusedError as error:
        if error.status != 403:
            raise
        return None


def may_write(github: GitHub, login: str) -> bool:
    """GitHub reports a maintainer as "write", and one who may triage as "read"."""
    path = f"{github.repo}/collaborators/{quote(login, safe='')}/permission"
    try:
        return github.get(path, _Permission).permission in ("admin", "write")
    except RefusedError as error:
        if error.status != 404:
            raise
        return False
