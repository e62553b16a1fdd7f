"""Webhooks only ask for a sync. What is stored always comes from the source itself."""

import hmac
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response

from lorehouse.http.access import Served, current_settings
from lorehouse.http.replies import reply, returning
from lorehouse.http.sources import Requested
from warehouse.errors import InputError
from warehouse.settings import RepoSettings, Settings

Payload = dict[str, Any]
Check = Callable[[bytes, bytes, Mapping[str, str]], bool]  # Of the secret, body and headers.

_ADDRESS = re.compile(r"(?:[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/]*@)?([^/:]+):)(.+)")
_URL_FIELDS = ("clone_url", "ssh_url", "html_url", "git_http_url", "git_ssh_url", "web_url")

router = APIRouter(tags=["Sources"])


@dataclass(frozen=True, slots=True)
class Sender:
    is_genuine: Check
    is_news: Callable[[Payload, RepoSettings], bool]  # Whether it could change that source.
    is_about: Callable[[Payload, RepoSettings], bool]
    secret_env: Callable[[Settings], str] = lambda settings: settings.serve.webhook_secret_env


def signed(header: str, prefix: str = "") -> Check:
    def check(secret: bytes, body: bytes, headers: Mapping[str, str]) -> bool:
        expected = prefix + hmac.digest(secret, body, "sha256").hex()
        return hmac.compare_digest(expected.encode(), headers.get(header, "").encode("latin-1"))

    return check


def carrying_secret(header: str) -> Check:
    return lambda secret, _, headers: hmac.compare_digest(
        secret, headers.get(header, "").encode("latin-1")
    )


def _is_push_to_branch(payload: Payload, source: RepoSettings) -> bool:
    ref = payload.get("ref")
    if not isinstance(ref, str) or not ref.startswith("refs/heads/"):
        return False
    followed = source.branch or _repository(payload).get("default_branch")
    return not followed or ref == f"refs/heads/{followed}"


def _names_repository(payload: Payload, source: RepoSettings) -> bool:
    urls = (_repository(payload).get(field) for field in _URL_FIELDS)
    return _identity(source.location) in {_identity(url) for url in urls if isinstance(url, str)}


def _repository(payload: Payload) -> Payload:
    described = (payload.get(key) for key in ("project", "repository"))
    return next((each for each in described if isinstance(each, dict)), {})


def _identity(url: str) -> str:
    """The same for a repository's https and ssh addresses."""
    if address := _ADDRESS.fullmatch(url):
        url = f"{address[1] or address[2]}/{address[3].lstrip('/')}"
    return url.lower().rstrip("/").removesuffix(".git")


SENDERS = {
    "github": Sender(
        signed("x-hub-signature-256", "sha256="), _is_push_to_branch, _names_repository
    ),
    "gitea": Sender(signed("x-gitea-signature"), _is_push_to_branch, _names_repository),
    "gitlab": Sender(carrying_secret("x-gitlab-token"), _is_push_to_branch, _names_repository),
}


async def _raw_body(request: Request) -> bytes:
    return await request.body()


@router.post("/webhooks/{sender}", status_code=202, responses=returning(Requested, 202))
def webhook(
    request: Request,
    backend: Served,
    body: Annotated[bytes, Depends(_raw_body)],
    sender: Annotated[str, Path(description=f"One of {', '.join(SENDERS)}.")],
    source: Annotated[
        str | None, Query(description="Default: the sources whose URL the event names.")
    ] = None,
) -> Response:
    """Sync what a signed event is about. The signature takes the place of a token."""
    if not (rules := SENDERS.get(sender)):
        raise HTTPException(404, f"webhooks are taken from {', '.join(SENDERS)}")
    settings = current_settings(backend.workspace)
    variable = rules.secret_env(settings)
    if not (secret := os.environ.get(variable, "").strip()):
        raise HTTPException(403, f"webhooks are off until ${variable} is set")
    if not rules.is_genuine(os.fsencode(secret), body, request.headers):
        raise HTTPException(401, "the signature does not match the webhook secret")
    if source is not None and source not in settings.sources:
        raise HTTPException(404, f"no source is named {source!r}")
    payload = _parsed(body)
    names = [
        name
        for name, each in settings.repos.items()
        if (name == source if source else rules.is_about(payload, each))
        and rules.is_news(payload, each)
    ]
    for name in names:
        backend.request_sync(name)
    return reply(Requested(names), 202)


def _parsed(body: bytes) -> Payload:
    try:
        if body.startswith(b"payload="):  # GitHub's default is a form.
            body = parse_qs(body.decode())["payload"][0].encode()
        payload = json.loads(body)
    except (ValueError, KeyError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InputError("the event is not a JSON object")
    return payload
