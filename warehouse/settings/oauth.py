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
    """For whoever meets every condition that it gives, of which it needs at least one."""

    sources: Annotated[tuple[Name, ...], Meta(min_length=1)] | Literal["*"]
    """Names, or `"*"` for all. They work as [a token's](serving.md#tokens) do."""
    access: Literal["read", "write"] = "read"
    """What may be done with those sources."""
    users: tuple[Name, ...] = ()
    """The user must be one of these."""
    groups: tuple[Name, ...] = ()
    """The user must be in one of these."""
    claims: dict[str, str | bool] = msgspec.field(default_factory=dict)
    """Each must equal the value, or be a list that holds it, as in `{hd = "example.com", scope =
    "lorehouse"}`."""

    def __post_init__(self) -> None:
        if not (self.users or self.groups or self.claims):
            raise ValueError("a grant must say whom it is for, with `users`, `groups` or `claims`")
        if self.sources != "*" and "*" in self.sources:
            raise ValueError('for every source, write `sources = "*"`, without a list')


class OAuthSettings(Section, frozen=True):
    """[Signing in](oauth.md) through an OIDC provider. Without this section, there are only
    tokens."""

    issuer: str
    """Exactly as the provider names itself, with any final slash."""
    resource: str
    """The URL that clients are given."""
    audience: Name | None = None
    """The token's `aud`, if it is not `resource`. Never use a client's id, as its ID tokens would
    pass."""
    scopes: tuple[Scope, ...] = ()
    """What clients are told to ask for. To require one, name it in a grant's `claims`."""
    user_claim: Name = "sub"
    """What `users` is compared with, and the author of the user's facts. Choose one that users
    cannot edit."""
    groups_claim: Name = "groups"
    """What `groups` is compared with. A dot leads into an object, as in `realm_access.roles`."""
    grants: tuple[Grant, ...] = ()
    client_id: Name | None = None
    """The pages' client at the provider. Without one, they register themselves."""
    client_secret_env: Name | None = None
    """The variable that holds that client's secret, if it has one."""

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
