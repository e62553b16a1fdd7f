"""Opens a draft pull request, or rewrites our part of the one that a branch already has."""

import re
from contextlib import suppress

import msgspec

from connectors.github.client import GitHub
from connectors.http.errors import RefusedError, ServiceError, UnavailableError

MOST_BODY_CHARACTERS = 60_000  # GitHub takes 65,536, and people may add to ours.
_START, _END = "<!-- lorehouse: start -->", "<!-- lorehouse: end -->"
_OURS = re.compile(f"{_START}.*{_END}", re.DOTALL)


class DraftRefusedError(ServiceError):
    """A ready pull request is never opened in its place."""


class _Repo(msgspec.Struct):
    full_name: str


class _Head(msgspec.Struct):
    ref: str
    repo: _Repo | None = None


class Pull(msgspec.Struct):
    number: int
    html_url: str
    state: str
    head: _Head
    draft: bool = False
    body: str | None = None


def pulls_of(github: GitHub, branch: str) -> list[Pull]:
    """Closed ones too. A fork's branch of the same name is another branch."""
    slug = github.repo.removeprefix("repos/")
    query = {"state": "all", "head": f"{slug.partition('/')[0]}:{branch}"}
    return [
        each
        for each in github.items(f"{github.repo}/pulls", list[Pull], query)
        if each.head.ref == branch
        and each.head.repo
        and each.head.repo.full_name.lower() == slug.lower()
    ]


def put_draft(github: GitHub, branch: str, base: str, title: str, body: str) -> tuple[Pull, bool]:
    """The branch's pull request, and whether it is new."""
    body = f"{_START}\n{body}\n{_END}"
    if existing := _open_pull(github, branch):
        return _updated(github, existing, body), False
    request = {"title": title, "head": branch, "base": base, "body": body, "draft": True}
    try:
        pull = github.decode(github.request("POST", f"{github.repo}/pulls", json=request), Pull)
    except UnavailableError:
        if not (made := _open_pull(github, branch)):  # Perhaps only the answer was lost.
            raise
        pull = made
    except RefusedError as error:
        if b"already exists" in error.body and (existing := _open_pull(github, branch)):
            return _updated(github, existing, body), False
        if error.status == 422 and b"draft" in error.body.lower():
            raise DraftRefusedError(
                "GitHub does not allow draft pull requests in this repository, so none was opened"
            ) from None
        raise
    if not pull.draft:
        outcome = "could not be closed: close it"
        with suppress(ServiceError):
            github.request("PATCH", f"{github.repo}/pulls/{pull.number}", json={"state": "closed"})
            outcome = "was closed again"
        raise DraftRefusedError(f"the server did not make #{pull.number} a draft, and it {outcome}")
    return pull, True


def _open_pull(github: GitHub, branch: str) -> Pull | None:
    return next((each for each in pulls_of(github, branch) if each.state == "open"), None)


def _updated(github: GitHub, pull: Pull, ours: str) -> Pull:
    """The title, and what people wrote around our text, are theirs."""
    body, found = _OURS.subn(lambda _: ours, pull.body or "")
    body = body if found else f"{body}\n\n{ours}".lstrip()
    reply = github.request("PATCH", f"{github.repo}/pulls/{pull.number}", json={"body": body})
    return github.decode(reply, Pull)
