"""`[oauth]`: signing in through the team's OIDC provider."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from warehouse.settings.section import Section

Name = Annotated[str, Meta(min_length=1)]
Scope = Annotated[str, Meta(pattern=r"\A[!#-\[\]-~]+\Z")]  # As RFC 6749 spells one.

_PLAIN_URL = re.compile(r"https?://[\w.:\[\]-]+(/[\w.~%:/-]*)?", re.ASCII)


class Grant(Section, frozen=True):
    """For whoever meets every condition given. Any one entry of a list is enough."""

    sources: Annotated[tuple[Name, ...], Meta(min_length=1)] | Literal["*"]
    access: Literal["read", "write"] = "read"
    users: tuple[Name, ...] = ()
    groups: tuple[Name, ...] = ()
    claims: dict[str, str | bool] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (self.users or self.groups or self.claims):
            raise ValueError("a grant must say whom it is for, with `users`, `groups` or `claims`")
        if self.sources != "*" and "*" in self.sources:
            raise ValueError('for every source, write `sources = "*"`, without a list')


class OAuthSettings(Section, frozen=True):
    issuer: str
    resource: str  # The URL that clients are given.
    audience: Name | None = None  # If the provider does not call it by that URL.
    scopes: tuple[Scope, ...] = ()  # For clients to ask for.
    user_claim: Name = "sub"
    groups_claim: Name = "groups"
    grants: tuple[Grant, ...] = ()
    client_id: Name | None = None  # Of the pages. Without one, they register themselves.
    client_secret_env: Name | None = None  # If the provider gave that client a secret.

    def __post_init__(self) -> None:
        for key, url in (("issuer", self.issuer), ("resource", self.resource)):
            if not is_private_channel(url) or not _PLAIN_URL.fullmatch(url):
                raise ValueError(
                    f"`{key}` must be an https URL with no password or query, or http on localhost"
                )
        if self.client_secret_env and not self.client_id:
            raise ValueError("`client_secret_env` goes with `client_id`")


def is_private_channel(url: str) -> bool:
    """Whether nobody on the way can read or change what is sent."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    return bool(parts.hostname) and (
        parts.scheme == "https" or (parts.scheme == "http" and is_local)
    )
