"""Webhooks only ask for a sync or a review. What is stored always comes from the source itself."""

import hmac
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response

from connectors.git.addresses import address_identity
from connectors.sentry.hints import leave_hint
from lorehouse.http.access import Served, current_settings
from lorehouse.http.replies import reply, returning
from lorehouse.http.sources import Requested
from lorehouse.review.github import queue
from lorehouse.review.github.events import calls_for_review, pull_number
from warehouse.errors import InputError
from warehouse.settings import RepoSettings, Settings, SourceSettings
from warehouse.settings.buildkite import BuildkiteSettings
from warehouse.settings.github import GitHubSettings
from warehouse.settings.sentry import SentrySettings
from warehouse.store.source import SourceStore

Source = TypeVar("Source")
Payload = dict[str, Any]
Check = Callable[[bytes, bytes, Mapping[str, str]], bool]  # Of the secret, body and headers.

_URL_FIELDS = ("clone_url", "ssh_url", "html_url", "git_http_url", "git_ssh_url", "web_url")

router = APIRouter(tags=["Sources"])


@dataclass(frozen=True, slots=True)
class Event:
    name: str
    payload: Payload


@dataclass(frozen=True, slots=True)
class Trigger(Generic[Source]):
    is_about: Callable[[Event, Source], bool]
    is_news: Callable[[Event, Source], bool]  # Whether it could change that source.
    note: Callable[[Event, SourceStore], None] = lambda event, store: None  # Before the reply.


@dataclass(frozen=True, slots=True)
class Sender:
    checks: tuple[Check, ...]  # Passing any one will do.
    event_header: str
    triggers: Mapping[str, Trigger[Any]]  # By kind of source.


def signed(header: str, prefix: str = "") -> Check:
    def check(secret: bytes, body: bytes, headers: Mapping[str, str]) -> bool:
        expected = prefix + hmac.digest(secret, body, "sha256").hex()
        return hmac.compare_digest(expected.encode(), headers.get(header, "").encode("latin-1"))

    return check


def carrying_secret(header: str) -> Check:
    return lambda secret, _, headers: hmac.compare_digest(
        secret, headers.get(header, "").encode("latin-1")
    )


def _signed_with_time(secret: bytes, body: bytes, headers: Mapping[str, str]) -> bool:
    """The time may be old: a replayed event only asks for another look at the source."""
    parts = headers.get("x-buildkite-signature", "").split(",")
    fields = dict(part.strip().partition("=")[::2] for part in parts)
    message = fields.get("timestamp", "").encode("latin-1") + b"." + body
    return signed("signature")(secret, message, fields)


def _is_push_to_branch(event: Event, source: RepoSettings) -> bool:
    ref = event.payload.get("ref")
    if not isinstance(ref, str) or not ref.startswith("refs/heads/"):
        return False
    followed = source.branch or _repository(event).get("default_branch")
    return not followed or ref == f"refs/heads/{followed}"


def _names_repository(event: Event, source: RepoSettings) -> bool:
    urls = (_repository(event).get(field) for field in _URL_FIELDS)
    named = {address_identity(url) for url in urls if isinstance(url, str)}
    return address_identity(source.location) in named


def _is_github_activity(event: Event, source: GitHubSettings) -> bool:
    if event.name == "workflow_run":
        return source.actions and event.payload.get("action") == "completed"
    follows_pulls = source.pulls or source.review.enabled
    if event.name == "issue_comment":
        return follows_pulls and "pull_request" in _part(event, "issue")
    return follows_pulls and event.name.startswith("pull_request")


def _ask_for_review(event: Event, store: SourceStore) -> None:
    source = store.workspace.settings().service(store.name, GitHubSettings)
    is_wanted = source.review.enabled and _has_full_name(event, source)
    number = pull_number(event.payload)
    if is_wanted and number and calls_for_review(event.name, event.payload):
        queue.ask(store.workspace, store.name, [number])


def _has_full_name(event: Event, source: GitHubSettings) -> bool:
    return str(_repository(event).get("full_name")).lower() == source.location.lower()


