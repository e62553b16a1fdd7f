"""Adding a Buildkite pipeline or a GitHub repository, from whatever the user pasted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from connectors.buildkite.source import repository_of
from connectors.git.urls import has_credentials
from lorehouse.sources import add_service, check_variables, repo_at
from warehouse.errors import InputError, LorehouseError
from warehouse.settings.buildkite import BuildkiteSettings
from warehouse.settings.github import GitHubSettings
from warehouse.workspace import Workspace

Ci = TypeVar("Ci", BuildkiteSettings, GitHubSettings)

_NAME = r"(?!\.+(?:/|$))[\w.-]+"
_PASTED = re.compile(
    r"(?:(?:\w+://)?(?:[^/@]*@)?(?P<host>[\w-]+(?:\.[\w-]+)+|(?<=//)[\w-]+)(?::\d+)?[:/])?"
    r"(?:(?:api/v3/)?repos/|(?:v2/)?organizations/)?"
    rf"(?P<owner>{_NAME})/(?:pipelines/(?=\w))?(?P<name>{_NAME})(?(host)(?:[/?#].*)?|/?)",
    re.ASCII,
)


@dataclass(frozen=True, slots=True)
class Options:
    name: str | None = None
    repo: str | None = None
    token_env: str | None = None
    api_url: str | None = None
    backfill: int | None = None
    artifacts: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Added:
    name: str
    repo: str | None


def add_buildkite(workspace: Workspace, pasted: str, options: Options) -> Added:
    host, location = _parsed(pasted, "ORG/PIPELINE")
    if not options.api_url and host not in (None, "buildkite.com", "api.buildkite.com"):
        raise InputError(f"{host} is not Buildkite: give ORG/PIPELINE, or the pipeline's URL")
    settings = _settings(BuildkiteSettings, location, options)
    try:
        address = None if options.repo else repository_of(settings)
    except LorehouseError as error:
        raise InputError(str(error)) from None
    return _add(workspace, settings, options, address)


def add_github(
    workspace: Workspace,
    pasted: str,
    options: Options,
    *,
    actions: bool = True,
    pulls: bool = True,
    review: bool | None = None,
) -> Added:
    """Its settings for review stay as they were, since no option could restate them."""
    host, location = _parsed(pasted, "OWNER/REPO")
    # A token goes to another host only if the user says so.
    if not options.api_url and host not in (None, "github.com", "api.github.com"):
        raise InputError(f"for GitHub Enterprise Server, add --api-url https://{host}/api/v3")
    if not (actions or pulls):
        raise InputError("--no-actions with --no-pulls leaves nothing to sync")
    more = {"actions": actions, "pulls": pulls, "backfill_pulls": options.backfill}
    settings = _settings(GitHubSettings, location, options, **more)
    sources = workspace.settings().sources.values()
    known = (x for x in sources if isinstance(x, GitHubSettings) and x.location == location)
    kept = next(known, settings).review
    settings = replace(settings, review=kept if review is None else replace(kept, enabled=review))
    try:
        site = (host or urlsplit(settings.api_url).hostname or "").removeprefix("api.")
    except ValueError:
        raise InputError("--api-url is not a URL") from None
    return _add(workspace, settings, options, f"https://{site}/{location}")


def _parsed(pasted: str, form: str) -> tuple[str | None, str]:
    if has_credentials(pasted):
        raise InputError("the URL holds a password or token: leave it out and use --token-env")
    if not (found := _PASTED.fullmatch(pasted.strip())):
        raise InputError(f"give {form}, or a URL that holds it")
    host = found["host"] and found["host"].lower().removeprefix("www.")
    return host, f"{found['owner']}/{found['name'].removesuffix('.git')}".lower()


def _settings(kind: type[Ci], location: str, options: Options, **more: object) -> Ci:
    given = {
        "location": location,
        "token_env": options.token_env,
        "api_url": options.api_url and options.api_url.rstrip("/"),
        "backfill_builds": options.backfill,
        "artifacts": options.artifacts,
        **more,
    }
    try:
        settings = msgspec.convert({k: v for k, v in given.items() if v is not None}, kind)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    check_variables(settings)  # Before a message can repeat a token that was given as a name.
    return settings


def _add(workspace: Workspace, settings: Ci, options: Options, address: str | None) -> Added:
    short = settings.location.partition("/")[2]
    repo = options.repo or repo_at(workspace, address, short)
    default = f"{short}-{settings.kind}"
    tied = replace(settings, repo=repo)
    return Added(add_service(workspace, tied, name=options.name, default_name=default), repo)
