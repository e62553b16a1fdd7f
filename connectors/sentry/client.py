"""One project in Sentry's REST API, or in GlitchTip's copy of it."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

from msgspec import Struct
from msgspec.structs import replace

from connectors.http.client import Client, Service
from connectors.http.errors import RefusedError, ServiceError, TooLargeError
from connectors.http.limits import Quota, RateLimits
from connectors.http.paging import pages
from connectors.sentry import privacy
from connectors.sentry.events import commit_id, moment, read_event
from warehouse.errors import InputError
from warehouse.settings.sentry import SentrySettings
from warehouse.triage.model import Event, Issue

T = TypeVar("T")

PAGE = 100
SENTRY = Service(
    "Sentry",
    RateLimits(
        (Quota("x-sentry-rate-limit-remaining", "x-sentry-rate-limit-reset", is_epoch=True),)
    ),
    hints={
        401: "check the token in {token}, which cannot be a DSN",
        403: "the token in {token} needs event:read, and access to the project",
        404: "check the name, and that the token in {token} may see the organisation",
    },
    headers={"Accept": "application/json"},
)
_LEAVING = ("pending_deletion", "deletion_in_progress", "pending_merge")


class _Project(Struct):
    id: str | int
    slug: str = ""


class _Release(Struct):
    version: str = ""


class _Seen(Struct, rename="camel", kw_only=True):
    count: str | int | None = None
    user_count: int | None = None
    first_seen: str | None = None
    last_seen: str | None = None


class _Group(_Seen, rename="camel", kw_only=True):
    id: str | int
    short_id: str | None = None
    title: str | None = None
    culprit: str | None = None
    permalink: str | None = None
    level: str | None = None
    status: str = "unresolved"
    substatus: str | None = None
    project: _Project | None = None
    lifetime: _Seen | None = None  # The fields beside it count only the search window.
    first_release: _Release | None = None  # Not in lists.


class _ShortId(Struct, rename="camel"):
    group_id: str | int


class Project:
    def __init__(self, client: Client, settings: SentrySettings, source: str | None = None) -> None:
        self.client = client
        self._settings = settings
        self._source = source
        self._organisation = f"organizations/{settings.organisation}"
        self._issue_roots = [f"{self._organisation}/issues", "issues"]  # GlitchTip has the second.
        self._commits: dict[str, str | None] = {}

    @cached_property
    def id(self) -> int:
        if self._settings.project_id is not None:
            return self._settings.project_id
        try:
            return int(self.client.get(f"projects/{self._settings.location}/", _Project).id)
        except RefusedError as error:
            if error.status != 403:
                raise
            # The token may have only event:read, but each issue names its project.
            query = {"query": f"project:{self._settings.project}", "project": "-1", "limit": "1"}
            for each in self.client.get(f"{self._organisation}/issues/", list[_Group], query):
                if each.project and each.project.slug == self._settings.project:
                    return int(each.project.id)
            raise ServiceError(f"{error}; until it has an issue, project:read too") from None

    def region_url(self) -> str | None:
        """The API that holds the organisation's data. The token stays within the given domain."""
        with suppress(RefusedError, ValueError):
            links = self.client.get(f"{self._organisation}/", dict[str, Any]).get("links")
            region = urlsplit(str(links.get("regionUrl")) if isinstance(links, dict) else "")
            given = urlsplit(self._settings.api_url)
            if region.scheme == given.scheme and is_within(region.hostname, given.hostname):
                return f"{region.scheme}://{region.netloc}{given.path}"
        return None

    def pages(self, search: str = "", ids: Collection[str] = ()) -> Iterator[list[Issue]]:
        """Last seen first. An empty search is sent too, since none would mean `is:unresolved`.

        No sort or dates are sent: GlitchTip reads them differently.
        """
        query: dict[str, str | int | list[str]] = {"query": search, "project": self.id}
        query |= {"limit": PAGE, "group": list(ids)}
        for page in pages(self.client, f"{self._organisation}/issues/", list[_Group], query):
            yield [issue for each in page if (issue := self._issue(each))]

    def issue(self, issue_id: str) -> Issue | None:
        """None if it is deleted or another project's. A merged one gives the survivor."""
        found = self._below_issue(f"{quote(issue_id, safe='')}/", _Group)
        return self._issue(found) if found else None

    def id_of(self, short_id: str) -> str | None:
        path = f"{self._organisation}/shortids/{quote(short_id, safe='')}/"
        found = self._unless_gone(path, _ShortId)
        return str(found.group_id) if found else None

    def event(self, issue_id: str) -> Event | None:
        """The latest. None if there is none to read, as when they have all expired."""
        try:
            path = f"{quote(issue_id, safe='')}/events/latest/"
            event = read_event(self._below_issue(path, dict[str, Any]))
        except (InputError, TooLargeError):
            return None
        if event.commit or not event.release:
            return event
        return replace(event, commit=self._commit_of(event.release))

    def _commit_of(self, release: str) -> str | None:
        if release not in self._commits and release.strip("."):
            path = f"{self._organisation}/releases/{quote(release, safe='')}/commits/"
            commits: list[dict[str, Any]] = []
            with suppress(RefusedError):  # Releases need another scope, and may be unknown.
                commits = self.client.get(path, list[dict[str, Any]])
            self._commits[release] = commit_id(commits[0].get("id")) if commits else None
        return self._commits.get(release)

    def _below_issue(self, path: str, shape: type[T]) -> T | None:
        """A path that this server lacks must not pass for a deleted issue, so both are tried."""
        for root in self._issue_roots:
            if (found := self._unless_gone(f"{root}/{path}", shape)) is not None:
                self._issue_roots.sort(key=lambda each: each != root)
                return found
        return None

    def _unless_gone(self, path: str, shape: type[T]) -> T | None:
        try:
            return self.client.get(path, shape)
        except RefusedError as error:
            if error.status not in (404, 410) or error.by_storage:
                raise
            return None

    def _issue(self, group: _Group) -> Issue | None:
        if group.status in _LEAVING or (group.project and str(group.project.id) != str(self.id)):
            return None
        seen, scrubber = group.lifetime or group, privacy.Scrubber()
        first, last = (moment(each) for each in (seen.first_seen, seen.last_seen))
        link, release = group.permalink or "", group.first_release
        return Issue(
            source=self._source,
            id=str(group.id),
            short_id=privacy.name(group.short_id or str(group.id)),
            title=scrubber.line(group.title or ""),
            url=link if link.startswith(("https://", "http://")) else self._link(str(group.id)),
            status=group.status,
            events=int(str(seen.count)) if str(seen.count).isdecimal() else None,
            users=seen.user_count,
            first_seen=first and first.replace(microsecond=0),
            last_seen=last and last.replace(microsecond=0),
            first_release=(privacy.name(release.version) or None) if release else None,
            culprit=scrubber.line(group.culprit or ""),
            level=group.level or "",
            substatus=group.substatus,
        )

    def _link(self, issue_id: str) -> str:
        site = self._settings.api_url.rstrip("/").removesuffix("/api/0")
        return f"{site}/{self._organisation}/issues/{issue_id}/"


def is_within(host: str | None, domain: str | None) -> bool:
    return bool(host and domain) and f".{host}".endswith(f".{domain}")
