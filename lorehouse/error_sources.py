"""Adding a Sentry project, from whatever the user pasted."""

import re

from msgspec.structs import replace

from connectors.sentry.client import is_within
from connectors.sentry.source import connected
from lorehouse.ci_sources import Added
from lorehouse.sources import add_service, check_variables, repo_at
from warehouse.errors import InputError, LorehouseError
from warehouse.settings.sentry import SentrySettings
from warehouse.workspace import Workspace

_SLUG = r"(\w[\w-]*)"
_END = r"(?:[/?#].*)?"
_PLAIN = re.compile(rf"{_SLUG}/{_SLUG}/?", re.ASCII)
_LINK = re.compile(r"(?P<site>https?://(?P<host>[\w.-]+)(?::\d+)?)(?P<path>/.*)", re.ASCII)
_PATHS = (
    rf"/(?:organizations|settings)/{_SLUG}/(?:insights/)?projects/{_SLUG}{_END}",
    rf"/(?:api/0/projects/)?(?!organizations/){_SLUG}/(?!issues\b){_SLUG}{_END}",
)
_PATH_OF_SUBDOMAIN = rf"/(?:settings/|insights/)?projects/{_SLUG}{_END}"


def add_sentry(
    workspace: Workspace,
    pasted: str,
    *,
    name: str | None = None,
    repo: str | None = None,
    token_env: str = "SENTRY_AUTH_TOKEN",
    url: str | None = None,
) -> Added:
    settings = SentrySettings(location=_location(pasted.strip(), url), token_env=token_env)
    if url:
        settings = replace(settings, api_url=f"{url.rstrip('/').removesuffix('/api/0')}/api/0")
    check_variables(settings)  # Before a message can repeat a token that was given as a name.
    if repo:
        workspace.settings().repo(repo)
    try:
        with connected(settings) as project:
            settings = replace(settings, api_url=project.region_url() or settings.api_url)
        with connected(settings) as project:
            settings = replace(settings, project_id=project.id)
    except LorehouseError as error:
        raise InputError(str(error)) from None
    settings = replace(settings, repo=repo or repo_at(workspace, None, settings.project))
    default = f"{settings.project}-sentry"
    return Added(add_service(workspace, settings, name=name, default_name=default), settings.repo)


def _location(pasted: str, url: str | None) -> str:
    if "@" in pasted:
        raise InputError("a DSN can only send events: give ORG/PROJECT, and a token in --token-env")
    if _PLAIN.fullmatch(pasted):
        return pasted.rstrip("/").lower()
    if link := _LINK.fullmatch(pasted.lower()):
        # A token goes to another host only if the user says so.
        if not url and not is_within(link["host"], "sentry.io"):
            raise InputError(f"for a server of your own, add --api-url {link['site']}")
        if found := re.fullmatch(_PATH_OF_SUBDOMAIN, link["path"], re.ASCII):
            return f"{link['host'].partition('.')[0]}/{found[1]}"
        for pattern in _PATHS:
            if found := re.fullmatch(pattern, link["path"], re.ASCII):
                return f"{found[1]}/{found[2]}"
    raise InputError("give ORG/PROJECT, or the URL of the project's page")