def _names_pipeline(event: Event, source: BuildkiteSettings) -> bool:
    url = str(_part(event, "pipeline").get("web_url"))
    return address_identity(url).endswith(f"/{source.location.lower()}")


def _names_project(event: Event, source: SentrySettings) -> bool:
    """An issue names its project as an object, and an error or alert by its id."""
    project = _sentry_subject(event).get("project")
    names = (project.get("id"), project.get("slug")) if isinstance(project, dict) else (project,)
    if source.project_id is None:
        return not isinstance(project, dict) or source.project in names
    return str(names[0]) == str(source.project_id)


def _hint_at_issue(event: Event, store: SourceStore) -> None:
    """Resolving an old issue moves it in no list, so the sync is told which to ask about."""
    if event.name == "issue":
        leave_hint(store, str(_sentry_subject(event).get("id")))


def _sentry_subject(event: Event) -> Payload:
    return _part(Event(event.name, _part(event, "data")), "issue", "error", "event")


def _repository(event: Event) -> Payload:
    return _part(event, "project", "repository")


def _part(event: Event, *keys: str) -> Payload:
    return next((each for key in keys if isinstance(each := event.payload.get(key), dict)), {})


_PUSH = Trigger(_names_repository, _is_push_to_branch)
SENDERS = {
    "github": Sender(
        (signed("x-hub-signature-256", "sha256="),),
        "x-github-event",
        {"repo": _PUSH, "github": Trigger(_has_full_name, _is_github_activity, _ask_for_review)},
    ),
    "gitea": Sender((signed("x-gitea-signature"),), "x-gitea-event", {"repo": _PUSH}),
    "gitlab": Sender((carrying_secret("x-gitlab-token"),), "x-gitlab-event", {"repo": _PUSH}),
    "buildkite": Sender(
        (_signed_with_time, carrying_secret("x-buildkite-token")),
        "x-buildkite-event",
        {"buildkite": Trigger(_names_pipeline, lambda event, _: event.name == "build.finished")},
    ),
    "sentry": Sender(
        (signed("sentry-hook-signature"),),
        "sentry-hook-resource",
        {
            "sentry": Trigger(
                _names_project,
                lambda event, _: event.name in ("issue", "error", "event_alert"),
                _hint_at_issue,
            )
        },
    ),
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
    vouched_for = _vouched_for(rules, settings, body, request.headers)
    if source is not None and source not in settings.sources:
        raise HTTPException(404, f"no source is named {source!r}")
    event = Event(request.headers.get(rules.event_header, ""), _parsed(body))
    names = [
        name
        for name, each in vouched_for.items()
        if (name == source if source else rules.triggers[each.kind].is_about(event, each))
        and rules.triggers[each.kind].is_news(event, each)
    ]
    for name in names:
        rules.triggers[vouched_for[name].kind].note(event, SourceStore(backend.workspace, name))
        backend.request_sync(name)
    return reply(Requested(names), 202)


def _vouched_for(
    rules: Sender, settings: Settings, body: bytes, headers: Mapping[str, str]
) -> dict[str, SourceSettings]:
    """The sources whose secret the sender knows. A source may name a secret of its own."""
    shared = settings.serve.webhook_secret_env
    variables = {
        name: getattr(each, "webhook_secret_env", None) or shared
        for name, each in settings.sources.items()
        if each.kind in rules.triggers
    }
    named = sorted(set(variables.values())) or [shared]
    secrets = {each: os.fsencode(os.environ.get(each, "").strip()) for each in named}
    if not any(secrets.values()):
        raise HTTPException(403, f"webhooks are off until ${named[0]} is set")
    known = {
        variable
        for variable, secret in secrets.items()
        if secret and any(check(secret, body, headers) for check in rules.checks)
    }
    if not known:
        raise HTTPException(401, "the signature does not match the webhook secret")
    return {name: settings.sources[name] for name, each in variables.items() if each in known}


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
